//! The store as one SQLite file, private to its user. It is opened when it is first needed.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Transaction, TransactionBehavior, params};

use super::{Change, Pause, RunId, RunRecord, Store, StoreError, StoredRun};
use crate::report::Status;

const FILE_NAME: &str = "runs.sqlite";
const VERSION: u32 = 1;
const LOCK_WAIT: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct SqliteStore {
    folder: PathBuf,
    connection: Option<Connection>,
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("{0}")]
    Damaged(&'static str),
    #[error("format {0}")]
    Newer(u32),
    #[error("overtaken")]
    Overtaken,
}

impl SqliteStore {
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), connection: None }
    }

    /// Runs `work` in one transaction, on a store that has its tables.
    fn transact<T>(
        &mut self,
        id: &RunId,
        behaviour: TransactionBehavior,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, Trouble>,
    ) -> Result<T, StoreError> {
        let attempt = || {
            let connection = match &mut self.connection {
                Some(connection) => connection,
                closed => closed.insert(open(&self.folder)?),
            };
            let transaction = connection.transaction_with_behavior(behaviour)?;
            match transaction.pragma_query_value(None, "user_version", |row| row.get(0))? {
                VERSION => {}
                0 => transaction
                    .execute_batch(&format!("{}PRAGMA user_version = {VERSION};", include_str!("schema.sql")))?,
                newer => return Err(Trouble::Newer(newer)),
            }
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        attempt().map_err(|trouble| {
            let (store, cause) = (self.location(), trouble.to_string());
            let is_corrupt = |error: &rusqlite::Error| {
                matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
            };
            match trouble {
                Trouble::Overtaken => StoreError::Overtaken(id.clone()),
                Trouble::Newer(found) => StoreError::Newer { store, found },
                Trouble::Json(_) | Trouble::Damaged(_) => StoreError::Damaged { store, cause },
                Trouble::Sqlite(error) if is_corrupt(&error) => StoreError::Damaged { store, cause },
                Trouble::Sqlite(_) | Trouble::Io(_) => StoreError::Unusable { store, cause },
            }
        })
    }
}

impl Store for SqliteStore {
    fn save(&mut self, run: &RunRecord, stored: Option<usize>, change: Change<'_>) -> Result<(), StoreError> {
        self.transact(&run.id, TransactionBehavior::Immediate, |transaction| save(transaction, run, stored, change))
    }

    fn load(&mut self, id: &RunId) -> Result<Option<StoredRun>, StoreError> {
        if !self.folder.join(FILE_NAME).exists() {
            return Ok(None);
        }
        self.transact(id, TransactionBehavior::Deferred, |transaction| load(transaction, id))
    }

    fn location(&self) -> String {
        self.folder.join(FILE_NAME).display().to_string()
    }
}

fn open(folder: &Path) -> Result<Connection, Trouble> {
    let (mut folders, mut file) = (fs::DirBuilder::new(), fs::File::options());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folders.mode(0o700);
        file.mode(0o600);
    }
    if !folder.exists() {
        folders.recursive(true).create(folder)?;
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    // Only a file that is new is opened here: closing one that is in use would drop this process's locks on it.
    let path = folder.join(FILE_NAME);
    match file.write(true).create_new(true).open(&path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error.into()),
        _ => {}
    }
    let connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_WAIT)?;
    // The record of a write must survive a loss of power.
    connection.execute_batch("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL;")?;
    Ok(connection)
}

fn save(
    transaction: &Transaction<'_>,
    run: &RunRecord,
    stored: Option<usize>,
    change: Change<'_>,
) -> Result<(), Trouble> {
    let (id, now, before) = (&run.id.0, Timestamp::now().as_millisecond(), stored.unwrap_or(0) as i64);
    let (status, added, expires_at) = match change {
        Change::Entries(entries) => ("running", entries.len() as i64, None),
        Change::Paused(pause) => ("waiting", 0, Some(pause.expires_at.as_millisecond())),
        Change::Ended(ending) => (if ending.status() == Status::Done { "done" } else { "failed" }, 0, None),
    };
    let mut put_part = transaction.prepare("INSERT OR REPLACE INTO parts VALUES (?, ?, ?)")?;
    if stored.is_none() {
        let row = params![id, run.script, run.app, run.dry_run, status, added, now, now, expires_at];
        transaction.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?;
        put_part.execute(params![id, "source", run.source.as_bytes()])?;
    } else {
        let update =
            "UPDATE runs SET status = ?, entries = ?, updated_at = ?, expires_at = ? WHERE id = ? AND entries = ?";
        if transaction.execute(update, params![status, before + added, now, expires_at, id, before])? == 0 {
            return Err(Trouble::Overtaken);
        }
    }
    match change {
        Change::Entries(entries) => {
            let mut append = transaction.prepare("INSERT INTO journal VALUES (?, ?, ?, ?)")?;
            for (position, entry) in (before..).zip(entries) {
                append.execute(params![id, position, now, serde_json::to_string(entry)?])?;
            }
        }
        Change::Paused(pause) => {
            put_part.execute(params![id, "snapshot", pause.snapshot])?;
            put_part.execute(params![id, "surroundings", pause.surroundings.as_bytes()])?;
        }
        Change::Ended(ending) => {
            if stored.is_some() {
                transaction
                    .execute("DELETE FROM parts WHERE run = ? AND name IN ('snapshot', 'surroundings')", [id])?;
            }
            put_part.execute(params![id, "ending", serde_json::to_vec(ending)?])?;
        }
    }
    Ok(())
}

fn load(transaction: &Transaction<'_>, id: &RunId) -> Result<Option<StoredRun>, Trouble> {
    let select = "SELECT script, app, dry_run, status, entries, expires_at FROM runs WHERE id = ?";
    let row = transaction.query_row(select, [&id.0], |row| row.try_into()).optional()?;
    let Some((script, app, dry_run, status, entries, expires_at)): Option<(_, _, _, String, i64, Option<i64>)> = row
    else {
        return Ok(None);
    };
    let part = |name: &str| -> Result<Vec<u8>, Trouble> {
        let body =
            transaction.query_row("SELECT body FROM parts WHERE run = ? AND name = ?", [&id.0, name], |row| row.get(0));
        body.optional()?.ok_or(Trouble::Damaged("a part of the run is missing"))
    };
    let text = |name| String::from_utf8(part(name)?).map_err(|_| Trouble::Damaged("a part of the run is not text"));

    let mut select = transaction.prepare("SELECT entry FROM journal WHERE run = ? ORDER BY position")?;
    let journal = select.query_and_then([&id.0], |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?;
    let journal = journal.collect::<Result<Vec<_>, Trouble>>()?;
    if journal.len() as i64 != entries {
        return Err(Trouble::Damaged("the run's journal is not whole"));
    }
    let (status, pause) = match (status.as_str(), expires_at.map(Timestamp::from_millisecond)) {
        ("running", _) => (None, None),
        ("done", _) => (Some(Status::Done), None),
        ("failed", _) => (Some(Status::Failed), None),
        ("waiting", Some(Ok(expires_at))) => (
            Some(Status::Waiting),
            Some(Pause { snapshot: part("snapshot")?, surroundings: text("surroundings")?, expires_at }),
        ),
        _ => return Err(Trouble::Damaged("the run's status cannot be read")),
    };
    let record = RunRecord { id: id.clone(), script, source: text("source")?, app, dry_run };
    Ok(Some(StoredRun { record, status, journal, pause }))
}
