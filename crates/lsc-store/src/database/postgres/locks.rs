//! Ownership, as PostgreSQL's advisory locks. All those of a process are held by one session.
//!
//! The database ends that session when the process dies, and when it has been silent for a lease, as a frozen one is.
//! A process takes its locks for lost well before that, and gets back those that nobody else holds.

use std::collections::{HashMap, hash_map::Entry};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::connection::Connection;
use super::{ATTEMPTS, CHANNEL, Database};
use crate::database::{Lock, StoreError, Transaction, cells};

/// After a lost session, the other processes may have lost theirs too. They get this long to take their locks back.
const GRACE_PERIOD: Duration = Duration::from_secs(5);
/// Threads that waited behind a failed try to connect get its error for this long, and do not each try again.
const FAILURE_CACHE_TIME: Duration = Duration::from_millis(500);
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(2);
/// A process id may be given again, but not with the same start.
const BACKEND: &str = "pid || ' ' || extract(epoch FROM backend_start)";

#[derive(Default)]
pub(super) struct Session {
    /// With the time at which the last statement that it answered was sent.
    connection: Option<(Connection, Instant)>,
    /// The term of each, until it is lost.
    keys: HashMap<i64, Option<u64>>,
    /// It takes no new lock until then.
    grace_ends: Option<Instant>,
    has_heartbeat: bool,
    /// When and why it last could not connect.
    failure: Option<(Instant, StoreError)>,
    /// Names its latest process in the database, which may outlive a connection that was cut.
    backend: Option<String>,
}

#[derive(derive_more::Debug)]
struct AdvisoryLock {
    #[debug(skip)]
    database: Arc<Database>,
    key: i64,
}

pub(super) fn key_of(name: &str) -> i64 {
    Sha256::digest(name).iter().take(8).fold(0, |key, byte| key << 8 | i64::from(*byte))
}

impl Database {
    pub(super) fn lock(self: &Arc<Self>, key: i64) -> Result<Option<Box<dyn Lock>>, StoreError> {
        let mut attempts = 1..ATTEMPTS;
        loop {
            let mut session = self.session.lock();
            self.open(&mut session)?;
            if let Some(wait) = session.grace_ends.and_then(|end| end.checked_duration_since(Instant::now())) {
                drop(session);
                std::thread::sleep(wait);
                continue;
            }
            // PostgreSQL would grant a session the same lock twice.
            if session.keys.contains_key(&key) {
                return Ok(None);
            }
            match session.ask(|connection| try_lock(connection, key)) {
                Ok(true) => {
                    session.keys.insert(key, Some(0));
                    return Ok(Some(Box::new(AdvisoryLock { database: self.clone(), key })));
                }
                Err(_) if attempts.next().is_some() => {}
                refused => return refused.map(|_| None),
            }
        }
    }

    pub(super) fn holds(&self, key: i64) -> bool {
        self.session.try_lock().is_some_and(|session| session.keys.get(&key).is_some_and(Option::is_some))
    }

    /// Opens the session that holds the locks, since notifications arrive on it.
    pub(super) fn listen(self: &Arc<Self>) {
        if let Some(mut session) = self.session.try_lock()
            && !session.has_heartbeat
        {
            // A worker looks for work from time to time anyway, and says then what is wrong.
            let _ = self.open(&mut session);
        }
    }

