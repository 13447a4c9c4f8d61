//! Checks the database's certificate. With `sslrootcert`, it follows libpq where that differs from a browser.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::ext::pkix::SubjectAltName;

/// Trusts the certificates of one file.
#[derive(Debug)]
struct Verifier {
    roots: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
    checks_name: bool,
}

/// Without `roots` the name is always checked, since anyone can get a certificate from the system's authorities.
pub(super) fn connector(roots: Option<&str>, checks_name: bool) -> Result<MakeRustlsConnect, String> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?;
    let builder = match roots {
        None => builder.with_platform_verifier().map_err(|error| error.to_string())?,
        Some(path) => {
            let roots = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
            let roots = roots.map_err(|error| format!("cannot read {path}: {error}"))?;
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(roots.iter().cloned());
            let usual = WebPkiServerVerifier::builder_with_provider(store.into(), provider).build();
            let usual = usual.map_err(|_| format!("its sslrootcert, {path}, holds no certificate in PEM form"))?;
            builder.dangerous().with_custom_certificate_verifier(Arc::new(Verifier { roots, usual, checks_name }))
        }
    };
    Ok(MakeRustlsConnect::new(builder.with_no_client_auth()))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let certificate = Certificate::from_der(presented).map_err(|_| CertificateError::BadEncoding)?;
        // A self-signed certificate is its own root, which the usual check does not allow.
        let checked = match self.roots.contains(presented) {
            true => check_dates(&certificate, now)
                .and_then(|()| rustls::client::verify_server_name(&ParsedCertificate::try_from(presented)?, host)),
            false => self.usual.verify_server_cert(presented, intermediates, host, ocsp, now).map(drop),
        };
        match checked {
            // The name is checked last, so all else is in order.
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if !self.checks_name || has_only_common_name(&certificate, host) => Ok(ServerCertVerified::assertion()),
            checked => checked.map(|()| ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> Result<(), Error> {
    let validity = certificate.tbs_certificate.validity;
    match now.as_secs() {
        now if now < validity.not_before.to_unix_duration().as_secs() => Err(CertificateError::NotValidYet.into()),
        now if now > validity.not_after.to_unix_duration().as_secs() => Err(CertificateError::Expired.into()),
        _ => Ok(()),
    }
}

/// The certificates that PostgreSQL's manual makes name their host only in the subject.
fn has_only_common_name(certificate: &Certificate, host: &ServerName<'_>) -> bool {
    let fields = &certificate.tbs_certificate;
    let mut subject = fields.subject.0.iter().flat_map(|part| part.0.iter());
    matches!(fields.get::<SubjectAltName>(), Ok(None))
        && subject
            .any(|part| part.oid == COMMON_NAME && part.value.value().eq_ignore_ascii_case(host.to_str().as_bytes()))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// For `db.example`, which only its subject names, and for a year from January 2027.
    const SELF_SIGNED: &str = "-----BEGIN CERTIFICATE-----
MIIBgDCCASWgAwIBAgIUdy/uasVI/yAzw80FwehQoN2VB6wwCgYIKoZIzj0EAwIw
FTETMBEGA1UEAwwKZGIuZXhhbXBsZTAeFw0yNzAxMDQxOTA2MDBaFw0yODAxMDQx
OTA2MDBaMBUxEzARBgNVBAMMCmRiLmV4YW1wbGUwWTATBgcqhkjOPQIBBggqhkjO
PQMBBwNCAATVactBYg9tghGQYNRMTqFsodKhT1vgQRNN6yEcb/pqHUdm2x3XaLce
lBj16S5Kki9V2EerPzzpkVa1CHarbbiZo1MwUTAdBgNVHQ4EFgQUipmnMhYTm/5v
U//BEDM30N4NVeUwHwYDVR0jBBgwFoAUipmnMhYTm/5vU//BEDM30N4NVeUwDwYD
VR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNJADBGAiEA/w04TQzKXE0q3x570pAt
X1rWjqReNAW4g+eaLoKeLpsCIQCV0Z7+GKas9lU/Ylj9CVkwuz0iPD+6JoE5yRS5
PXQwoQ==
-----END CERTIFICATE-----";
    const JULY_2027: u64 = 1_814_400_000;

    #[test]
    fn a_self_signed_certificate_is_its_own_root_for_its_own_host_and_year() {
        let certificate = CertificateDer::from_pem_slice(SELF_SIGNED.as_bytes()).unwrap();
        let mut store = RootCertStore::empty();
        store.add(certificate.clone()).unwrap();
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let usual = WebPkiServerVerifier::builder_with_provider(store.into(), provider).build().unwrap();
        for (host, checks_name, seconds, is_trusted) in [
            ("db.example", true, JULY_2027, true),
            ("other.example", true, JULY_2027, false),
            ("other.example", false, JULY_2027, true),
            ("db.example", false, JULY_2027 * 2, false),
            ("db.example", false, JULY_2027 / 2, false),
        ] {
            let verifier = Verifier { roots: vec![certificate.clone()], usual: usual.clone(), checks_name };
            let now = UnixTime::since_unix_epoch(Duration::from_secs(seconds));
            let checked = verifier.verify_server_cert(&certificate, &[], &host.try_into().unwrap(), &[], now);
            assert_eq!(checked.is_ok(), is_trusted, "{host} at {seconds}: {checked:?}");
        }
    }
}
