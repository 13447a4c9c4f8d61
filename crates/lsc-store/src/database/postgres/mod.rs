//! The store in a PostgreSQL database, which any number of processes share.
//!
//! A transaction that loses its connection before its commit is sent is run again on a new one. One that loses it
//! later fails, since nobody knows whether it was made, unless it has a guard that keeps it from being made twice.

mod address;
mod connection;
mod failure;
mod guarded;
mod locks;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use self::address::Address;
use self::connection::Connection;
use self::failure::{Absence, BEHIND_POOLER, Unreachable};
use self::locks::{Session, key_of};
use super::notifier::Notifier;
use super::{Access, Lock, MIGRATIONS, Statement, Store, StoreError, Transaction, Work, cells};

const CHANNEL: &str = "lsc_work";
/// How long a database that has answered before may be away, as for a restart.
const LONGEST_ABSENCE: Duration = Duration::from_secs(60);
const ATTEMPTS: usize = 3;

#[derive(derive_more::Debug)]
#[debug("PostgresStore")]
pub struct PostgresStore {
    written: String,
    config: Option<String>,
    database: OnceLock<Result<Arc<Database>, String>>,
}

struct Database {
    address: Address,
    config: Option<String>,
    pool: Mutex<Pool>,
    returned: Condvar,
    session: Mutex<Session>,
    notifier: Arc<Notifier>,
    is_migrated: AtomicBool,
    /// When connecting began to fail. All who wait for the database share it, so that their waits do not add up.
    away_since: Mutex<Option<Instant>>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Connection>,
    lent: usize,
}

/// A place in the pool. It is given back when this is dropped.
struct Loan<'a> {
    database: &'a Database,
    connection: Option<Connection>,
}

impl PostgresStore {
    /// `address` may hold `${NAME}`. Nothing is expanded or connected until the store is used.
    pub fn at(address: &str) -> Self {
        Self { written: address.into(), config: None, database: OnceLock::new() }
    }

    /// The database then serves the config with this file name, and refuses any other.
    pub fn for_config(self, config: Option<String>) -> Self {
        Self { config, ..self }
    }

    fn database(&self) -> Result<&Arc<Database>, StoreError> {
        let database = self.database.get_or_init(|| {
            let (pool, returned, session, notifier, is_migrated, away_since) = Default::default();
            Ok(Arc::new(Database {
                address: Address::read(&self.written)?,
                config: self.config.clone(),
                pool,
                returned,
                session,
                notifier,
                is_migrated,
                away_since,
            }))
        });
        database.as_ref().map_err(|cause| StoreError::Unusable(cause.clone()))
    }
}

impl Store for PostgresStore {
    fn transact(&self, access: Access, work: Work<'_>) -> Result<(), StoreError> {
        let begin = match access {
            Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            Access::Write => "BEGIN",
        };
        let mut loan = self.database()?.lend();
        let mut attempts = 1..ATTEMPTS;
        loop {
            let connection = loan.connection()?;
            let worked = connection.execute(begin, &[]).and_then(|()| work(connection));
            let may_have_committed = worked.is_ok() && access == Access::Write;
            let Err(error) = worked.and_then(|()| connection.query("COMMIT", &[])) else { return Ok(()) };
            let is_lost = !connection.is_usable();
            connection.roll_back();
            match error {
                StoreError::Unusable(cause) if is_lost && may_have_committed => {
                    return Err(StoreError::Unconfirmed(cause));
                }
                error if !is_lost || attempts.next().is_none() => return Err(error),
                _ => {}
            }
        }
    }

    fn change_if(&self, guard: &Statement, changes: &[Statement]) -> Result<bool, StoreError> {
        let (sql, cells) = guarded::joined(guard, changes);
        let mut loan = self.database()?.lend();
        let mut attempts = 1..ATTEMPTS;
        loop {
            let connection = loan.connection()?;
            match connection.query(&sql, &cells) {
                Err(_) if !connection.is_usable() && attempts.next().is_some() => {}
                rows => return Ok(!rows?.is_empty()),
            }
        }
    }

    fn lock(&self, name: &str) -> Result<Option<Box<dyn Lock>>, StoreError> {
        self.database()?.lock(key_of(name))
    }

    fn is_locked(&self, name: &str) -> Result<bool, StoreError> {
        let select = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND granted
            AND (classid::bigint << 32 | objid::bigint) = $1
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        let (store, key): (&dyn Store, _) = (self, key_of(name));
        Ok(self.database()?.holds(key) || !store.with(Access::Read, |sql| sql.query(select, cells![key]))?.is_empty())
    }

    fn is_away(&self) -> bool {
        self.database().is_ok_and(|database| database.away_since.lock().is_some())
    }

    fn notify(&self) {
        let _ = self.database().and_then(|database| database.lend().connection()?.script(&format!("NOTIFY {CHANNEL}")));
    }

    fn wait_for_notification(&self, seen: u64, most: Duration) -> u64 {
        let Ok(database) = self.database() else { return Notifier::default().wait(0, most) };
        database.listen();
        database.notifier.wait(seen, most)
    }

    fn compact(&self) -> Result<(), StoreError> {
        self.database()?.lend().connection()?.script("VACUUM runs, parts, journal")
    }

    fn location(&self) -> String {
        self.database().map_or_else(|_| "in PostgreSQL".into(), |database| database.address.server.shown())
    }
}

