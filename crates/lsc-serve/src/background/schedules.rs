//! Schedules: their times, their inputs, and whether they can work. The `firing` module starts their runs.

mod firing;

use std::path::Path;

use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use logicscript::engine::store::tables::schedules;
use logicscript::engine::{Engine, Launch, RunId, State};
use lsc_project::{Config, Project, ScheduleConfig};
use lsc_vm::Given;
use serde::Serialize;

pub(super) use self::firing::{fire_due, met_outage};
use crate::people::{People, Person};
use crate::refusal::Refusal;
use crate::service::Service;

/// A slot that is older does not fire.
const LATEST: SignedDuration = SignedDuration::from_hours(24);
const UNCONFIRMED: &str = "the app can change data, and the schedule lacks confirmed = true";

/// A schedule as it is listed.
#[derive(Debug, Serialize)]
pub(crate) struct ScheduleStatus {
    pub(crate) name: String,
    pub(crate) app: String,
    pub(crate) cron: String,
    pub(crate) timezone: String,
    pub(crate) owner: String,
    pub(crate) next_at: Option<Timestamp>,
    pub(crate) last_run: Option<RunId>,
    /// Both are `None` once that run has been pruned.
    pub(crate) last_state: Option<State>,
    pub(crate) last_started_at: Option<Timestamp>,
    /// Why its last slot started no run.
    pub(crate) problem: Option<String>,
    /// Why its next slot cannot start one.
    pub(crate) flaw: Option<String>,
}

struct Schedule<'a> {
    name: &'a str,
    settings: &'a ScheduleConfig,
    cron: Cron,
    zone: TimeZone,
}

pub(crate) fn check_schedules(config: &Config) -> Result<(), String> {
    config.schedules.keys().try_for_each(|name| Schedule::read(config, name).map(drop))
}

/// The name of each schedule, with the reason if it cannot work. It starts no connector.
pub fn schedule_flaws(engine: &Engine, project: &Project) -> Vec<(String, Option<String>)> {
    project.config.schedules.keys().map(|name| (name.clone(), flaw(engine, project, name))).collect()
}

fn flaw(engine: &Engine, project: &Project, name: &str) -> Option<String> {
    let check = || {
        let schedule = Schedule::read(&project.config, name)?;
        let ScheduleConfig { app, owner, confirmed, .. } = schedule.settings;
        let owner =
            People::new(engine.clone()).get(owner).map_err(|error| format!("it needs its owner, and {error}"))?;
        require_role(&owner, &project.config, app)?;
        let launch = schedule.launch(schedule.after(Timestamp::now()).unwrap_or_else(Timestamp::now));
        let writes = engine.apps().check_start(project, Path::new(app), &launch).map_err(|error| error.to_string())?;
        if *confirmed || writes.is_empty() { Ok(()) } else { Err(UNCONFIRMED.to_owned()) }
    };
    check().err()
}

/// The owner counts as the runner, so they must be someone who may run the app.
fn require_role(owner: &Person, config: &Config, app: &str) -> Result<(), String> {
    match owner.is_admitted_by(config.apps.get(app).and_then(|app| app.roles.as_deref())) {
        true => Ok(()),
        false => Err(format!("its owner, {}, has none of the app's roles", owner.name)),
    }
}

/// Those of one owner, or all.
pub(crate) fn schedule_statuses(service: &Service, owner: Option<&str>) -> Result<Vec<ScheduleStatus>, Refusal> {
    // Schedules never run on fixtures.
    let project = Project::load(Some(&service.config), None, ".".as_ref()).map_err(Refusal::trouble)?;
    let (engine, config) = (&service.engine, &project.config);
    let status = |(name, settings): (&String, &ScheduleConfig)| {
        let (schedule, stored) = (Schedule::read(config, name), engine.read(|sql| schedules::find(sql, name))?);
        let (last_run, problem) = stored.map(|stored| (stored.run, stored.problem)).unwrap_or_default();
        let last = last_run.as_ref().map(|run| engine.find(run)).transpose()?.flatten();
        Ok(ScheduleStatus {
            name: name.clone(),
            app: settings.app.clone(),
            cron: settings.cron.clone(),
            timezone: schedule.as_ref().ok().and_then(|schedule| schedule.zone.iana_name()).unwrap_or_default().into(),
            owner: settings.owner.clone(),
            next_at: schedule.as_ref().ok().and_then(|schedule| schedule.after(Timestamp::now())),
            last_run,
            last_state: last.as_ref().map(|run| run.state),
            last_started_at: last.map(|run| run.record.started_at),
            problem: schedule.err().or(problem),
            flaw: flaw(engine, &project, name),
        })
    };
    config
        .schedules
        .iter()
        .filter(|(_, settings)| owner.is_none_or(|owner| settings.owner == owner))
        .map(status)
        .collect()
}

