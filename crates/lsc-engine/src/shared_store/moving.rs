//! Moves a SQLite store into the shared one, waiting runs included.
//!
//! A run must never be alive in both. So the old store is sealed first, against every process that has it open; the
//! copy is one transaction; and a move that was cut off can be made again.

use std::sync::Arc;

use lsc_project::Config;
use lsc_store::tables::audit::store_chain;
use lsc_store::tables::{moves, runs};
use lsc_store::{Access, Filter, Mode, SqliteStore, State, Store, Transaction};
use serde::Serialize;

use crate::engine::Engine;
use crate::error::EngineError;

#[derive(Debug, Serialize)]
pub struct Moved {
    pub runs: u32,
    pub waiting: u32,
    pub to: String,
    /// What the old store's file is now called.
    pub kept_as: String,
}

impl Engine {
    /// A shared store cannot guard against repeating the writes of a run that was left on this machine.
    pub fn require_moved(&self) -> Result<(), EngineError> {
        let Some(folder) = self.folder.as_ref().filter(|_| self.is_shared) else { return Ok(()) };
        let local = Self::new(Arc::new(SqliteStore::in_folder(folder)), None);
        let left = local.read(runs::not_done)?.into_iter().find(|run| run.mode == Mode::Live && !run.dry_run);
        left.map_or(Ok(()), |run| Err(EngineError::NotMoved { run: run.id, store: local.store.location() }))
    }

    /// Moves the store on this machine into the one that the config names.
    pub fn move_store(config: &Config) -> Result<Moved, EngineError> {
        let (old, new, has_target) = (Self::on_this_machine(config), Self::of_project(config), config.store.is_some());
        old.empty_spool()?;
        let file = old.folder().map(SqliteStore::in_folder).filter(|file| has_target && file.exists());
        let file = file.ok_or_else(|| EngineError::NothingToMove { store: old.store.location(), has_target })?;
        // The new store must be within reach before the old one is sealed.
        new.read(|sql| moves::has_arrived(sql, ""))?;
        let (tables, mark) = old.write(moves::seal)?;
        let running = old.list(&Filter { state: Some(State::Running), ..Filter::default() })?;
        if let Some(run) = running.first() {
            old.write(|sql| moves::unseal(sql, &tables))?;
            return Err(EngineError::Busy(run.record.id.clone()));
        }

        let has_arrived = |sql: &mut dyn Transaction| moves::has_arrived(sql, &mark);
        let copied = new.write(|to| match has_arrived(to)? {
            true => Ok(()),
            false => {
                let (own_chain, _) = store_chain::lock(to)?;
                old.store
                    .with(Access::Read, |from| tables.iter().try_for_each(|table| moves::copy(from, to, table)))?;
                store_chain::adopt(to, &own_chain)
            }
        });
        if let Err(error) = copied {
            if new.read(has_arrived).is_ok_and(|arrived| !arrived) {
                old.write(|sql| moves::unseal(sql, &tables))?;
            }
            return Err(error);
        }

        let (runs, waiting) = old.read(moves::count_runs)?;
        drop(old);
        let kept_as =
            file.set_aside(&mark).map_err(|error| EngineError::Store { store: Store::location(&file), error })?;
        Ok(Moved { runs, waiting, to: new.store.location(), kept_as: kept_as.display().to_string() })
    }
}