impl Database {
    fn lend(&self) -> Loan<'_> {
        let mut pool = self.pool.lock();
        self.returned.wait_while(&mut pool, |pool| pool.lent >= self.address.pool_size);
        pool.lent += 1;
        Loan { database: self, connection: pool.idle.pop() }
    }

    /// With a `notifier`, the connection hears notifications.
    fn connect(&self, notifier: Option<&Arc<Notifier>>) -> Result<Connection, StoreError> {
        let began = Instant::now();
        loop {
            let (error, absence) = match self.connect_once(notifier) {
                Ok(connection) => {
                    *self.away_since.lock() = None;
                    self.is_migrated.store(true, Ordering::Relaxed);
                    return Ok(connection);
                }
                Err(Unreachable { error, absence }) => (error, absence),
            };
            let waited = match absence.filter(|_| self.is_migrated.load(Ordering::Relaxed)) {
                None => return Err(error),
                Some(Absence::Away) => self.away_since.lock().get_or_insert(began).elapsed(),
                Some(Absence::Full) => {
                    *self.away_since.lock() = None;
                    // Ours may be what fills it. One that is idle serves, or else makes room.
                    let idle = self.pool.lock().idle.pop();
                    match idle.filter(|idle| notifier.is_none() && idle.is_still_usable()) {
                        Some(idle) => return Ok(idle),
                        None => began.elapsed(),
                    }
                }
            };
            if waited >= LONGEST_ABSENCE {
                return Err(error);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn connect_once(&self, notifier: Option<&Arc<Notifier>>) -> Result<Connection, Unreachable> {
        let mut connection = Connection::open(&self.address, notifier)?;
        // A stronger commit, such as one that waits for a standby, is left as it is. A plan is kept for as long as its
        // connection, so one that reads a table that is small today must not be chosen; and its cost must not call JIT.
        let settings = format!(
            "SET idle_in_transaction_session_timeout = {}; SET default_transaction_isolation = 'read committed';
             SET enable_seqscan = off; SET jit = off;
             SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
             SELECT set_config(name, 'lz4', false) FROM pg_settings
                 WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)",
            self.address.lease.as_millis()
        );
        let mut prepare = || {
            if !self.is_migrated.load(Ordering::Relaxed) {
                self.refuse_shared_sessions(&mut connection)?;
            }
            connection.script(&settings)?;
            if format(&mut connection)? < MIGRATIONS.len() {
                migrate(&mut connection)?;
            }
            let config = self.config.as_ref().filter(|_| !self.is_migrated.load(Ordering::Relaxed));
            config.map_or(Ok(()), |config| crate::tables::owner::require(&mut connection, config))
        };
        match prepare() {
            Ok(()) => Ok(connection),
            Err(error) => Err(Unreachable { error, absence: (!connection.is_usable()).then_some(Absence::Away) }),
        }
    }

    /// A pooler in transaction mode serves two clients from one session, or one client from two.
    fn refuse_shared_sessions(&self, connection: &mut Connection) -> Result<(), StoreError> {
        // A database with no room for a second connection is still usable.
        let Ok(mut second) = Connection::open(&self.address, None) else { return Ok(()) };
        let own = connection.backend()?;
        match second.backend().is_ok_and(|other| other == own) || connection.backend()? != own {
            true => Err(StoreError::Unusable(BEHIND_POOLER.into())),
            false => Ok(()),
        }
    }
}

fn format(connection: &mut Connection) -> Result<usize, StoreError> {
    let exists = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'lsc_format'";
    if connection.query(exists, &[])?.is_empty() {
        return Ok(0);
    }
    let row = connection.query("SELECT version FROM lsc_format", &[])?.pop();
    let found: u32 = row.ok_or_else(|| StoreError::Damaged("it does not say which format it has".into()))?.take()?;
    if found as usize > MIGRATIONS.len() { Err(StoreError::Newer(found.into())) } else { Ok(found as usize) }
}

/// Of two processes that start at once, the second waits, and then finds nothing to do.
fn migrate(connection: &mut Connection) -> Result<(), StoreError> {
    connection.script(&format!("BEGIN; SELECT pg_advisory_xact_lock({})", key_of("lsc_format")))?;
    let found = format(connection)?;
    if found == 0 {
        connection.script("CREATE TABLE lsc_format (version BIGINT NOT NULL); INSERT INTO lsc_format VALUES (0)")?;
    }
    for migration in &MIGRATIONS[found..] {
        connection.script(&migration.sql.replace(" BLOB", " BYTEA"))?;
        migration.then.iter().try_for_each(|step| step(connection))?;
        // It also sends the statements that are still waiting.
        connection.query("SELECT 1", &[])?;
    }
    connection.script(&format!("UPDATE lsc_format SET version = {}; COMMIT", MIGRATIONS.len()))
}

impl Loan<'_> {
    fn connection(&mut self) -> Result<&mut Connection, StoreError> {
        let usable = self.connection.take().filter(Connection::is_still_usable);
        Ok(self.connection.insert(usable.map_or_else(|| self.database.connect(None), Ok)?))
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let usable = self.connection.take().filter(|connection| connection.is_usable() && !std::thread::panicking());
        if usable.is_some() {
            *self.database.away_since.lock() = None;
        }
        let mut pool = self.database.pool.lock();
        pool.lent -= 1;
        pool.idle.extend(usable);
        self.database.returned.notify_one();
    }
}
