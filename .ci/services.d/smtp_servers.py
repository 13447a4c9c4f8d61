"""The three mail servers of smtp.sh: python smtp_servers.py FOLDER PLAIN_PORT SMTPS_PORT STARTTLS_PORT."""

import signal
import ssl
import sys

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox

home, *ports = sys.argv[1:]
tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain(f"{home}/server.crt", f"{home}/server.key")


def is_known(_mechanism: str, user: bytes, password: bytes) -> bool:
    return (user, password) == (b"lsc", b"a-password-for-tests")


sign_in = {"auth_callback": is_known, "auth_required": True}
kinds = [
    {},
    # aiosmtpd knows of TLS only when it has made STARTTLS itself.
    {"ssl_context": tls, "auth_require_tls": False, **sign_in},
    {"tls_context": tls, "require_starttls": True, **sign_in},
]
for port, settings in zip(ports, kinds, strict=True):
    Controller(Mailbox(f"{home}/mail"), hostname="127.0.0.1", port=int(port), **settings).start()
signal.pause()
