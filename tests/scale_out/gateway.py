"""Stands before a Temporal server, and asks for TLS, a client's certificate and an API key.

It takes the server's HOST:PORT and the key, writes certificates to its folder, prints its port,
and ends with its input.
"""

import asyncio
import contextlib
import ssl
import sys
from asyncio import StreamReader, StreamWriter

import hpack
import trustme

PREFACE, FRAME_HEAD, HEADERS = 24, 9, 1


def tls() -> ssl.SSLContext:
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])
    client = authority.issue_cert("client.example.com")
    client.cert_chain_pems[0].write_to_path("client.pem")
    client.private_key_pem.write_to_path("client.key")
    authority.cert_pem.write_to_path("authority.pem")
    trustme.CA().cert_pem.write_to_path("other.pem")
    return context


async def copy(reader: StreamReader, writer: StreamWriter) -> None:
    while data := await reader.read(65536):
        writer.write(data)


async def serve(from_client: StreamReader, to_client: StreamWriter) -> None:
    host, port = sys.argv[1].split(":")
    from_server, to_server = await asyncio.open_connection(host, int(port))
    answers, decoder = asyncio.create_task(copy(from_server, to_client)), hpack.Decoder()
    with contextlib.suppress(asyncio.IncompleteReadError, OSError):
        to_server.write(await from_client.readexactly(PREFACE))
        while True:
            head = await from_client.readexactly(FRAME_HEAD)
            body = await from_client.readexactly(int.from_bytes(head[:3]))
            login = hpack.HeaderTuple("authorization", f"Bearer {sys.argv[2]}")
            if head[3] == HEADERS and login not in decoder.decode(body):
                break
            to_server.write(head + body)
    answers.cancel()
    to_server.close()
    to_client.close()


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls())
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