impl<'a> Schedule<'a> {
    fn read(config: &'a Config, name: &'a str) -> Result<Self, String> {
        let wrong = |problem: String| format!("the schedule {name} {problem}");
        let settings = &config.schedules[name];
        if !config.apps.contains_key(&settings.app) {
            return Err(wrong(format!("names no app: there is no [apps.{}]", settings.app)));
        }
        let cron = settings
            .cron
            .parse()
            .map_err(|error| wrong(format!("needs a cron line like \"30 6 * * MON-FRI\": {error}")))?;
        // Servers may differ in their own zones.
        let zone =
            settings.timezone.clone().or(config.timezone.clone()).ok_or_else(|| wrong("needs a timezone".into()))?;
        let schedule = Self { name, settings, cron, zone };
        // Not from now on: a line with a year is still right after its last slot.
        match schedule.after(Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(schedule),
            None => Err(wrong("would never fire: no date fits its cron line. The last day of a month is L".into())),
        }
    }

    fn after(&self, moment: Timestamp) -> Option<Timestamp> {
        let next = self.cron.find_next_occurrence(&whole_second(moment).to_zoned_datetime(self.zone.clone()), false);
        next.ok().map(|next| next.timestamp())
    }

    /// The latest slot after `passed` that has come.
    fn due(&self, passed: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let first = self.after(passed).filter(|slot| *slot <= now)?;
        let later = std::iter::successors(self.after(first.max(now - LATEST)), |slot| self.after(*slot));
        later.take_while(|slot| *slot <= now).last().or(Some(first))
    }

    /// Its dates go by the day of the slot, however late that fires.
    fn launch(&self, slot: Timestamp) -> Launch {
        let day = self.zone.to_datetime(slot).date();
        let dates = self.settings.dates.iter();
        let dates = dates.filter_map(|(name, date)| Some((name.clone(), Given::Typed(date.on(day)?.to_string()))));
        let inputs = self.settings.inputs.iter().cloned().chain(dates).collect();
        Launch { inputs, schedule: Some(self.name.into()), ..Launch::default() }
    }
}

fn whole_second(moment: Timestamp) -> Timestamp {
    Timestamp::from_second(moment.as_second()).unwrap_or(moment)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slots(cron: &str, from: &str, hours: i64) -> Vec<String> {
        let settings = ScheduleConfig::default();
        let zone = TimeZone::get("America/New_York").unwrap();
        let schedule = Schedule { name: "", settings: &settings, cron: cron.parse().unwrap(), zone };
        let (from, mut fired) = (from.parse::<Timestamp>().unwrap(), Vec::new());
        for minute in (0..hours * 60).step_by(7) {
            fired.extend(schedule.due(fired.last().copied().unwrap_or(from), from + SignedDuration::from_mins(minute)));
        }
        fired.iter().map(|slot| schedule.zone.to_datetime(*slot).strftime("%m-%d %H:%M").to_string()).collect()
    }

    #[test]
    fn a_slot_fires_once_on_the_days_that_the_clocks_change() {
        assert_eq!(slots("30 1 * * *", "2027-11-06T00:00:00Z", 72), ["11-06 01:30", "11-07 01:30", "11-08 01:30"]);
        assert_eq!(slots("30 2 * * *", "2027-03-13T00:00:00Z", 72), ["03-13 02:30", "03-14 03:00", "03-15 02:30"]);
    }

    #[test]
    fn missed_slots_count_as_the_latest() {
        assert_eq!(slots("* * * * *", "2027-03-01T05:00:00.5Z", 1)[..2], ["03-01 00:07", "03-01 00:14"]);
        assert_eq!(slots("0 18 L * *", "2027-02-01T00:00:00Z", 24 * 30), ["02-28 18:00"]);
    }
}
