//! Which system and account a server's settings reach. A waiting run asks before it goes on if that changes.
//!
//! It is a digest of the settings, less the values that look like keys. Runs and the record of sent writes store the
//! digest, so this is a stored format. What is kept secret is decided in `secrets`, not here.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lsc_vm::wording::spaced;
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};
use url::Url;

use crate::live::secrets::{MIN_LENGTH_IN_DATA, Matcher, REDACTED, expand, expand_with};
use crate::settings::ConnectorConfig;

/// A name with one of these words is that of a secret.
const SECRET_WORDS: &str = "auth authorization bearer cookie credential jwt key pass pat pwd session sig signature";
/// These count at the end of a word too, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str = "apikey passphrase passwd password secret token";
/// A name that ends in one of these is that of an ordinary value, as `TOKEN_FILE` is.
const ORDINARY_WORDS: &str = "dir directory domain endpoint file folder home host id method mode name path port scope \
    subdomain type uri url username version";
/// A name that ends in one of these is ordinary too, unless the word only says whose secret it is, as in
/// `API_KEY_COMPANY_1`.
const OWNER_WORDS: &str = "account company companies customer env environment org organization project realm region site tenant user workspace";
const MAX_PLAIN_WORD: usize = 12;

type Found<'a> = &'a mut dyn FnMut(&str);

/// `name` and `settings` are the server's own account of itself, with every variable expanded.
pub(super) fn destination(config: &ConnectorConfig, name: &str, settings: &str) -> String {
    let mut keys = Matcher::default();
    let mut found = |key: &str| {
        if key.trim().len() >= MIN_LENGTH_IN_DATA {
            keys.add(key.trim(), REDACTED);
        }
    };
    for (name, written) in named_settings(config).filter(|(_, written)| !is_plain_word(written)) {
        let expanded = expand_with(written, |variable, value| {
            setting(variable, value, &mut found);
            if is_secret_name(variable).is_none() && is_secret_name(name) == Some(true) {
                found(value);
            }
        });
        expanded.iter().for_each(|value| setting(name, value, &mut found));
    }
    config.client_secret.iter().flat_map(|secret| expand(secret)).for_each(|secret| found(&secret));
    // The names of the variables tell two accounts apart, and outlast a change of their keys.
    let written = serde_json::json!([config.command, config.env, config.headers, config.token]);
    let digest = format!("{:x}", Sha256::digest(keys.replace(&format!("{settings}\n{written}"))));
    format!("{} (settings {})", keys.replace(name), &digest[..8])
}

fn named_settings(config: &ConnectorConfig) -> impl Iterator<Item = (&str, &str)> {
    // An argument is named by the option before it.
    let words = config.command.iter().map(String::as_str);
    let arguments = [""].into_iter().chain(words.clone()).zip(words).map(|(before, word)| {
        let is_named = before.starts_with('-') && !before.contains('=') && !word.starts_with('-');
        (if is_named { before } else { "" }, word)
    });
    let tables = config.env.iter().chain(&config.headers).map(|(name, value)| (name.as_str(), value.as_str()));
    let others = [("url", &config.url), ("token", &config.token)];
    arguments.chain(tables).chain(others.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?))))
}

fn setting(name: &str, value: &str, found: Found<'_>) {
    if let Some(url) = address(value) {
        return in_address(&url, found);
    }
    single(name, value, found);
    // As in `--key=…`, a header given as an argument, a cookie or a connection string.
    for (inner, value) in value.split(';').filter_map(|part| part.split_once(['=', ':'])) {
        let name = if is_secret_name(name) == Some(true) { name } else { inner };
        match address(value) {
            Some(url) => in_address(&url, found),
            None => single(name, value.trim(), found),
        }
    }
}

fn single(name: &str, value: &str, found: Found<'_>) {
    let scheme = value.split_once(' ').filter(|(scheme, _)| has_word("basic bearer token", &scheme.to_lowercase()));
    if let Some((_, credential)) = scheme.filter(|_| is_secret_name(name) == Some(true)) {
        found(credential);
        let basic = BASE64_STANDARD.decode(credential).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        if let Some((user, password)) = basic.as_deref().and_then(|pair| pair.split_once(':')) {
            single("", user, found);
            found(password);
        }
    } else if is_secret_name(name).unwrap_or_else(|| looks_generated(value)) {
        found(value);
    }
}

fn in_address(url: &Url, found: Found<'_>) {
    let decoded = |part| percent_decode_str(part).decode_utf8_lossy();
    single("", &decoded(url.username()), found);
    found(&decoded(url.password().unwrap_or_default()));
    // A part of a path is named by the one before it, but `/auth/callback` holds no secret.
    let parts = url.path().split('/');
    for (name, part) in parts.clone().zip(parts.skip(1)) {
        single(if is_secret_name(name) == Some(false) { name } else { "" }, &decoded(part), found);
    }
    url.query_pairs().for_each(|(name, value)| single(&name, &value, found));
}

fn address(value: &str) -> Option<Url> {
    Url::parse(value).ok().filter(Url::has_host)
}

/// `None` if the name says nothing either way.
fn is_secret_name(name: &str) -> Option<bool> {
    let spaced = spaced(name).to_ascii_lowercase().replace(|character: char| !character.is_alphabetic(), " ");
    are_secret_words(&spaced.split_whitespace().collect::<Vec<_>>())
}

fn are_secret_words(words: &[&str]) -> Option<bool> {
    let is_secret = |word: &str| {
        has_word(SECRET_WORDS, word) || SECRET_ENDINGS.split(' ').any(|end| word.trim_end_matches('s').ends_with(end))
    };
    match words {
        [.., "session", "id"] => Some(true),
        [.., last] if has_word(ORDINARY_WORDS, last) => Some(false),
        // `AUTH_USER` is more often a user name than a credential.
        ["auth" | "session", last] | [.., "basic", "auth", last] if has_word(OWNER_WORDS, last) => None,
        [rest @ .., last] if has_word(OWNER_WORDS, last) => are_secret_words(rest).or(Some(false)),
        _ => words.iter().copied().any(is_secret).then_some(true),
    }
}

/// Whether a setting, as the config has it, is one short word, as in `SORT_KEY = "customer"` or `--auth=disabled`.
fn is_plain_word(setting: &str) -> bool {
    let option = setting.split_once('=').filter(|(option, _)| option.starts_with('-'));
    let value = option.map_or(setting, |(_, value)| value);
    !setting.contains("${") && value.len() <= MAX_PLAIN_WORD && value.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn has_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word || Some(known) == word.strip_suffix('s'))
}

/// Keys are long, with a run of letters and digits that is longer than any in a UUID.
fn looks_generated(value: &str) -> bool {
    let is_mixed = |run: &str| {
        run.len() > 12 && run.contains(|c: char| c.is_ascii_digit()) && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    value.len() >= 20
        && !is_path(value)
        && !value.contains(char::is_whitespace)
        && value.split(|character: char| !character.is_ascii_alphanumeric()).any(is_mixed)
}

fn is_path(value: &str) -> bool {
    value.starts_with(['/', '.', '~']) || value.contains('\\')
}
