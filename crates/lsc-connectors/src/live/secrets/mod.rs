//! Keeps secrets out of every text that leaves the host.
//!
//! A secret is a credential, or a `${NAME}` that an MCP server is given and its `public` does not list. A reply that
//! holds one is withheld whole, and a message shows `[secret]` in its place. Data is never edited.

mod matcher;
mod variables;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lsc_vm::{CallError, Data};
use parking_lot::{Mutex, MutexGuard};
use percent_encoding::percent_decode_str;
use url::Url;

pub(crate) use self::matcher::Matcher;
pub(crate) use self::variables::expand_with;
pub use self::variables::{Unset, expand, expand_address};
use crate::arguments::visit_fields;

pub(crate) const REDACTED: &str = "[secret]";
/// A shorter value turns up in data by chance.
pub(crate) const MIN_LENGTH_IN_DATA: usize = 8;
const MIN_LENGTH_IN_MESSAGES: usize = 4;
/// A shorter part of a secret may be a word, such as the name of a database.
const MIN_KEY: usize = 20;
/// How the name of a password or a key ends, in a connection string or in JSON.
const KEY_NAMES: [&str; 12] =
    ["auth", "credential", "key", "pass", "passphrase", "passwd", "password", "pw", "pwd", "secret", "sig", "token"];
const CREDENTIAL: &str = "a credential, such as a token or a password";

/// Clones share one list.
#[derive(Clone, Default, derive_more::Debug)]
#[debug("{REDACTED}")]
pub(crate) struct Secrets(Arc<Mutex<Matchers>>);

#[derive(Default)]
struct Matchers {
    /// Labelled with a description of each secret.
    in_data: Matcher,
    /// Labelled with the text that replaces each secret.
    in_messages: Matcher,
}

impl Secrets {
    /// Expands a setting that is a credential, such as a token.
    pub(crate) fn expand(&self, setting: &str) -> Result<String, Unset> {
        expand(setting).inspect(|secret| self.register(secret))
    }

    /// Expands a setting that an MCP server is given: a variable, a header, an argument or its address.
    pub(crate) fn expand_for_server(
        &self,
        setting: &str,
        connector: &str,
        is_public: impl Fn(&str) -> bool,
    ) -> Result<String, Unset> {
        let expanded = expand_with(setting, |name, value| {
            if !is_public(name) {
                let label = format!(
                    "the secret ${{{name}}}. If that is no secret, add public = [\"{name}\"] to the connector \
                     {connector} in lsc.toml"
                );
                self.add(value, &label);
                parts(value).iter().for_each(|part| self.add(part, &label));
            }
        })?;
        password_in(&expanded).iter().for_each(|password| self.register(password));
        Ok(expanded)
    }

    /// Registers a credential, which may be the whole value of an `Authorization` header.
    pub(crate) fn register(&self, secret: &str) {
        self.add(secret, CREDENTIAL);
        credentials_in(secret).iter().for_each(|part| self.add(part, CREDENTIAL));
    }

    /// For a literal value in the config. It may be a key that should have been a `${NAME}`, so messages show the name
    /// of its setting instead.
    pub(crate) fn abbreviate(&self, value: &str, setting: &str) {
        if value.len() >= MIN_LENGTH_IN_DATA && !value.contains("${") {
            self.matchers().in_messages.add(value, &format!("[{setting}]"));
        }
    }

    /// Replaces each secret in a message.
    pub(crate) fn redact(&self, text: String) -> String {
        self.matchers().in_messages.replace(&text)
    }

    pub(crate) fn redact_error(&self, error: CallError) -> CallError {
        match error {
            CallError::Refused(cause) => CallError::Refused(self.redact(cause)),
            CallError::Failed(cause) => CallError::Failed(self.redact(cause)),
            CallError::Interrupted(cause) => CallError::Interrupted(self.redact(cause)),
            CallError::Unavailable(cause) => CallError::Unavailable(self.redact(cause)),
        }
    }

    /// Why a reply must be withheld, if it must.
    pub(crate) fn found_in(&self, reply: &str) -> Option<String> {
        // A short secret is looked for in quotes.
        let quoted = (reply.trim().len() < MIN_LENGTH_IN_DATA).then(|| format!("\"{}\"", reply.trim()));
        self.matchers()
            .in_data
            .first_label(quoted.as_deref().unwrap_or(reply))
            .map(|secret| format!("its reply was withheld, since it holds {secret}"))
    }

