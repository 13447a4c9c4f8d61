//! The digests by which the tables know things.

use sha2::{Digest, Sha256};

/// SHA-256 in hexadecimal. Each part is prefixed with its length, so `["ab", "c"]` and `["a", "bc"]` differ.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let hash = parts
        .into_iter()
        .fold(Sha256::new(), |hash, part| hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part));
    format!("{:x}", hash.finalize())
}
