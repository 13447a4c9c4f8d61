//! The store as one SQLite file, private to its user, with a lock file for each run that is not over.
//!
//! Nothing is made on disk until something is stored.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::ffi::{SQLITE_CONSTRAINT_PRIMARYKEY, SQLITE_CONSTRAINT_UNIQUE};
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, TransactionBehavior, params_from_iter};

use super::notifier::Notifier;
use super::{Access, Cell, Lock, MIGRATIONS, Migration, Row, Store, StoreError, Transaction, Work};

const FILE_NAME: &str = "runs.sqlite";
const LOCKS: &str = "locks";
const IGNORED: &str = "/.gitignore\n/finished/\n/locks/\n/runs.sqlite*\n";
const LOCK_WAIT: Duration = Duration::from_secs(30);
/// A write-ahead log makes each commit cheaper, and lets readers past a writer, but costs a short process more than it
/// saves. So a store gets one, for good, from the first process that makes this many changes.
const CHANGES_BEFORE_LOG: u64 = 8;
const IDLE_CONNECTIONS: usize = 8;

#[derive(Debug)]
pub struct SqliteStore {
    folder: PathBuf,
    /// The file name of the config that owns the folder from its first use.
    config: Option<String>,
    idle: Mutex<Vec<Connection>>,
    /// SQLite makes a second writer sleep and try again. The threads of one process queue here instead.
    /// It counts their changes.
    writing: Mutex<u64>,
    notifier: Notifier,
}

/// The operating system lets go of it when its process dies.
#[derive(Debug)]
struct FileLock {
    path: PathBuf,
    file: File,
}

/// A store that does not exist yet.
struct Empty;

impl SqliteStore {
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        let (config, idle, writing, notifier) = Default::default();
        Self { folder: folder.into(), config, idle, writing, notifier }
    }

    pub fn for_config(self, config: Option<String>) -> Self {
        Self { config, ..self }
    }

    pub fn exists(&self) -> bool {
        self.path().exists()
    }

    /// Gives the file another name, so that it is no longer this folder's store.
    pub fn set_aside(&self, mark: &str) -> Result<PathBuf, StoreError> {
        let aside = self.folder.join(format!("{FILE_NAME}.moved-{mark}"));
        // The log must be emptied into the file first, which fails while any other process has the file open.
        let connection = connect(&self.path())?;
        match connection.execute_batch("PRAGMA journal_mode = DELETE") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => Err(StoreError::Unusable(
                "it has been moved, but another process has it open; stop that, and move it again".into(),
            )),
            left => left.and_then(|()| connection.close().map_err(|(_, error)| error)).map_err(StoreError::from),
        }?;
        Ok(fs::rename(self.path(), &aside).map(|()| aside)?)
    }

    /// Makes `folder` hold a copy of the store, in the place of any that it has.
    pub fn copy_to(&self, folder: &Path) -> Result<Self, StoreError> {
        private_folder(folder, LOCKS)?;
        let scratch = tempfile::Builder::new().prefix(FILE_NAME).tempfile_in(folder)?.into_temp_path();
        self.with_connection(|connection| Ok(connection.execute("VACUUM INTO ?1", (&*scratch.to_string_lossy(),))?))?;
        let copy = Self::in_folder(folder);
        scratch.persist(copy.path()).map_err(|failed| failed.error)?;
        Ok(copy)
    }

    fn path(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    fn lock_path(&self, name: &str) -> PathBuf {
        self.folder.join(LOCKS).join(name)
    }

    fn with_connection<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let taken = self.idle.lock().pop();
        let mut connection = taken.map_or_else(|| self.open(), Ok)?;
        let result = work(&mut connection);
        let mut idle = self.idle.lock();
        if idle.len() < IDLE_CONNECTIONS {
            idle.push(connection);
        }
        result
    }

    fn open(&self) -> Result<Connection, StoreError> {
        self.config.iter().try_for_each(|config| crate::marks::take_ownership(&self.folder, config))?;
        if !self.path().try_exists()? {
            self.create()?;
        }
        let mut connection = connect(&self.path())?;
        match format(&connection)? {
            0 => return Err(StoreError::Damaged("it is empty, or is no store of runs".into())),
            found if found < MIGRATIONS.len() as u64 => migrate(&mut connection, MIGRATIONS)?,
            found if found > MIGRATIONS.len() as u64 => return Err(StoreError::Newer(found)),
            _ => {}
        }
        Ok(connection)
    }

    /// The file gets its name only when it is whole, so one without tables is known to be damaged.
    fn create(&self) -> Result<(), StoreError> {
        private_folder(&self.folder, LOCKS)?;
        let scratch = tempfile::Builder::new().prefix(FILE_NAME).tempfile_in(&self.folder)?.into_temp_path();
        let mut connection = connect(&scratch)?;
        connection.execute_batch("PRAGMA journal_mode = MEMORY")?;
        migrate(&mut connection, MIGRATIONS)?;
        connection.close().map_err(|(_, error)| error)?;
        match scratch.persist_noclobber(self.path()) {
            Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error.into()),
            _ => Ok(()),
        }
    }
}

