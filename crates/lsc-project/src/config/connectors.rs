//! `[connectors.NAME]`. A key that belongs to another kind of connector is an error, since it would have no effect.

use std::collections::BTreeMap;

use lsc_connectors::ConnectorConfig;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::values::SpannedError;

pub(super) fn check_keys(connectors: &BTreeMap<String, ConnectorConfig>, text: &str) -> Result<(), SpannedError> {
    #[derive(Deserialize)]
    struct Keys {
        connectors: BTreeMap<String, BTreeMap<Spanned<String>, Spanned<IgnoredAny>>>,
    }
    if connectors.is_empty() {
        return Ok(());
    }
    let written: Keys = toml::from_str(text).map_err(|error| (0..0, error.message().to_owned()))?;
    for ((name, config), keys) in connectors.iter().zip(written.connectors.values()) {
        for (key, value) in keys {
            config.check_key(name, key.as_ref()).map_err(|problem| (key.span(), problem))?;
            if config.is_invalid(key.as_ref()) {
                return Err((value.span(), "this must be a string".into()));
            }
        }
        config.configured_tools().map_err(|error| {
            let place =
                [error.key, "type"].into_iter().find_map(|wanted| keys.keys().find(|key| key.as_ref() == wanted));
            (place.map_or(0..0, Spanned::span), format!("{name} cannot be used: {error}"))
        })?;
    }
    Ok(())
}
