//! Connects to PostgreSQL, for a connector and for the run store.
//!
//! A database on another machine is reached over TLS, and its certificate is checked, unless the address says
//! `sslmode=disable`.

mod tls;

use std::error::Error;
use std::time::Duration;

use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{AsyncMessage, Client, NoTls, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::live::secrets::expand_address;
use crate::loopback::is_loopback;

#[derive(derive_more::Debug)]
#[debug("{}", self.shown())]
pub struct Server {
    pub config: tokio_postgres::Config,
    /// Loading the system's certificates takes longer than a small run does, so it is not done without need.
    tls: Option<MakeRustlsConnect>,
}

impl Server {
    /// Reads a `postgres://` address, and also gives the values of the options that the caller has added to its kind.
    /// The error quotes no part of it that may be a secret.
    pub fn at<const N: usize>(written: &str, own_options: [&str; N]) -> Result<(Self, [Option<String>; N]), String> {
        let expanded = expand_address(written)?;
        let (base, query) = expanded.split_once('?').unwrap_or((&expanded, ""));
        if !["postgres://", "postgresql://"].iter().any(|scheme| base.starts_with(scheme)) {
            return Err("its address must be like postgres://USER:PASSWORD@HOST/DATABASE".into());
        }
        let mut options: Vec<&str> = query.split('&').filter(|option| !option.is_empty()).collect();
        let mut take = |name: &str| {
            let taken = options.extract_if(.., |option| option.split('=').next() == Some(name)).last()?;
            Some(percent_encoding::percent_decode_str(taken.split_once('=')?.1).decode_utf8_lossy().into_owned())
        };
        let (mode, roots) = (take("sslmode"), take("sslrootcert").filter(|roots| roots != "system"));
        let own_options = own_options.map(take);
        let mut config: tokio_postgres::Config = format!("{base}?{}", options.join("&"))
            .parse()
            .map_err(|error| format!("its address cannot be read: {}", cause(&error)))?;

        let is_local = |host: &Host| match host {
            Host::Tcp(name) => is_loopback(name),
            #[cfg(unix)]
            Host::Unix(_) => true,
        };
        let stays_here =
            config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(|ip| ip.is_loopback());
        let needs_tls = match mode.as_deref() {
            Some("disable") => false,
            None | Some("allow" | "prefer") => !stays_here || roots.is_some(),
            Some("require" | "verify-ca" | "verify-full") => true,
            Some(_) => return Err("sslmode in its address must be disable, require, verify-ca or verify-full".into()),
        };
        config.ssl_mode(if needs_tls { SslMode::Require } else { SslMode::Disable });
        config.application_name("lsc");
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(10));
        }
        // A failover, or a router that forgets a connection, cuts it without a word.
        if config.get_tcp_user_timeout().is_none() {
            config.tcp_user_timeout(Duration::from_secs(20));
            config.keepalives_idle(Duration::from_secs(10)).keepalives_interval(Duration::from_secs(5));
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let tls =
            needs_tls.then(|| tls::connector(roots.as_deref(), mode.as_deref() != Some("verify-ca"))).transpose()?;
        Ok((Self { config, tls }, own_options))
    }

    /// The connection works for as long as the current runtime does.
    pub async fn connect(&self, on_notification: impl Fn() + Send + 'static) -> Result<Client, tokio_postgres::Error> {
        match self.tls.clone() {
            Some(tls) => self.connect_with(tls, on_notification).await,
            None => self.connect_with(NoTls, on_notification).await,
        }
    }

    async fn connect_with(
        &self,
        tls: impl MakeTlsConnect<Socket, Stream: Send + 'static>,
        on_notification: impl Fn() + Send + 'static,
    ) -> Result<Client, tokio_postgres::Error> {
        let (client, mut connection) = self.config.connect(tls).await?;
        tokio::spawn(async move {
            while let Some(Ok(message)) = std::future::poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notification(_) = message {
                    on_notification();
                }
            }
        });
        Ok(client)
    }

    /// Its address, without the user and the password.
    pub fn shown(&self) -> String {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.as_str(),
            _ => "",
        };
        let port = self.config.get_ports().first().map(|port| format!(":{port}")).unwrap_or_default();
        format!("postgres://{host}{port}/{}", self.config.get_dbname().unwrap_or_default())
    }
}

/// The database's own words, or else those of the innermost error, and what to do if they do not say.
pub fn cause(error: &tokio_postgres::Error) -> String {
    if let Some(error) = error.as_db_error() {
        return error.message().into();
    }
    let said = crate::live::http::cause(error as &(dyn Error + 'static));
    if said.contains("UnknownIssuer") || said.contains("CaUsedAsEndEntity") {
        said + "; name the certificate that signed it with sslrootcert=FILE in the address"
    } else if said.contains("UnsupportedCertVersion") {
        said + "; issue it again as X.509 version 3, with a subjectAltName"
    } else {
        said
    }
}
