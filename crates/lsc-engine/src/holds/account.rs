//! A run asks before it goes on with a connector that may now lead to another account.

use lsc_connectors::Account;
use lsc_store::digest;

use super::{Hold, Question};
use crate::error::EngineError;
use crate::journal::hold::Fingerprint;
use crate::journal::writer::JournalWriter;

/// Enough to notice another key. A longer digest would also confirm a guess at a password.
const CREDENTIAL_DIGITS: usize = 6;

impl Fingerprint {
    pub(crate) fn of(account: &Account, salt: u64) -> Self {
        let salted = |keys: &String| digest([&*salt.to_string(), keys])[..CREDENTIAL_DIGITS].to_owned();
        Self {
            destination: digest([&*account.destination]),
            id: account.id.clone(),
            credentials: account.credentials.as_ref().map(salted),
            sign_in: account.sign_in.clone(),
        }
    }
}

/// Fails if the connector certainly leads to another account.
pub(crate) fn check(
    writer: &JournalWriter,
    connector: &str,
    now: &Fingerprint,
) -> Result<Option<Question>, EngineError> {
    let confirmed = writer.state.released.iter().rev().find_map(|(hold, _)| match hold {
        Hold::Account { connector: name, now } if name == connector => Some(now),
        _ => None,
    });
    let Some(then) = confirmed.or(writer.origin.accounts.get(connector)) else { return Ok(None) };
    let differs = |then: &Option<String>, now: &Option<String>| then.is_some() && then != now;
    let change = if now.id.is_some() && differs(&then.id, &now.id) {
        return Err(EngineError::Redirected { run: writer.id().clone(), connector: connector.into() });
    } else if then.destination != now.destination {
        format!("the settings of {connector} have changed")
    } else if differs(&then.sign_in, &now.sign_in) {
        format!("there has been a new sign-in to {connector}")
    } else if differs(&then.credentials, &now.credentials) {
        format!("{connector} has been given another key")
    } else {
        return Ok(None);
    };
    let prompt = format!(
        "Since this run started, {change}, so it may now lead to another account. \
         Is it the same account? If it is not, the run is cancelled."
    );
    Ok(Some(Question::yes_or_no(Hold::Account { connector: connector.into(), now: now.clone() }, prompt, true)))
}
