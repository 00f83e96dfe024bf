"""Real mail servers on loopback, Dovecot and aiosmtpd, with certificates from an authority of their own."""

import grp
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from imapclient import IMAPClient

from tests.support.sandbox import eventually

PASSWORD = 'an "app" pass\\word'
WIDE_USER, WIDE_PASSWORD = "wide@example.org", "pässwörd-東京"
CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{root}/server.pem
ssl_key = <{root}/server.pem
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:~/Maildir
passdb {{
  driver = passwd-file
  args = {root}/users
}}
passdb {{
  driver = static
  args = password={{PLAIN.b64}}{password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/homes/%u
}}
namespace inbox {{
  inbox = yes
  mailbox "Envoyés" {{
    special_use = \\Sent
    auto = create
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {starttls_port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [held.getsockname()[1] for held in sockets]
    for held in sockets:
        held.close()
    return ports


class Authority:
    def __init__(self, folder):
        self._authority, self.file = trustme.CA(), str(folder / "ca.pem")
        self._authority.cert_pem.write_to_path(self.file)
        self.certificate = self._authority.issue_cert("127.0.0.1")

    def server_context(self, name="127.0.0.1"):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self._authority.issue_cert(name).configure_cert(context)
        return context


class Dovecot:
    """Any address logs in with PASSWORD, and has a mailbox of its own."""

    SENT = "Envoyés"

    def __init__(self, authority):
        if not (program := shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")):
            pytest.skip("Dovecot is not installed (Debian's dovecot-imapd)")
        if not subprocess.check_output([program, "--version"]).startswith(b"2.3."):
            pytest.skip("these tests write the configuration of Dovecot 2.3")
        self._authority, (self.tls_port, self.starttls_port) = authority, free_ports(2)
        # A short path for its sockets, which a user other than root can reach: Dovecot keeps no mail as root.
        self._root = root = Path(tempfile.mkdtemp(prefix="dovecot-", dir="/tmp"))
        user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("dovecot")
        os.chown(root, user.pw_uid, user.pw_gid)
        authority.certificate.private_key_and_cert_chain_pem.write_to_path(root / "server.pem")
        (root / "users").write_bytes(f"{WIDE_USER}:{{PLAIN}}{WIDE_PASSWORD}\n".encode())
        names = {"user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name}
        ports = {"tls_port": self.tls_port, "starttls_port": self.starttls_port}
        config = CONFIG.format(root=root, password=b64encode(PASSWORD.encode()).decode(), **names, **ports)
        (root / "dovecot.conf").write_bytes(config.encode())
        self._process = subprocess.Popen([program, "-F", "-c", root / "dovecot.conf"])
        eventually(self._is_up)

    def _is_up(self):
        assert self._process.poll() is None, "Dovecot did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.starttls_port)) == 0

    def env(self, address):
        return {
            "LOOM_MAIL_ADDRESS": address,
            "LOOM_MAIL_PASSWORD": PASSWORD,
            "LOOM_MAIL_CA_FILE": self._authority.file,
            "LOOM_IMAP_URL": f"imaps://127.0.0.1:{self.tls_port}",
        }

    @contextmanager
    def client(self, address):
        """The owner's own mail program."""
        context = ssl.create_default_context(cafile=self._authority.file)
        with IMAPClient("127.0.0.1", self.tls_port, ssl_context=context, timeout=60) as client:
            client.login(address, PASSWORD)
            yield client

    def close(self):
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self._root, ignore_errors=True)


class Smtp:
    """`security` is tls, starttls or none."""

    def __init__(self, authority, security="tls", name="127.0.0.1"):
        self.received, self.logins = [], []
        self.refuses = {}  # a reply for a recipient
        self.after_data = "250 OK"  # or "lost": take the mail, then drop the connection
        context = authority.server_context(name)
        options = {"tls": {"ssl_context": context}, "starttls": {"tls_context": context}, "none": {}}[security]
        options |= {"authenticator": self._authenticate, "auth_require_tls": False, "server_hostname": "mail.test"}
        self._controller = Controller(self, "127.0.0.1", *free_ports(1), ready_timeout=60, **options)
        self._controller.start()
        self.url = f"smtp{'s' * (security == 'tls')}://127.0.0.1:{self._controller.port}"

    def _authenticate(self, server, session, envelope, mechanism, data):
        self.logins.append(data.login.decode())
        return AuthResult(success=data.password.decode() in (PASSWORD, WIDE_PASSWORD), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.refuses.get(address, "250 OK") if session.authenticated else "530 Log in first"

    async def handle_DATA(self, server, session, envelope):
        if self.after_data in ("250 OK", "lost"):
            self.received.append(envelope)
        if self.after_data == "lost":
            server.transport.abort()
        return self.after_data

    def close(self):
        self._controller.stop()