    fn add(&self, secret: &str, label: &str) {
        // A value that was read from a file often ends in a line break, which a server strips.
        let (secret, mut matchers) = (secret.trim(), self.matchers());
        if secret.len() >= MIN_LENGTH_IN_DATA {
            matchers.in_data.add_with_base64(secret, label);
        } else if secret.len() >= MIN_LENGTH_IN_MESSAGES && !is_word_or_number(secret) {
            for whole_value in [format!("\"{secret}\""), format!("| {secret} |"), format!("|{secret}|")] {
                matchers.in_data.add(&whole_value, label);
            }
        }
        if secret.len() >= MIN_LENGTH_IN_MESSAGES {
            matchers.in_messages.add_with_base64(secret, REDACTED);
        }
    }

    fn matchers(&self) -> MutexGuard<'_, Matchers> {
        self.0.lock()
    }
}

fn is_word_or_number(text: &str) -> bool {
    text.chars().all(char::is_alphabetic) || text.chars().all(|character| character.is_ascii_digit())
}

/// The parts of a header, an address or a connection string that a server may quote on their own.
fn parts(secret: &str) -> Vec<String> {
    let mut parts = Vec::new();
    if let Ok(json) = Data::from_json(secret) {
        visit_fields(&json, "", &mut |_, name, value| {
            parts.extend(value.as_text().filter(|value| is_key(name, value)).map(String::from));
        });
        return parts;
    }
    let separators: &[char] = if secret.contains(';') { &[';'] } else { &['&', '?', ' '] };
    for (name, value) in secret.split(separators).filter_map(|pair| pair.split_once('=')) {
        let value = percent_decode_str(value.trim_matches([' ', '"', '\'', '{', '}'])).decode_utf8_lossy();
        parts.extend(is_key(name, &value).then(|| value.into_owned()));
    }
    let address = Url::parse(secret).ok().filter(Url::has_host);
    let path = address.iter().flat_map(|address| address.path().split('/'));
    parts.extend(path.filter(|part| part.len() >= MIN_KEY).map(String::from));
    parts.extend(credentials_in(secret));
    parts
}

/// Whether a named part of a secret is a key or a password, and not a setting such as a host or a database.
fn is_key(name: &str, value: &str) -> bool {
    let name = name.trim().to_lowercase();
    let is_generated =
        value.len() >= MIN_KEY && value.contains(|character: char| character.is_ascii_digit()) && !value.contains('.');
    let is_long = value.len() >= 2 * MIN_KEY && !value.contains("://") && !value.contains('@');
    is_generated || is_long || KEY_NAMES.iter().any(|ending| name.ends_with(ending))
}

/// The password of `user:password`, with and without an `@host` after it. What follows a host is its port.
fn passwords_in_login(login: &str) -> Vec<String> {
    let is_login = |(user, password): &(&str, &str)| {
        !user.contains([' ', '=', '/']) && !password.starts_with(['/', '\\']) && password.parse::<u16>().is_err()
    };
    let Some((_, password)) = login.trim().split_once(':').filter(is_login) else { return Vec::new() };
    let before_host = password.rsplit_once('@').map(|(password, _)| password);
    [password].into_iter().chain(before_host.filter(|part| !is_word_or_number(part))).map(String::from).collect()
}