    /// Connects, unless it is connected, and takes back its locks.
    fn open(self: &Arc<Self>, session: &mut Session) -> Result<(), StoreError> {
        let mut attempts = 1..ATTEMPTS;
        while !session.connection.as_ref().is_some_and(|(connection, _)| connection.is_usable()) {
            if let Some((_, error)) = session.failure.as_ref().filter(|(at, _)| at.elapsed() < FAILURE_CACHE_TIME) {
                return Err(error.clone());
            }
            session.connection = None;
            if session.has_heartbeat {
                // The pool's connections may have been cut too, without knowing it.
                self.pool.lock().idle.clear();
                self.away_since.lock().get_or_insert_with(Instant::now);
            }
            let connected = self.connect(Some(&self.notifier));
            session.failure = connected.as_ref().err().map(|error| (Instant::now(), error.clone()));
            let (mut connection, sent_at) = (connected?, Instant::now());
            match self.take_back(&mut connection, session) {
                Ok(()) => session.connection = Some((connection, sent_at)),
                Err(error) if connection.is_usable() || attempts.next().is_none() => return Err(error),
                Err(_) => continue,
            }
            if std::mem::replace(&mut session.has_heartbeat, true) {
                session.grace_ends = Some(Instant::now() + GRACE_PERIOD.min(self.address.lease));
            } else {
                let database = Arc::downgrade(self);
                std::thread::Builder::new().name("postgres-heartbeat".into()).spawn(move || beat(&database))?;
            }
        }
        Ok(())
    }

    fn take_back(&self, connection: &mut Connection, session: &mut Session) -> Result<(), StoreError> {
        let lease = self.address.lease.as_millis();
        connection.script(&format!("SET idle_session_timeout = {lease}; LISTEN {CHANNEL}"))?;
        if let Some(former) = &session.backend {
            let end = format!("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {BACKEND} = $1");
            connection.query(&end, cells![&**former])?;
        }
        let own = format!("SELECT {BACKEND} FROM pg_stat_activity WHERE pid = pg_backend_pid()");
        session.backend = connection.query(&own, &[])?.pop().map(|mut row| row.take()).transpose()?;
        // Silence must be noticed, and the locks taken back, before the lease is over.
        connection.timeout = (self.address.lease / 3).max(SHORTEST_TIMEOUT);
        for (key, term) in &mut session.keys {
            if let Some(former) = *term {
                *term = try_lock(connection, *key)?.then_some(former + 1);
            }
        }
        Ok(())
    }

    /// Asks the database, unless it has answered within this part of the lease.
    fn confirm(self: &Arc<Self>, session: &mut Session, part: u32) -> Result<(), StoreError> {
        if session.connection.as_ref().is_some_and(|(_, sent_at)| sent_at.elapsed() >= self.address.lease / part) {
            // If it fails, the session is opened anew.
            let _ = session.ask(|connection| connection.script("SELECT 1"));
        }
        self.open(session)
    }
}

impl Session {
    /// A failure ends the session.
    fn ask<T>(&mut self, work: impl FnOnce(&mut Connection) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let closed = || StoreError::Unusable("connection closed".into());
        let (sent_at, (mut connection, _)) = (Instant::now(), self.connection.take().ok_or_else(closed)?);
        let answer = work(&mut connection)?;
        self.connection = Some((connection, sent_at));
        Ok(answer)
    }
}

/// It wakes often, so that after a restart of the database the locks are soon taken back.
fn beat(database: &Weak<Database>) {
    while let Some(database) = database.upgrade() {
        // Whoever needs a lock next gets the error.
        let _ = database.confirm(&mut database.session.lock(), 5);
        drop(database);
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
}

fn try_lock(connection: &mut Connection, key: i64) -> Result<bool, StoreError> {
    let granted = connection.query("SELECT pg_try_advisory_lock($1)", cells![key])?.pop();
    Ok(granted.map(|mut row| row.take::<i64>()).transpose()? == Some(1))
}

impl Lock for AdvisoryLock {
    fn term(&self) -> Result<Option<u64>, StoreError> {
        let mut session = self.database.session.lock();
        self.database.confirm(&mut session, 2)?;
        Ok(session.keys.get(&self.key).copied().flatten())
    }
}

impl Drop for AdvisoryLock {
    fn drop(&mut self) {
        let mut session = self.database.session.lock();
        if let Entry::Occupied(entry) = session.keys.entry(self.key)
            && entry.remove().is_some()
        {
            // Ending the session lets go of it too.
            let _ = session.ask(|connection| connection.query("SELECT pg_advisory_unlock($1)", cells![self.key]));
        }
    }
}