/// Makes a folder inside the store's, and that too, for this user alone and out of git's sight.
pub(crate) fn private_folder(store: &Path, name: &str) -> io::Result<PathBuf> {
    let (mut folders, folder) = (fs::DirBuilder::new(), store.join(name));
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(&folder)?;
    match File::create_new(store.join(".gitignore")) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(folder),
        file => file?.write_all(IGNORED.as_bytes()).map(|()| folder),
    }
}

impl Store for SqliteStore {
    fn transact(&self, access: Access, work: Work<'_>) -> Result<(), StoreError> {
        let (behaviour, mut changes) = match access {
            Access::Read if !self.path().try_exists()? => return work(&mut Empty),
            Access::Read => (TransactionBehavior::Deferred, None),
            Access::Write => (TransactionBehavior::Immediate, Some(self.writing.lock())),
        };
        self.with_connection(|connection| {
            if let Some(changes) = &mut changes {
                **changes += 1;
                if changes.is_multiple_of(CHANGES_BEFORE_LOG) {
                    // This fails while another process uses the file, and is tried again later.
                    let _ = connection.execute_batch("PRAGMA journal_mode = WAL");
                }
            }
            let mut transaction = connection.transaction_with_behavior(behaviour)?;
            work(&mut transaction)?;
            Ok(transaction.commit()?)
        })
    }

    fn lock(&self, name: &str) -> Result<Option<Box<dyn Lock>>, StoreError> {
        private_folder(&self.folder, LOCKS)?;
        let path = self.lock_path(name);
        let file = File::options().create(true).truncate(false).write(true).open(&path)?;
        loop {
            if granted(file.try_lock())? {
                return Ok(Some(Box::new(FileLock { path, file })));
            }
            // Whoever only looks holds it for an instant, and shared.
            if self.is_locked(name)? {
                return Ok(None);
            }
            std::thread::yield_now();
        }
    }

    fn is_locked(&self, name: &str) -> Result<bool, StoreError> {
        match File::open(self.lock_path(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            file => {
                let glance = FileLock { path: PathBuf::new(), file: file? };
                Ok(!granted(glance.file.try_lock_shared())?)
            }
        }
    }

    fn notify(&self) {
        self.notifier.notify();
    }

    fn wait_for_notification(&self, seen: u64, most: Duration) -> u64 {
        self.notifier.wait(seen, most)
    }

    fn compact(&self) -> Result<(), StoreError> {
        let _turn = self.writing.lock();
        self.with_connection(|connection| Ok(connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?))
    }

    fn location(&self) -> String {
        self.path().display().to_string()
    }
}

impl Lock for FileLock {
    fn retire(&self) {
        // An empty file that is left behind does no harm.
        let _ = fs::remove_file(&self.path);
    }
}

impl Drop for FileLock {
    /// Closing it is not enough: a child that another thread is starting has a copy of it for a moment.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

fn granted(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn connect(path: &Path) -> Result<Connection, StoreError> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(LOCK_WAIT)?;
    // The record of a write must survive a loss of power.
    connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")?;
    Ok(connection)
}

fn format(connection: &Connection) -> Result<u64, StoreError> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))?.unsigned_abs())
}

