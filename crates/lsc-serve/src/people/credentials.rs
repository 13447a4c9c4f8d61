//! Sessions and API tokens. Each is 256 random bits, of which the store has only the SHA-256.

use jiff::{SignedDuration, Timestamp};
use logicscript::engine::store::tables::credentials::{self, ID_LENGTH, Kind, Token};
use lsc_vm::Data;
use sha2::{Digest, Sha256};

use super::{People, PeopleError, Person};

pub(crate) const SESSION_HOURS: i64 = 12;

impl People {
    /// Without `expires_at`, it lasts until it is revoked.
    pub fn new_token(
        &self,
        name: &str,
        label: &str,
        expires_at: Option<Timestamp>,
        by: &str,
    ) -> Result<Token, PeopleError> {
        let (secret, made_at) = (format!("lsc_{}", random_secret()?), Timestamp::now());
        let id: String = fingerprint(&secret).chars().take(ID_LENGTH).collect();
        let expiry = expires_at.map_or(Data::None, |time| Data::Text(format!("{time:.0}")));
        let detail = Data::record([("id", Data::from(&*id)), ("label", label.into()), ("expires_at", expiry)]);
        self.of_user(name, by, "Made a token for", detail, |sql| {
            credentials::add(sql, &fingerprint(&secret), name, Kind::Token, label, expires_at)
        })?;
        Ok(Token { id, label: label.into(), made_at, expires_at, secret: Some(secret) })
    }

    pub fn tokens(&self, name: &str) -> Result<Vec<Token>, PeopleError> {
        Ok(self.engine.read(|sql| credentials::tokens(sql, name))?)
    }

    pub fn revoke(&self, name: &str, id: &str, by: &str) -> Result<(), PeopleError> {
        let (subject, detail) = (format!("Revoked a token of the user {name}"), Data::record([("id", id.into())]));
        let found = self.audited(by, subject, detail, |sql| credentials::delete_token(sql, name, id))?;
        if found { Ok(()) } else { Err(PeopleError::NoToken { user: name.into(), id: id.into() }) }
    }

    pub(crate) fn expiry_of_token(&self, secret: &str) -> Result<Option<Timestamp>, PeopleError> {
        Ok(self.engine.read(|sql| credentials::expiry(sql, &fingerprint(secret), Kind::Token))?)
    }

    pub(crate) fn new_session(&self, name: &str) -> Result<String, PeopleError> {
        let (secret, expires_at) = (random_secret()?, Timestamp::now() + SignedDuration::from_hours(SESSION_HOURS));
        self.engine.write(|sql| {
            credentials::delete_expired_sessions(sql)?;
            credentials::add(sql, &fingerprint(&secret), name, Kind::Session, "", Some(expires_at))
        })?;
        Ok(secret)
    }

    pub(crate) fn end_session(&self, secret: &str) -> Result<(), PeopleError> {
        Ok(self.engine.write(|sql| credentials::delete(sql, &fingerprint(secret)))?)
    }

    pub(crate) fn holder(&self, secret: &str, kind: Kind) -> Result<Option<Person>, PeopleError> {
        Ok(self.engine.read(|sql| credentials::holder(sql, &fingerprint(secret), kind))?)
    }
}

pub(crate) fn random_secret() -> Result<String, PeopleError> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| PeopleError::Secret("the system gives no randomness".into()))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

pub(crate) fn fingerprint(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
