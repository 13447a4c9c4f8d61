//! Ownership, as PostgreSQL's advisory locks. All those of a process are held by one session.
//!
//! The database ends that session when the process dies, and when it has been silent for a lease, as a frozen one is.
//! A process takes its locks for lost well before that, and gets back those that nobody else holds.

use std::collections::{HashMap, hash_map::Entry};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

use sha2::{Digest, Sha256};

use super::connection::Connection;
use super::{CHANNEL, Database};
use crate::store::{Hold, Lock, StoreError, Transaction, cells};

#[derive(Default)]
pub(super) struct Locks(Mutex<Session>);

#[derive(Default)]
struct Session {
    /// With the time at which the last statement that it answered was sent.
    connection: Option<(Connection, Instant)>,
    /// What has become of each since its owner last asked.
    keys: HashMap<i64, Hold>,
    has_heartbeat: bool,
}

struct AdvisoryLock {
    database: Arc<Database>,
    key: i64,
}

pub(super) fn key_of(name: &str) -> i64 {
    Sha256::digest(name).iter().take(8).fold(0, |key, byte| key << 8 | i64::from(*byte))
}

impl Database {
    pub(super) fn lock(self: &Arc<Self>, key: i64) -> Result<Option<Box<dyn Lock>>, StoreError> {
        let mut session = self.session();
        // PostgreSQL would grant a session the same lock twice.
        if session.keys.contains_key(&key) || !self.in_session(&mut session, |connection| try_lock(connection, key))? {
            return Ok(None);
        }
        session.keys.insert(key, Hold::Kept);
        Ok(Some(Box::new(AdvisoryLock { database: self.clone(), key })))
    }

    pub(super) fn holds(&self, key: i64) -> bool {
        self.locks.0.try_lock().is_ok_and(|session| session.keys.get(&key).is_some_and(|hold| *hold != Hold::Lost))
    }

    /// The same session hears the notifications.
    pub(super) fn listen(self: &Arc<Self>) {
        if let Ok(mut session) = self.locks.0.try_lock()
            && !session.has_heartbeat
        {
            // A worker looks for work from time to time anyway, and says then what is wrong.
            let _ = self.in_session(&mut session, |_| Ok(()));
        }
    }

    fn session(&self) -> MutexGuard<'_, Session> {
        self.locks.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// After a reconnection, `work` is done again.
    fn in_session<T>(
        self: &Arc<Self>,
        session: &mut Session,
        work: impl Fn(&mut Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut attempt = || {
            let sent_at = Instant::now();
            let mut connection = match session.connection.take() {
                Some((connection, _)) if connection.is_usable() => connection,
                _ => self.reopen(session)?,
            };
            let done = work(&mut connection);
            session.connection = done.is_ok().then_some((connection, sent_at));
            Ok::<_, StoreError>(done)
        };
        attempt()?.or_else(|_| attempt()?)
    }

    fn reopen(self: &Arc<Self>, session: &mut Session) -> Result<Connection, StoreError> {
        let mut connection = self.connect(Some(&self.bell))?;
        let lease = self.address.lease.as_millis();
        connection.script(&format!("SET idle_session_timeout = {lease}; LISTEN {CHANNEL}"))?;
        for (key, hold) in session.keys.iter_mut().filter(|(_, hold)| **hold != Hold::Lost) {
            *hold = if try_lock(&mut connection, *key)? { Hold::Regained } else { Hold::Lost };
        }
        if !std::mem::replace(&mut session.has_heartbeat, true) {
            let database = Arc::downgrade(self);
            std::thread::Builder::new().name("postgres-heartbeat".into()).spawn(move || beat(&database))?;
        }
        Ok(connection)
    }

    /// Asks the database, unless it has answered within this part of the lease.
    fn confirm(self: &Arc<Self>, session: &mut Session, part: u32) -> Result<(), StoreError> {
        match &session.connection {
            Some((connection, sent_at)) if connection.is_usable() && sent_at.elapsed() < self.address.lease / part => {
                Ok(())
            }
            _ => self.in_session(session, |connection| connection.script("SELECT 1")),
        }
    }
}

/// It wakes often, so that after a restart of the database the locks are soon taken back.
fn beat(database: &Weak<Database>) {
    while let Some(database) = database.upgrade() {
        // Whoever needs a lock next gets the error.
        let _ = database.confirm(&mut database.session(), 5);
        drop(database);
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
}

fn try_lock(connection: &mut Connection, key: i64) -> Result<bool, StoreError> {
    let granted = connection.query("SELECT pg_try_advisory_lock($1)", cells![key])?.pop();
    Ok(granted.map(|mut row| row.take::<i64>()).transpose()? == Some(1))
}

impl Lock for AdvisoryLock {
    fn hold(&mut self) -> Result<Hold, StoreError> {
        let mut session = self.database.session();
        self.database.confirm(&mut session, 2)?;
        let hold = session.keys.get_mut(&self.key).filter(|hold| **hold != Hold::Lost);
        Ok(hold.map_or(Hold::Lost, |hold| std::mem::replace(hold, Hold::Kept)))
    }
}

impl Drop for AdvisoryLock {
    fn drop(&mut self) {
        let mut session = self.database.session();
        if let Entry::Occupied(entry) = session.keys.entry(self.key)
            && entry.remove() != Hold::Lost
        {
            // Ending the session lets go of it too.
            let unlock = |(connection, _): &mut (Connection, _)| {
                connection.query("SELECT pg_advisory_unlock($1)", cells![self.key])
            };
            session.connection.take_if(|connection| unlock(connection).is_err());
        }
    }
}

impl std::fmt::Debug for AdvisoryLock {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("AdvisoryLock").field(&self.key).finish()
    }
}
