"""A mail, file or web server on a free loopback port, for one test: `server.py KIND` in its folder.

It prints its port, and serves until its input is closed. Files are in `remote`. Each message is
decoded into `mail.jsonl`. Clients find what to trust in `ca.pem`, `known_hosts` and `fingerprint`.
A web server decodes each call into `calls.jsonl`, and answers as `answer.json` says.
"""

import asyncio
import base64
import email
import email.policy
import json
import os
import socket
import ssl
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

USER, PASSWORD = "etl", "s3cret/pw"


def certify() -> str:
    import trustme

    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path("server.pem")
    return str(Path("server.pem").resolve())


async def serve_mail(kind: str) -> None:
    from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword

    class Inbox:
        async def handle_DATA(self, _server: object, _session: object, sent: Envelope) -> str:
            message = email.message_from_bytes(
                sent.original_content or b"", policy=email.policy.default
            )
            if message["subject"] == "Busy":
                return "451 Temporarily unavailable"
            body: Any = message.get_body()
            record = {
                "recipients": sent.rcpt_tos,
                "headers": {name.lower(): str(value) for name, value in message.items()},
                "body": body.get_content().replace("\r\n", "\n").rstrip("\n"),
                "files": {
                    part.get_filename(): list(part.get_content())
                    for part in message.iter_attachments()
                },
            }
            with Path("mail.jsonl").open("a") as log:
                print(json.dumps(record), file=log)
            return "250 OK"

    def log_in(_server: object, _session: object, _sent: object, _: str, given: object) -> Any:  # noqa: ANN401
        expected = LoginPassword(USER.encode(), PASSWORD.encode())
        return AuthResult(success=given == expected, handled=False)

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certify())
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(
            Inbox(),
            hostname="localhost",
            tls_context=tls if kind == "smtp-starttls" else None,
            authenticator=log_in,
            auth_required=kind != "smtp",
            auth_require_tls=kind == "smtp-starttls",
        ),
        "127.0.0.1",
        0,
        ssl=tls if kind == "smtps" else None,
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


async def serve_sftp(kind: str) -> None:
    import asyncssh

    class Login(asyncssh.SSHServer):
        def password_auth_supported(self) -> bool:
            return kind == "sftp"

        def kbdint_auth_supported(self) -> bool:
            return kind == "sftp-prompt"

        def get_kbdint_challenge(self, *_: str, **__: str) -> Any:  # noqa: ANN401
            return "", "", "", [("Password:", False)]

        def validate_kbdint_response(self, username: str, responses: Sequence[str]) -> bool:
            return self.validate_password(username, *responses)

        def validate_password(self, username: str, password: str) -> bool:
            return (username, password) == (USER, PASSWORD)

    kinds = ["ssh-ed25519", "ecdsa-sha2-nistp256", "ssh-ed25519"]
    first, second, client = map(asyncssh.generate_private_key, kinds)
    client.write_private_key("id")
    server = await asyncssh.listen(
        "127.0.0.1",
        0,
        server_factory=Login,
        server_host_keys=[first, second],
        authorized_client_keys=asyncssh.import_authorized_keys(client.export_public_key().decode()),
        sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=b"remote"),
    )
    port = server.get_port()
    Path("fingerprint").write_text(first.get_fingerprint())
    Path("known_hosts").write_text(f"[127.0.0.1]:{port} {second.export_public_key().decode()}")
    print(port, flush=True)
    await server.wait_closed()


def serve_ftp(kind: str) -> None:
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
    from pyftpdlib.servers import FTPServer

    handler = TLS_FTPHandler if kind.startswith("ftps") else FTPHandler
    handler.authorizer = DummyAuthorizer()
    handler.authorizer.add_user(
        USER, PASSWORD, "remote", perm="elrdw" if kind == "ftp-drop" else "elradfmw"
    )
    handler.auth_failed_timeout = 0
    if kind.startswith("ftps"):
        handler.certfile = certify()
        handler.tls_control_required = handler.tls_data_required = True
    if kind == "ftps-implicit":
        handler.handle = lambda session: session.secure_connection(session.ssl_context)
        handler.handle_ssl_established = FTPHandler.handle
    if kind == "ftp-old":
        handler.proto_cmds = {k: v for k, v in handler.proto_cmds.items() if k != "MLSD"}
    if kind == "ftp-silent":
        handler.ftp_PORT = lambda session, _address: session.respond("200 Noted.")
        handler.ftp_RETR = lambda session, _file: session.respond("150 Sending.")
    if kind == "ftp-faulty":

        def listing(*_: object, **__: object) -> Iterator[bytes]:
            yield b"type=file; ../outside.csv\r\n"

        def stall(session: Any, _file: str) -> None:  # noqa: ANN401
            session.respond("150 Sending.")
            Path("stalled").touch()

        handler.abstracted_fs.format_mlsx = listing
        handler.ftp_RETR = stall
    if kind == "ftp-flaky":
        delete, held = handler.ftp_DELE, []

        def answer_late(session: Any, file: str) -> None:  # noqa: ANN401
            """The answer for a.csv comes only with the next command, and b.csv is refused."""
            if file.endswith("a.csv"):
                session.late = file
                return
            if hasattr(session, "late"):
                delete(session, session.late)
            session.respond("550 Kept.")

        def never_read(session: Any, _file: str) -> None:  # noqa: ANN401
            session.respond("150 Go on.")

        def call_back(session: Any, address: str) -> None:  # noqa: ANN401
            high, low = map(int, address.split(",")[4:])
            held.append(socket.create_connection(("127.0.0.1", high * 256 + low)))
            session.respond("200 Connected.")

        handler.ftp_DELE, handler.ftp_STOR, handler.ftp_PORT = answer_late, never_read, call_back
        handler.ftp_SIZE = lambda session, _file: session.respond("213 1000")
    server = FTPServer(("127.0.0.1", 0), handler)
    print(server.address[1], flush=True)
    server.serve_forever()


def serve_soap(kind: str) -> None:
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    from xml.etree import ElementTree

    login = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()

    class Service(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            envelope = ElementTree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
            record = {
                "path": self.path,
                "headers": {name.lower(): value for name, value in self.headers.items()},
                "tags": [envelope.tag, envelope[0][0].tag],
                "values": [[value.tag, value.text] for value in envelope[0][0]],
            }
            with Path("calls.jsonl").open("a") as log:
                print(json.dumps(record), file=log)
            answer = json.loads(Path("answer.json").read_text())
            if answer.get("stalls"):
                threading.Event().wait()
            if "login" in answer and self.headers["Authorization"] != login:
                answer = {"status": 401, "headers": {"WWW-Authenticate": answer["login"]}}
            self.send_response(answer.get("status", 200))
            for name, value in answer.get("headers", {}).items():
                self.send_header(name, value)
            body = answer.get("body", "").encode(answer.get("encoding", "utf-8"))
            if answer.get("endless"):
                self.end_headers()
                while True:
                    self.wfile.write(b" " * (1 << 20))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Service)
    if kind == "https":
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(certify())
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    print(server.server_port, flush=True)
    server.serve_forever()


def end_with_input() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=end_with_input, daemon=True).start()
    match sys.argv[1]:
        case files if files.startswith("sftp"):
            asyncio.run(serve_sftp(files))
        case mail if mail.startswith("smtp"):
            asyncio.run(serve_mail(mail))
        case web if web.startswith("http"):
            serve_soap(web)
        case other:
            serve_ftp(other)
