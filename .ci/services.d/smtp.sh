# SMTP servers on loopback, aiosmtpd, which keep each mail as a file.
#
#     LSC_TEST_SMTP           the address of one that has no TLS and no sign-in
#     LSC_TEST_SMTPS          of one with TLS from the start, with its user and password
#     LSC_TEST_SMTP_STARTTLS  of one that demands STARTTLS, likewise
#     LSC_TEST_SMTP_ROOT      the certificate that signed theirs, which is for localhost
#     LSC_TEST_MAILDIR        where all three put their mail

install_service() {
    command -v openssl >/dev/null || apt_install openssl
    python3 -m venv python
    python/bin/pip install --quiet --disable-pip-version-check aiosmtpd==1.4.6
}

start_service() {
    local plain smtps starttls home=$scratch/smtp
    plain=$(free_port) smtps=$(free_port) starttls=$(free_port)
    make_certificates "$home"
    background python/bin/python "$root/.ci/services.d/smtp_servers.py" "$home" "$plain" "$smtps" "$starttls"
    wait_until listens "$starttls"
    export LSC_TEST_SMTP=smtp://127.0.0.1:$plain LSC_TEST_SMTPS=smtps://lsc:a-password-for-tests@localhost:$smtps
    export LSC_TEST_SMTP_STARTTLS="smtp://lsc:a-password-for-tests@localhost:$starttls?tls=required"
    export LSC_TEST_SMTP_ROOT=$home/root.crt LSC_TEST_MAILDIR=$home/mail
}
