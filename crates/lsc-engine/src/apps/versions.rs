//! Versions: an app's script, frozen by an approval. Where approval is required, only the newest one runs for real.

use std::path::Path;

use jiff::Timestamp;
use lsc_project::Project;
use lsc_store::digest;
use lsc_store::tables::{audit, versions};
use lsc_store::{AuditKind, AuditRecord, Version};
use lsc_vm::{Data, Effect, EffectKind, Script, Source};
use serde::Serialize;

use crate::apps::Apps;
use crate::error::EngineError;
use crate::launch::target::{Launch, Target};

/// What an approver is shown of a draft. It holds the text, so a later edit of the file is not approved with it.
#[derive(Debug, Serialize)]
pub struct Review {
    pub app: String,
    pub digest: String,
    pub allow_updates: bool,
    /// One for each stored parameter that the draft would drop.
    pub notices: Vec<String>,
    pub effects: Vec<Effect>,
    /// The effects that the approved version lacks, and those that only it has.
    pub added: Vec<Effect>,
    pub removed: Vec<Effect>,
    pub previous_version: Option<u32>,
    pub text: String,
    /// From the approved version's text. Empty if there is none.
    pub diff: String,
    #[serde(skip)]
    pub approved: Option<Version>,
    #[serde(skip)]
    pub script: Script,
}

impl Apps<'_> {
    /// With `allow_updates`, the app's gate counts as open whatever the config says. It starts no connector.
    pub fn review(&self, project: &Project, app: &Path, allow_updates: bool) -> Result<Review, EngineError> {
        let (app, target) = Target::find_app(&project.config, app)?;
        let target = self.with_stored_params(target)?;
        let launch = Launch { dry_run: true, allow_updates, ..Launch::default() };
        let script = target.compile(&target.read()?, project.catalog(), &launch)?;
        let approved = self.newest_version(&app)?;
        let (effects, before) = (script.effects(), approved.as_ref().map_or(&[][..], |version| &version.effects));
        let draft = script.source().clone();
        let compared = |version: &Version| {
            unified_diff((&format!("version {}", version.number), &version.text), (draft.name(), draft.text()))
        };
        Ok(Review {
            app,
            digest: digest([script.source().text()]),
            allow_updates: target.allows_updates(&launch),
            notices: target.params_for(&script).1,
            added: effects_not_in(&effects, before),
            removed: effects_not_in(before, &effects),
            effects,
            previous_version: approved.as_ref().map(|version| version.number),
            text: draft.text().into(),
            diff: approved.as_ref().map(compared).unwrap_or_default(),
            approved,
            script,
        })
    }

    /// The script that a real run of an app would have, with its version, or else the draft. It starts no connector.
    pub fn script_of(&self, project: &Project, app: &Path, draft: bool) -> Result<(Script, Option<u32>), EngineError> {
        let (app, target) = Target::find_app(&project.config, app)?;
        let version = if project.config.require_approval && !draft { self.newest_version(&app)? } else { None };
        let source = version.as_ref().map_or_else(|| target.read(), |version| Ok(source_of(version, &target)))?;
        let script = target.compile(&source, project.catalog(), &Launch { dry_run: true, ..Launch::default() });
        Ok((script?, version.map(|version| version.number)))
    }

    pub fn approve(&self, review: &Review, by: &str, note: Option<String>) -> Result<Version, EngineError> {
        let version = Version {
            app: review.app.clone(),
            number: review.previous_version.unwrap_or(0).saturating_add(1),
            approved_by: by.into(),
            approved_at: Timestamp::now(),
            note,
            allow_updates: review.allow_updates,
            digest: review.digest.clone(),
            effects: review.effects.clone(),
            text: review.text.clone(),
        };
        let detail = Data::record([
            ("digest", Data::from(&*version.digest)),
            ("allow_updates", Data::Bool(version.allow_updates)),
            ("writes", Data::texts(review.script.writes())),
            ("note", version.note.clone().map_or(Data::None, Data::Text)),
        ]);
        let subject = format!("Version {} of {}", version.number, version.app);
        let record = AuditRecord {
            app: Some(version.app.clone()),
            version: Some(version.number),
            script: Some(review.script.source().name().into()),
            ..AuditRecord::new(AuditKind::Approval, by, subject, detail.to_json())
        };
        let added =
            self.engine.write(|sql| Ok(versions::add(sql, &version)? && audit::add(sql, &record).map(|()| true)?))?;
        if added { Ok(version) } else { Err(EngineError::ApprovedMeanwhile { app: version.app }) }
    }

    /// The newest first.
    pub fn versions(&self, app: &str) -> Result<Vec<Version>, EngineError> {
        self.engine.read(|sql| versions::list(sql, app, u32::MAX))
    }

    pub fn version(&self, app: &str, number: u32) -> Result<Version, EngineError> {
        let found = self.versions(app)?.into_iter().find(|version| version.number == number);
        found.ok_or_else(|| EngineError::NoVersion { app: app.into(), number })
    }

    pub fn newest_version(&self, app: &str) -> Result<Option<Version>, EngineError> {
        Ok(self.engine.read(|sql| versions::list(sql, app, 1))?.pop())
    }

    pub(crate) fn approved_version(&self, target: &Target) -> Result<Version, EngineError> {
        let (app, _) = target.app.as_ref().ok_or_else(|| EngineError::NotAnApp { script: target.shown_path() })?;
        self.newest_version(app)?.ok_or_else(|| EngineError::NotApproved { app: app.clone() })
    }
}

