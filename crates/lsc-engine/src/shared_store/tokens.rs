//! OAuth tokens in a shared store, so that a refresh token that rotates is spent by one worker only.
//!
//! They are sealed with a key from the environment, so the database and its backups hold no usable secret.

use std::sync::Arc;
use std::time::{Duration, Instant};

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use lsc_connectors::{TokenFile, TokenStore};
use lsc_store::digest;
use lsc_store::tables::tokens;
use lsc_store::{Access, Lock, Store, StoreError};
use serde_json::Value;
use sha2::{Digest, Sha256};

const KEY_VARIABLE: &str = "LSC_TOKEN_KEY";
const SHORTEST_KEY: usize = 32;
/// Longer than another worker's refresh can take.
const LOCK_WAIT: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub(crate) struct SharedTokens(pub(crate) Arc<dyn Store>);

impl TokenStore for SharedTokens {
    fn update(&self, name: &str, change: &mut dyn FnMut(&mut Option<Value>)) -> Result<(), String> {
        let (key, row) = (key()?, digest([name]));
        let failed = |error: StoreError| format!("the run store {} {error}", self.0.location());
        let _lock = self.lock(&row).map_err(failed)?;
        let mut stored = self.0.with(Access::Read, |sql| tokens::find(sql, &row)).map_err(failed)?;
        let before = stored.clone().map(|sealed| unseal(&key, name, sealed)).transpose()?;
        let mut save = |entry: Option<&Value>| {
            let sealed = entry.map(|entry| seal(&key, name, entry)).transpose()?;
            let put =
                || self.0.with(Access::Write, |sql| tokens::replace(sql, &row, stored.as_deref(), sealed.as_deref()));
            // A second try is safe, and the token that this one replaces is already spent.
            if !put().or_else(|_| put()).map_err(failed)? {
                // This worker has lost the lock, as a frozen one does, and must not put back an older token.
                return Err("another worker has replaced the token meanwhile".to_owned());
            }
            stored = sealed;
            Ok(())
        };
        let before = before.map_or_else(|| adopt(name, &mut save), |entry| Ok(Some(entry)))?;
        let mut entry = before.clone();
        change(&mut entry);
        if entry == before { Ok(()) } else { save(entry.as_ref()) }
    }
}

impl SharedTokens {
    fn lock(&self, row: &str) -> Result<Box<dyn Lock>, StoreError> {
        let began = Instant::now();
        loop {
            match self.0.lock(row)? {
                Some(lock) => return Ok(lock),
                None if began.elapsed() > LOCK_WAIT => {
                    return Err(StoreError::Unusable("another worker does not let go of the token".into()));
                }
                None => std::thread::sleep(Duration::from_millis(20)),
            }
        }
    }
}

/// Moves a sign-in from before the store was shared out of this machine's file.
fn adopt(name: &str, save: &mut dyn FnMut(Option<&Value>) -> Result<(), String>) -> Result<Option<Value>, String> {
    let (file, mut adopted) = (TokenFile::default(), Ok(None));
    if file.exists() {
        file.update(name, &mut |entry| {
            if entry.is_some() {
                adopted = save(entry.as_ref()).map(|()| entry.take());
            }
        })?;
    }
    adopted
}

fn key() -> Result<RandomizedNonceKey, String> {
    let text = std::env::var(KEY_VARIABLE).ok().filter(|text| text.len() >= SHORTEST_KEY);
    let key = text.and_then(|text| RandomizedNonceKey::new(&AES_256_GCM, &Sha256::digest(text)).ok());
    key.ok_or_else(|| {
        format!(
            "tokens in a shared store are sealed: set {KEY_VARIABLE} to the same {SHORTEST_KEY} or more random \
             characters on every machine"
        )
    })
}

/// The nonce, and then the entry, which opens only under its own name.
fn seal(key: &RandomizedNonceKey, name: &str, entry: &Value) -> Result<Vec<u8>, String> {
    let mut bytes = entry.to_string().into_bytes();
    let nonce = key.seal_in_place_append_tag(Aad::from(name), &mut bytes).map_err(|_| "a token cannot be sealed")?;
    Ok([&nonce.as_ref()[..], &bytes].concat())
}

fn unseal(key: &RandomizedNonceKey, name: &str, mut sealed: Vec<u8>) -> Result<Value, String> {
    let opened = sealed.split_first_chunk_mut::<NONCE_LEN>().and_then(|(nonce, bytes)| {
        serde_json::from_slice(key.open_in_place(Nonce::from(&*nonce), Aad::from(name), bytes).ok()?).ok()
    });
    opened.ok_or_else(|| format!("the stored token was sealed with another {KEY_VARIABLE} than this machine's"))
}
