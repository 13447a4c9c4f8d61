//! The store in a PostgreSQL database, which any number of processes share.
//!
//! A transaction that loses its connection before its commit is sent is run again on a new one. One that loses it
//! later fails, since nobody knows whether it was made, unless it has a guard that keeps it from being made twice.

mod address;
mod connection;
mod guarded;
mod locks;

use std::error::Error;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use self::address::Address;
use self::connection::{Connection, Unreachable};
use self::locks::{Locks, key_of};
use super::bell::Bell;
use super::{Access, Lock, MIGRATIONS, Statement, Store, StoreError, Transaction, cells};

const CHANNEL: &str = "lsc_work";
/// How long a database that has answered before may be away, as for a restart.
const LONGEST_ABSENCE: Duration = Duration::from_secs(60);
const ATTEMPTS: usize = 3;

pub struct PostgresStore {
    written: String,
    database: OnceLock<Result<Arc<Database>, String>>,
}

struct Database {
    address: Address,
    pool: Mutex<Pool>,
    returned: Condvar,
    locks: Locks,
    bell: Arc<Bell>,
    is_migrated: AtomicBool,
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
        Self { written: address.into(), database: OnceLock::new() }
    }

    fn database(&self) -> Result<&Arc<Database>, StoreError> {
        let database = self.database.get_or_init(|| {
            let (pool, returned, locks, bell, is_migrated) = Default::default();
            Ok(Arc::new(Database { address: Address::read(&self.written)?, pool, returned, locks, bell, is_migrated }))
        });
        database.as_ref().map_err(|cause| StoreError::Unusable(cause.clone()))
    }
}

impl Store for PostgresStore {
    fn transact(
        &self,
        access: Access,
        work: &mut dyn FnMut(&mut dyn Transaction) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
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
            if !is_lost || may_have_committed || attempts.next().is_none() {
                return Err(error);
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

    fn ring(&self) {
        let _ = self.database().and_then(|database| database.lend().connection()?.script(&format!("NOTIFY {CHANNEL}")));
    }

    fn wait_for_ring(&self, seen: u64, most: Duration) -> u64 {
        let Ok(database) = self.database() else { return Bell::default().wait(0, most) };
        database.listen();
        database.bell.wait(seen, most)
    }

    fn compact(&self) -> Result<(), StoreError> {
        self.database()?.lend().connection()?.script("VACUUM runs, parts, journal")
    }

    fn location(&self) -> String {
        self.database().map_or_else(|_| "in PostgreSQL".into(), |database| database.address.shown.clone())
    }
}

impl Database {
    fn lend(&self) -> Loan<'_> {
        let pool = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        let is_exhausted = |pool: &mut Pool| pool.lent >= self.address.pool_size;
        let mut pool = self.returned.wait_while(pool, is_exhausted).unwrap_or_else(PoisonError::into_inner);
        pool.lent += 1;
        Loan { database: self, connection: pool.idle.pop() }
    }

    /// With a `bell`, the connection hears notifications.
    fn connect(&self, bell: Option<&Arc<Bell>>) -> Result<Connection, StoreError> {
        let began = Instant::now();
        let mut connection = loop {
            match Connection::open(&self.address, bell) {
                Ok(connection) => break connection,
                Err(Unreachable { is_passing: true, .. })
                    if self.is_migrated.load(Ordering::Relaxed) && began.elapsed() < LONGEST_ABSENCE =>
                {
                    std::thread::sleep(Duration::from_millis(100))
                }
                Err(Unreachable { error, .. }) => return Err(error),
            }
        };
        // A stronger setting, such as waiting for a standby, is left as it is.
        connection.script(&format!(
            "SET idle_in_transaction_session_timeout = {}; SET default_transaction_isolation = 'read committed';
             SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
             SELECT set_config(name, 'lz4', false) FROM pg_settings
                 WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)",
            self.address.lease.as_millis()
        ))?;
        if format(&mut connection)? != MIGRATIONS.len() {
            migrate(&mut connection)?;
        }
        self.is_migrated.store(true, Ordering::Relaxed);
        Ok(connection)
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
    MIGRATIONS[found..].iter().try_for_each(|migration| connection.script(&migration.replace(" BLOB", " BYTEA")))?;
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
        let mut pool = self.database.pool.lock().unwrap_or_else(PoisonError::into_inner);
        pool.lent -= 1;
        pool.idle
            .extend(self.connection.take().filter(|connection| connection.is_usable() && !std::thread::panicking()));
        self.database.returned.notify_one();
    }
}

/// The database's own words, or else those of the innermost error.
fn cause(error: &tokio_postgres::Error) -> String {
    let innermost =
        || std::iter::successors(Some(error as &dyn Error), |error| (*error).source()).last().map(ToString::to_string);
    error.as_db_error().map(|error| error.message().into()).or_else(innermost).unwrap_or_default()
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("PostgresStore").finish_non_exhaustive()
    }
}