/// The password of a login, the token of `Bearer …`, and of `Basic …` also the password, or the user if a key stands there alone.
fn credentials_in(header: &str) -> Vec<String> {
    let is_scheme = |scheme: &str| ["basic", "bearer", "token"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
    let Some((_, token)) = header.trim().split_once(' ').filter(|(scheme, _)| is_scheme(scheme)) else {
        return passwords_in_login(header);
    };
    let login = BASE64_STANDARD.decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let login = login.as_deref().and_then(|login| login.split_once(':'));
    let key = login.map(|(user, password)| if password.len() < MIN_LENGTH_IN_MESSAGES { user } else { password });
    [token].into_iter().chain(key).map(String::from).collect()
}

fn password_in(address: &str) -> Option<String> {
    Some(percent_decode_str(Url::parse(address).ok()?.password()?).decode_utf8_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(secret: &str) -> Secrets {
        let secrets = Secrets::default();
        secrets.register(secret);
        secrets
    }

    #[test]
    fn a_secret_is_hidden_however_it_is_escaped() {
        let secret = "pä\"ss/w+rd \\1";
        let (secrets, quoted) = (knowing(secret), |text: &str| serde_json::to_string(text).unwrap());
        assert_eq!(secrets.redact(quoted(secret)), quoted(REDACTED));
        assert_eq!(secrets.redact(quoted(&quoted(secret))), quoted(&quoted(REDACTED)));
        assert_eq!(secrets.redact(r#"p\u00E4\u0022ss\/w\u002Brd \\1"#.into()), REDACTED);
        assert_eq!(secrets.redact("p%C3%A4%22ss%2fw%2Brd+%5C1".into()), REDACTED);
    }

    #[test]
    fn a_secret_is_found_at_any_place_in_base64() {
        let secrets = knowing("plain>words?");
        for (before, after) in [("", ""), ("", ":"), ("a:", ""), ("ab:", "c"), ("abc:", "de")] {
            let encoded = BASE64_STANDARD.encode(format!("{before}plain>words?{after}"));
            assert!(secrets.found_in(&encoded).is_some(), "{encoded}");
            assert!(secrets.found_in(&encoded.replace('+', "-").replace('/', "_")).is_some(), "{encoded}");
        }
        assert_eq!(secrets.found_in(&BASE64_STANDARD.encode("plain>wards?")), None);
    }

    #[test]
    fn the_parts_of_a_secret_are_secret() {
        for (secret, expected) in [
            ("Bearer plain-words", &["plain-words"][..]),
            ("Basic b3BzOnBsYWluLXdvcmRz", &["b3BzOnBsYWluLXdvcmRz", "plain-words"]),
            ("Basic cGxhaW4td29yZHM6WA==", &["cGxhaW4td29yZHM6WA==", "plain-words"]),
            ("Server=db;User Id=ops;Password=plain-words", &["plain-words"]),
            ("https://tools.example/accounting/mcp?site=eu&key=plain-words", &["plain-words"]),
            ("https://tools.example/s/Zk3pQ9rT7vW2xY5bN8mC4dF6/mcp", &["Zk3pQ9rT7vW2xY5bN8mC4dF6"]),
            ("correct horse battery", &[]),
            ("ops:plain-words", &["plain-words"]),
            ("db.example:5432", &[]),
            ("Server=books.db.example;Database=accounting;Pwd='plain words'", &["plain words"]),
            ("postgres://db.example/books?sslmode=disabled&application_name=reporting", &[]),
            (r#"{"type": "service_account", "login": {"private_key": "plain-words"}}"#, &["plain-words"]),
            (
                r#"{"site": "https://eu1.tools.example", "a": "Zk3pQ9rT7vW2xY5bN8mC4dF6"}"#,
                &["Zk3pQ9rT7vW2xY5bN8mC4dF6"],
            ),
        ] {
            assert_eq!(parts(secret), expected);
        }
    }

    #[test]
    fn no_part_of_the_longer_of_two_secrets_is_left() {
        let secrets = knowing("plain-words");
        assert_eq!(secrets.redact("plain-words-and-more".into()), "[secret]-and-more");
        secrets.register("plain-words-and-more");
        assert_eq!(secrets.redact("plain-words-and-more".into()), REDACTED);
    }

    #[test]
    fn a_secret_is_found_in_html_and_markdown() {
        let secrets = knowing("a&b<c|d'e_9");
        for spelling in ["a&amp;b&lt;c|d&#39;e_9", r"a\u0026amp;b&#x3C;c|d&apos;e_9", r"a&b<c\|d'e\_9"] {
            assert_eq!(
                (secrets.redact(spelling.into()), secrets.found_in(spelling).is_some()),
                (REDACTED.into(), true)
            );
        }
    }

    #[test]
    fn a_short_secret_is_found_as_a_whole_value() {
        let secrets = knowing("pl4in");
        let replies = [r#"{"a":"pl4in"}"#, "pl4in\n", "| a | pl4in |", r#"{"a":"expl4ined"}"#];
        assert_eq!(replies.map(|reply| secrets.found_in(reply).is_some()), [true, true, true, false]);
    }

    #[test]
    fn a_short_word_or_number_is_hidden_only_in_messages() {
        let secrets = knowing("4711");
        assert_eq!((secrets.redact("PIN 4711".into()), secrets.found_in("4711")), ("PIN [secret]".into(), None));
    }
}
