"""Plays an editor to `radc lsp`."""

import json
import subprocess
from pathlib import Path
from typing import Any

from common import RADC


class Editor:
    def __init__(self) -> None:
        self.server = subprocess.Popen([RADC, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.version = 0
        self.ask("initialize", {"capabilities": {}})
        self.send({"method": "initialized", "params": {}})

    def send(self, message: dict[str, Any]) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> Any:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split(b":")[1])
        self.server.stdout.readline()
        return json.loads(self.server.stdout.read(length))

    def ask(self, method: str, params: Any) -> Any:
        self.send({"id": 1, "method": method, "params": params})
        while "id" not in (reply := self.receive()):
            pass
        return reply.get("result", reply.get("error"))

    def ask_at(self, question: str, path: Path, line: int, column: int, **more: Any) -> Any:
        place = {"line": line, "character": column}
        params = {"textDocument": {"uri": path.as_uri()}, "position": place, **more}
        return self.ask(f"textDocument/{question}", params)

    def notify(self, what: str, path: Path, document: dict[str, Any], **more: Any) -> None:
        self.version += 1
        document = {"uri": path.as_uri(), "version": self.version, **document}
        self.send({"method": f"textDocument/{what}", "params": {"textDocument": document, **more}})

    def open(self, path: Path, text: str) -> None:
        self.notify("didOpen", path, {"languageId": "rad", "text": text})

    def insert(self, path: Path, line: int, column: int, text: str) -> None:
        place = {"line": line, "character": column}
        change = {"range": {"start": place, "end": place}, "text": text}
        self.notify("didChange", path, {}, contentChanges=[change])

    def diagnostics(self) -> Any:
        """Waits for those of the last edit."""
        while (params := self.receive()["params"]).get("version") != self.version:
            pass
        return params["diagnostics"]

    def close(self) -> None:
        self.ask("shutdown", None)
        self.send({"method": "exit"})
        self.server.wait()