impl Review {
    /// What approving a draft that writes would mean.
    pub fn warning(&self) -> Option<&'static str> {
        let was_off = self.approved.as_ref().is_some_and(|version| !version.allow_updates);
        (!self.script.writes().is_empty()).then_some(match (self.allow_updates, was_off) {
            (true, true) => "Allow updates has been turned on. Approving it lets it change data for the first time.",
            (true, false) => "Allow updates is on. Approving it lets it change data.",
            (false, _) => "Allow updates is off. It cannot run for real until that is on, and it is approved again.",
        })
    }

    /// Whether approving it would change nothing.
    pub fn is_approved(&self) -> bool {
        self.approved.as_ref().is_some_and(|approved| {
            (&approved.digest, approved.allow_updates, &approved.effects)
                == (&self.digest, self.allow_updates, &self.effects)
        })
    }
}

pub(crate) fn source_of(version: &Version, target: &Target) -> Source {
    Source::new(target.shown_path(), &*version.text)
}

/// `script` is the version, checked against the tools as they are now: one that was a read may since write.
pub(crate) fn allow_writes(version: &Version, script: &Script) -> Result<(), EngineError> {
    let was_shown =
        |tool: &String| version.effects.iter().any(|effect| effect.kind == EffectKind::Write && effect.what == *tool);
    let mut tools = script.writes();
    tools.retain(|tool| !(version.allow_updates && was_shown(tool)));
    match tools.is_empty() {
        true => Ok(()),
        false => Err(EngineError::NotApprovedToWrite { app: version.app.clone(), version: version.number, tools }),
    }
}

pub(crate) fn notice_of_draft(version: &Version, target: &Target) -> Option<String> {
    let is_same = target.read().is_ok_and(|draft| draft.text() == version.text);
    let (number, app, path) = (version.number, &version.app, target.shown_path());
    (!is_same).then(|| format!("This runs version {number} of {app}. The draft in {path} differs, and is not approved"))
}

/// Each side is a name and a text.
pub fn unified_diff(before: (&str, &str), after: (&str, &str)) -> String {
    /// After this, a diff is still right but may not be the shortest.
    const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(1);
    let diff = similar::TextDiff::configure().timeout(TIMEOUT).diff_lines(before.1, after.1);
    diff.unified_diff().header(before.0, after.0).to_string()
}

/// The multiset difference of the two lists. Line numbers are ignored.
pub fn effects_not_in(effects: &[Effect], others: &[Effect]) -> Vec<Effect> {
    let mut left = effects.to_vec();
    for other in others {
        if let Some(position) = left.iter().position(|effect| (effect.kind, &effect.what) == (other.kind, &other.what))
        {
            left.remove(position);
        }
    }
    left
}