fn migrate(connection: &mut Connection, migrations: &[Migration]) -> Result<(), StoreError> {
    let mut transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // A store whose move was cut off has triggers that refuse every change. They are put back afterwards.
    let mut triggers = Vec::new();
    for mut row in transaction.query("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'", &[])? {
        transaction.execute_batch(&format!("DROP TRIGGER \"{}\"", row.take::<String>()?))?;
        triggers.push(row.take::<String>()?);
    }
    // Another process may have been first.
    for (done, migration) in migrations.iter().enumerate().skip(format(&transaction)? as usize) {
        transaction.execute_batch(&format!("{}\nPRAGMA user_version = {};", migration.sql, done + 1))?;
        migration.then.iter().try_for_each(|step| step(&mut transaction))?;
    }
    triggers.iter().try_for_each(|trigger| transaction.execute_batch(trigger))?;
    Ok(transaction.commit()?)
}

impl Transaction for rusqlite::Transaction<'_> {
    fn execute(&mut self, sql: &str, parameters: &[Cell<'_>]) -> Result<(), StoreError> {
        Ok(self.prepare_cached(&in_dialect(sql))?.execute(params_from_iter(parameters)).map(drop)?)
    }

    fn query(&mut self, sql: &str, parameters: &[Cell<'_>]) -> Result<Vec<Row>, StoreError> {
        let mut statement = self.prepare_cached(&in_dialect(sql))?;
        let columns = statement.column_count();
        let rows = statement.query_and_then(params_from_iter(parameters), |row| {
            (0..columns).map(|column| cell(row.get_ref(column)?)).collect::<Result<_, _>>().map(Row::new)
        })?;
        rows.collect()
    }
}

impl Transaction for Empty {
    fn execute(&mut self, _: &str, _: &[Cell<'_>]) -> Result<(), StoreError> {
        Ok(())
    }

    fn query(&mut self, _: &str, _: &[Cell<'_>]) -> Result<Vec<Row>, StoreError> {
        Ok(Vec::new())
    }
}

/// To SQLite, `$2` is only a name.
fn in_dialect(sql: &str) -> String {
    sql.replace('$', "?").replace(" FOR UPDATE SKIP LOCKED", "")
}

fn cell(value: ValueRef<'_>) -> Result<Cell<'static>, StoreError> {
    let unreadable = || StoreError::Damaged("a value cannot be read".into());
    Ok(match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(value) => Cell::Integer(value),
        ValueRef::Text(text) => String::from_utf8(text.into()).map_err(|_| unreadable())?.into(),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes.to_vec().into()),
        ValueRef::Real(_) => return Err(unreadable()),
    })
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => parameter.assign_null(),
            Self::Integer(value) => value.to_sql(parameter),
            Self::Text(text) => text.to_sql(parameter),
            Self::Bytes(bytes) => bytes.to_sql(parameter),
        }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        let detail = error.sqlite_error().map(|error| error.extended_code.get());
        match error.sqlite_error_code() {
            _ if matches!(detail, Some(SQLITE_CONSTRAINT_UNIQUE | SQLITE_CONSTRAINT_PRIMARYKEY)) => {
                Self::Duplicate(error.to_string())
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            Some(ErrorCode::SystemIoFailure) => Self::Unusable(format!("{error}; the disk may be full")),
            _ => Self::Unusable(error.to_string()),
        }
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        Self::Unusable(error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_runs_once_and_one_that_fails_changes_nothing() {
        let mut connection = Connection::open_in_memory().unwrap();
        let steps =
            ["CREATE TABLE t (a); INSERT INTO t VALUES (1);", "UPDATE t SET a = a + 1;", "UPDATE gone SET a = 0;"]
                .map(|sql| Migration { sql, then: &[] });
        let mut after = |count: usize| {
            let is_done = migrate(&mut connection, &steps[..count]).is_ok();
            (
                is_done,
                format(&connection).unwrap(),
                connection.query_row("SELECT a FROM t", [], |row| row.get(0)).unwrap(),
            )
        };
        assert_eq!([1, 3, 2, 2].map(&mut after), [(true, 1, 1), (false, 1, 1), (true, 2, 2), (true, 2, 2)]);
    }
}
