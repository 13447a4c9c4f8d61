//! The scripts that an agent writes. Such a script is AI output, so it gets only a dry run within its scope, and may
//! not ask a person.
//!
//! It may use the AI only from a budget that all such scripts share.

use logicscript::engine::project::McpConfig;
use logicscript::engine::vm::{Answer, Catalog, Diagnostic, Gates, Number, Script, Source};
use logicscript::engine::{Caller, EngineError, Launch, Report};
use lsc_assist::{findings, reference};
use lsc_check::step::StepKind;
use lsc_check::{Code, Program};
use lsc_stdlib::wording::{counted, grouped};
use rmcp::model::CallToolResult;
use serde_json::json;

use crate::error::Refusal;
use crate::guard::Guard;
use crate::outcome::answer;
use crate::service::{Call, Project, Service};

/// The name that errors and the list of runs show for a script that has no file.
const NAME: &str = "script";

impl Service {
    pub(crate) fn check(&self, project: &Project, text: &str) -> CallToolResult {
        let source = Source::new(NAME, text);
        let mut known = project.files.catalog();
        project.scope.narrow(&mut known);
        let used = Script::connectors_of(source.clone(), &known).unwrap_or_default();
        let (catalog, notices) = self.catalog(project, |connector| used.iter().any(|one| one.name == connector.name));

        let mut diagnostics = Script::check(source.clone(), &catalog, Gates::None);
        let program = lsc_check::resolve(source.clone()).program;
        diagnostics.extend(program.iter().flat_map(|program| project.objections(program)));
        let effects = program.map(|program| lsc_check::effects::effects(&program, &catalog));
        let mut result = verdict(&diagnostics, &source, &notices, effects);
        // Errors in the script are the check's result, so the call has not failed.
        result.is_error = Some(false);
        result
    }

    pub(crate) fn run(
        &self,
        project: Project,
        text: &str,
        inputs_json: Option<String>,
        call: &Call,
    ) -> Result<CallToolResult, Refusal> {
        let source = Source::new(NAME, text);
        let Some(program) = lsc_check::resolve(source.clone()).program.filter(|it| project.objections(it).is_empty())
        else {
            let mut result = self.check(&project, text);
            result.is_error = Some(true);
            return Ok(result);
        };
        let (Project { files, scope, .. }, log) = (project, self.setup.log);
        let table = files.config.mcp.clone();
        let uses_ai = program.steps.iter().any(|step| matches!(step.kind, StepKind::Ask(_)));
        let mut spent = uses_ai.then(|| self.spent.lock());
        let limits = limits(&table, spent.as_deref())?;

        let (guarded, unguarded) = (scope.clone(), self.setup.engine.clone());
        let engine =
            self.setup.engine.clone().with_services(move |config| {
                Ok(Box::new(Guard::new(unguarded.live_host(config), guarded.clone(), log)))
            });
        let launch = Launch { inputs_json, limits, agent: Some(call.client.clone()), ..Launch::default() };
        let narrow = |catalog: &mut Catalog| scope.narrow(catalog);
        let prepared = match engine.prepare_text(files, source, &narrow, launch, &self.setup.user) {
            Err(EngineError::Refused(refused)) => return Ok(verdict(&refused.diagnostics, &refused.source, &[], None)),
            prepared => prepared?,
        };
        // The run's whole allowance counts as spent until the run reports its real cost.
        let (before, most) = (spent.as_deref().copied().unwrap_or_default(), prepared.settings().limits.max_cost);
        let mut charge = |cost| spent.iter_mut().for_each(|spent| **spent = before.plus(cost).unwrap_or(cost));
        charge(most);
        let warnings = findings(prepared.script().warnings(), prepared.script().source()).0;
        let mut report = self.start(&engine, prepared, call)?;
        // Only an `agent` step's question can pause the run, and the step goes on without an answer.
        while let Report { record: Some(record), request: Some(asked), .. } = &report {
            let mut caller = Caller { name: "nobody", watch: &mut |_| {}, stop: call.stop.clone() };
            let session = engine.answer(&record.id, Some(asked.id), Answer::Timeout, &mut caller)?;
            report = self.unless_cancelled(session.report, call)?;
        }
        charge(report.usage.cost);
        report.notices.extend(Some(warnings).filter(|warnings| !warnings.is_empty()));
        Ok(self.outcome(&report, &table))
    }
}

