//! Which folder has a config's SQLite store. Two configs never share one.
//!
//! The first config to use a folder owns the store in it. Any other has a subfolder with its own name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsc_project::Config;
use lsc_store::spool::Spool;
use lsc_store::tables::audit::store_chain;
use lsc_store::tables::parts::{self, Part};
use lsc_store::tables::runs;
use lsc_store::{Access, RunId, SqliteStore, Store, StoreError, marks};
use serde::Deserialize;

/// The folder that `LSC_STATE` names, or else `.lsc` beside the config or in the working folder.
pub(crate) fn usual(config: &Config) -> PathBuf {
    let named = std::env::var_os("LSC_STATE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let elsewhere = config.folder().filter(|folder| std::env::current_dir().ok().as_deref() != Some(folder));
    named.unwrap_or_else(|| elsewhere.unwrap_or(Path::new("")).join(".lsc"))
}

/// A config is known by its file name, so that a project can be moved.
pub(crate) fn name_of(config: &Path) -> String {
    config.file_name().unwrap_or_default().to_string_lossy().into()
}

pub(crate) fn for_config(folder: &Path, config: Option<&Path>) -> Result<PathBuf, StoreError> {
    let Some(config) = config else { return Ok(folder.into()) };
    let name = name_of(config);
    let owner = match marks::owner(folder) {
        Some(owner) => owner,
        None => choose_owner(folder, config)?,
    };
    let own = folder.join(&name);
    if owner == name {
        Ok(folder.into())
    } else if own.is_dir() || config.with_file_name(&owner).exists() {
        Ok(own)
    } else {
        Err(StoreError::Unusable(format!(
            "it serves the config {owner}, which is gone. If {name} is its new name, write that in {}. If not, make \
             the folder {} for a new store",
            marks::owner_path(folder).display(),
            own.display()
        )))
    }
}

/// A store of format 1 has no owner, and may have served several configs. Then each gets a copy with its own runs.
fn choose_owner(folder: &Path, config: &Path) -> Result<String, StoreError> {
    let (store, name) = (SqliteStore::in_folder(folder), name_of(config));
    if !store.exists() {
        return Ok(name);
    }
    let _lock = loop {
        match store.lock("owner")? {
            Some(lock) => break lock,
            None => std::thread::sleep(std::time::Duration::from_millis(20)),
        }
    };
    if let Some(owner) = marks::owner(folder) {
        return Ok(owner);
    }
    Spool { folder: folder.into(), config: None }.empty_into(&store)?;
    let mut users = runs_by_config(&store)?;
    users.retain(|user, _| config.with_file_name(user).exists());
    let owner = users.keys().next().filter(|_| !users.contains_key(&name)).unwrap_or(&name).clone();
    let keep_only = |store: &(dyn Store + 'static), user: &String| {
        let others = users.iter().filter(|(other, _)| *other != user).flat_map(|(_, runs)| runs);
        store.with(Access::Write, |sql| others.clone().try_for_each(|run| runs::delete(sql, run)))
    };
    if users.len() > 1 {
        // The head of a run's audit goes with the run's row.
        (&store as &dyn Store).with(Access::Write, store_chain::link_all)?;
        for user in users.keys().filter(|user| **user != owner) {
            keep_only(&store.copy_to(&folder.join(user))?, user)?;
        }
        keep_only(&store, &owner)?;
    }
    marks::take_ownership(folder, &owner).map(|()| owner)
}

fn runs_by_config(store: &(dyn Store + 'static)) -> Result<BTreeMap<String, Vec<RunId>>, StoreError> {
    #[derive(Deserialize)]
    struct Origin {
        config: Option<PathBuf>,
    }
    store.with(Access::Read, |sql| {
        let mut users: BTreeMap<String, Vec<RunId>> = BTreeMap::new();
        for run in runs::ids(sql)? {
            // A run whose origin is damaged stays in every copy.
            if let Ok(Origin { config: Some(config) }) = parts::get_json(sql, &run, Part::Origin) {
                users.entry(name_of(&config)).or_default().push(run);
            }
        }
        Ok(users)
    })
}
