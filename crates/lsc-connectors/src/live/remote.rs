//! Reads the `url`, `headers` and `token` of a server that is not built in.

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use url::Url;

use super::http::private_url;
use super::service::Setup;

pub(crate) struct RemoteSettings {
    pub(crate) url: Url,
    pub(crate) headers: Vec<(HeaderName, HeaderValue)>,
    pub(crate) token: Option<String>,
}

impl RemoteSettings {
    /// Registers their secrets, and refuses an address to which a secret would travel unencrypted.
    pub(crate) fn read(setup: &Setup<'_>) -> Result<Self, String> {
        let Setup { name, config, secrets, .. } = setup;
        let is_public = |variable: &str| config.public.iter().any(|public| public == variable);
        let expand = |setting: &str| secrets.expand_for_server(setting, name, is_public);
        let address = expand(config.url.as_deref().unwrap_or_default())?;
        let url = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("its url is not a web address that starts with https://")?;
        let mut headers: Vec<(HeaderName, HeaderValue)> = Vec::new();
        for (name, setting) in &config.headers {
            let value = expand(setting)?;
            if name.eq_ignore_ascii_case(AUTHORIZATION.as_str()) {
                secrets.register(&value);
            }
            secrets.abbreviate(setting, &format!("headers.{name}"));
            let header = name.parse().ok().zip(value.trim().parse().ok());
            headers.push(header.ok_or_else(|| format!("the header {name} has a character that no header can have"))?);
        }
        let token = config.token.as_deref().map(|token| secrets.expand(token)).transpose()?;
        let token = token.map(|token| token.trim().trim_start_matches("Bearer ").to_owned());

        if token.is_some() && headers.iter().any(|(name, _)| name == AUTHORIZATION) {
            return Err("it has both a token and an Authorization header; keep one".into());
        }
        // Any header or query may be a credential, whatever it is called.
        let in_address = url.password().is_some() || url.query().is_some() || secrets.found_in(url.path()).is_some();
        if token.is_some() || in_address || !headers.is_empty() || config.client_id.is_some() {
            private_url(&address)?;
        }
        Ok(Self { url, headers, token })
    }
}
