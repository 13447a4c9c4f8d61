"""An MCP server over stdio that misbehaves on request. It notes each call in calls.txt.

Arguments: `modern` speaks the protocol of 2026, `fragile` crashes when it is asked about that, `stubborn` ignores the
end of its input and starts a child that does too,
`changed` has other tools, `odata` gives `echo` an argument `$filter`, and `hinted` says whether `post` is idempotent,
which it is with `idempotent`.
"""

import base64
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

MODES = sys.argv[1:]
READS = ["echo", "reply", "environment", "crash", "hang", "rows", "get-total", "lookup.id", "lookup-id"]


def tools() -> list[dict[str, Any]]:
    changed = "changed" in MODES
    listed: list[dict[str, Any]] = [
        {"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}} for name in READS
    ]
    if "odata" in MODES:
        listed[0]["inputSchema"] |= {"properties": {"$filter": {}, "_filter": {}}, "required": ["$filter"]}
    properties = {
        "code": {"type": "string", "default": os.environ.get("API_KEY", "")},
        "limit" if changed else "count": {"type": "integer", "maximum": 1.7976931348623157e308},
    }
    account = {
        "name": "account",
        "description": "One account.\nBy its code.",
        "inputSchema": {"type": "object", "properties": properties, "required": ["code"]},
        "annotations": {"readOnlyHint": not changed},
    }
    write: dict[str, Any] = {"name": "void" if changed else "post", "inputSchema": {"type": "object"}}
    if "hinted" in MODES:
        write["annotations"] = {"idempotentHint": "idempotent" in MODES}
    return [*listed, account, write]


def call(name: str, arguments: dict[str, Any], line: str) -> str:
    """The reply's `result` or `error` member."""
    with open("calls.txt", "a") as calls:
        print(name, file=calls)
    action = arguments.get("act", name)
    if action == "crash":
        sys.exit(f"the ledger is locked for {os.environ.get('API_KEY')}")
    while action == "flood":
        print("x" * 2**20, end="")
    if action == "hang":
        time.sleep(600)
    while action == "linger" and not Path("go").exists():
        time.sleep(0.01)
    if action == "reply":
        return str(arguments["member"])
    if action == "echo":
        return f'"result": {{"content": [], "structuredContent": {line}}}'
    if action == "rows":
        rows = [{"id": number, "memo": "x" * 1000} for number in range(arguments["count"])]
        return f'"result": {json.dumps({"content": [], "structuredContent": {"rows": rows}})}'
    if action == "quote":
        login = base64.b64encode(f"ops:{os.environ['DB_PW']}".encode()).decode()
        message = f"Basic {login} is wrong for {os.environ['SITE']}"
        return f'"error": {json.dumps({"code": 401, "message": message})}'
    calls_so_far = len(Path("calls.txt").read_text().split())
    value = dict(os.environ) if action == "environment" else {"call": calls_so_far, **arguments}
    return f'"result": {json.dumps({"content": [{"type": "text", "text": json.dumps(value)}]})}'


def answer(method: str, params: dict[str, Any], line: str) -> str:
    server = {"name": "ledger", "version": "1.0"}
    result: dict[str, Any]
    if method == "server/discover" and "fragile" in MODES:
        sys.exit("unknown request")
    elif method == "server/discover" and "modern" in MODES:
        result = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "resultType": "complete"}
        result |= {"ttlMs": 0, "cacheScope": "private", "_meta": {"io.modelcontextprotocol/serverInfo": server}}
    elif method == "initialize" and "modern" not in MODES:
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}
    elif method == "tools/list":
        result = {"tools": tools()[3:]} if params.get("cursor") == "" else {"tools": tools()[:3], "nextCursor": ""}
    elif method == "tools/call":
        return call(params["name"], params.get("arguments", {}), line)
    else:
        return '"error": {"code": -32601, "message": "Method not found"}'
    return f'"result": {json.dumps(result)}'


def main() -> None:
    processes = [os.getpid()]
    if "stubborn" in MODES:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        processes.append(subprocess.Popen(["sleep", "600"]).pid)
    Path("pids.txt").write_text(" ".join(map(str, processes)))
    print("The ledger server is starting.", flush=True)
    for line in sys.stdin:
        message = json.loads(line)
        if "id" in message:
            member = answer(message["method"], message.get("params") or {}, line.strip())
            print(f'{{"jsonrpc": "2.0", "id": {json.dumps(message["id"])}, {member}}}', flush=True)
    if "stubborn" in MODES:
        time.sleep(600)


main()
