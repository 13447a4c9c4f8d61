//! What `lsc doctor` says of the web server's schedules and tokens.

use jiff::{SignedDuration, Timestamp};
use logicscript::engine::Engine;
use lsc_project::{Config, Project};
use lsc_serve::{People, Token};

use super::{Finding, Status};
use crate::time::Zone;

const EXPIRES_SOON: SignedDuration = SignedDuration::from_hours(14 * 24);

pub(super) fn findings(config: &Config) -> Vec<Finding> {
    let engine = Engine::of_project(config);
    // The config at hand lacks its lock. One that cannot be read has been reported.
    let project = config.path.as_deref().and_then(|path| Project::load(Some(path), None, ".".as_ref()).ok());
    let schedule = |(name, flaw): (String, Option<String>)| match flaw {
        Some(flaw) => Finding::new(&format!("schedule {name}"), Status::Error, format!("it cannot work: {flaw}")),
        None => Finding::new(&format!("schedule {name}"), Status::Ok, "nothing in its settings keeps it from starting"),
    };
    let schedules = project.iter().flat_map(|project| lsc_serve::schedule_flaws(&engine, project)).map(schedule);
    schedules.chain(expiring_tokens(&People::new(engine.clone()), config)).collect()
}

fn expiring_tokens(people: &People, config: &Config) -> Vec<Finding> {
    let (mut findings, now) = (Vec::new(), Timestamp::now());
    for name in people.list().into_iter().flatten().map(|person| person.name) {
        for Token { id, expires_at, .. } in people.tokens(&name).into_iter().flatten() {
            let Some(end) = expires_at.filter(|end| (now..now + EXPIRES_SOON).contains(end)) else { continue };
            let message = format!("it expires at {}", Zone::of(config).minute(end));
            let finding = Finding::new(&format!("token {id} of {name}"), Status::Warning, message);
            findings.push(finding.with_help(format!("Make another with `lsc users token {name}`.")));
        }
    }
    findings
}
