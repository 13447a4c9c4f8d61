"""An MCP server whose one tool replies with a file, so that it adds next to nothing to the time of its client.

As a program it speaks over stdio, and its argument is the file, which holds the `result` of a call.
"""

import io
import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import IO

RESULTS = {
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "file", "version": "1"}},
    "tools/list": {"tools": [{"name": "invoices", "inputSchema": {}, "annotations": {"readOnlyHint": True}}]},
}


def answer(request: bytes, result: Path, out: IO[bytes]) -> None:
    message = json.loads(request)
    if "id" not in message:
        return
    out.write(f'{{"jsonrpc":"2.0","id":{message["id"]},'.encode())
    if message["method"] == "tools/call":
        out.write(b'"result":')
        with result.open("rb") as file:
            shutil.copyfileobj(file, out)
    elif message["method"] in RESULTS:
        out.write(f'"result":{json.dumps(RESULTS[message["method"]])}'.encode())
    else:
        out.write(b'"error":{"code":-32601,"message":"Method not found"}')
    out.write(b"}\n")
    out.flush()


@contextmanager
def over_http(result: Path, is_stream: bool) -> Iterator[str]:
    """Gives the server's address. It replies with a stream of one event, or with plain JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            reply = io.BytesIO()
            answer(self.rfile.read(int(self.headers["Content-Length"])), result, reply)
            self.send_response(200 if reply.tell() else 202)
            self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
            self.end_headers()
            if reply.tell():
                self.wfile.write(b"data: " + reply.getvalue() + b"\n" if is_stream else reply.getvalue())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with listening(Handler) as url:
        yield url


@contextmanager
def listening(handler: type[BaseHTTPRequestHandler]) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        answer(line, Path(sys.argv[1]), sys.stdout.buffer)