impl Project {
    /// The language's reference, after the rules of this server.
    pub(crate) fn reference(&self) -> String {
        let table = &self.files.config.mcp;
        let ai =
            if table.ai_budget.is_zero() { "`ask` and `agent` are refused too" } else { "The AI has a small budget" };
        format!(
            "# Scripts on this server\n\n\
             - `search_tools` gives the real connectors and tools. Those in the examples below may not exist.\n\
             - Every script is a dry run. Its writes are checked and listed, and never sent.\n\
             - It cannot ask a person, so `request_…` and `approve` are refused. {ai}.\n\
             - Its result may have {} characters as JSON, so filter and total in the script. To learn what a tool \
             gives, first return one row.\n\
             - It may make {} and fetch {} MB.\n\n{}",
            grouped(table.result_characters),
            counted(table.limits.connector_calls as usize, "connector call"),
            table.limits.most_fetched_mb(),
            reference()
        )
    }

    /// The steps that the language allows, and this server does not.
    fn objections(&self, program: &Program) -> Vec<Diagnostic> {
        let mut catalog = self.files.catalog();
        self.scope.narrow(&mut catalog);
        let is_closed = |name| {
            catalog
                .connector(name)
                .is_ok_and(|connector| connector.takes_queries() && !self.scope.may_query(&connector.name))
        };
        let objection = |kind| match kind {
            &StepKind::Request(_) => Some((
                "An agent's script cannot ask a person.".to_owned(),
                "Return what they must decide, ask them yourself, and pass their answer as an input.",
            )),
            StepKind::Ask(_) if self.files.config.mcp.ai_budget.is_zero() => Some((
                "An agent's script cannot call the AI on this server.".to_owned(),
                "Return the rows that need judgement, and judge them yourself.",
            )),
            StepKind::Query(query) if is_closed(&query.connector) => Some((
                format!("An agent's script cannot query {}.", query.connector),
                "Use a tool that search_tools gives.",
            )),
            _ => None,
        };
        let steps = program.steps.iter().filter_map(|step| Some((step.span, objection(&step.kind)?)));
        steps
            .map(|(span, (message, help))| Diagnostic::error(Code::NotAvailable, span, message).with_help(help))
            .collect()
    }
}

/// `spent` is `None` for a script that has no AI step.
fn limits(table: &McpConfig, spent: Option<&Number>) -> Result<Vec<(String, Number)>, Refusal> {
    let last = match spent.map(|spent| table.ai_budget.minus(*spent).unwrap_or_default()) {
        None => ("ai_calls", Number::ZERO),
        Some(left) if left > Number::ZERO => ("max_cost", left.min(table.limits.max_cost)),
        Some(_) => {
            let budget = table.ai_budget;
            return Err(Refusal(format!(
                "Nothing was run: scripts have spent their ${budget} for the AI. Use no ask or agent."
            )));
        }
    };
    Ok(table.given_limits.iter().cloned().chain([(last.0.into(), last.1)]).collect())
}

fn verdict(
    diagnostics: &[Diagnostic],
    source: &Source,
    notices: &[String],
    effects: Option<Vec<logicscript::engine::vm::Effect>>,
) -> CallToolResult {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let (details, shown) = findings(diagnostics, source);
    let (status, lead) = match errors {
        0 => ("valid", "The script has no errors.".to_owned()),
        _ => ("invalid", format!("The script has {}, and cannot run.", counted(errors, "error"))),
    };
    let records: Vec<_> = shown.iter().map(|diagnostic| diagnostic.to_record(source)).collect();
    let effects = effects.filter(|_| errors == 0);
    let text = [&[lead, details][..], notices].concat().join("\n\n");
    answer(text, json!({"status": status, "diagnostics": records, "effects": effects, "notices": notices}), errors > 0)
}
