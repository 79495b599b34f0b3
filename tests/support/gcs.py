"""Cloud Storage on loopback: gcp-storage-emulator, behind a front that adds what it lacks.

The emulator ignores preconditions and never fails, so the front enforces `ifGenerationMatch` and injects faults.
"""

import http.client
import json
import re
import secrets
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, urlsplit

import pytest


class Front(ThreadingHTTPServer):
    """`fault(method, path)` may give a status to answer with, or "lost" to do the work and then answer 503."""

    def __init__(self, emulator_port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.emulator_port, self.lock = emulator_port, threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def reset(self):
        self.fault = lambda method, path: None
        self.bytes_served = 0

    def ask(self, method, path, body=b"", headers=()):
        connection = http.client.HTTPConnection("127.0.0.1", self.emulator_port, timeout=60)
        connection.request(method, path, body, dict(headers))
        answer = connection.getresponse()
        found = answer.status, answer.getheaders(), answer.read()
        connection.close()
        return found

    def precondition_fails(self, path, body):
        url = urlsplit(path)
        if not (wanted := parse_qs(url.query).get("ifGenerationMatch")):
            return False
        bucket, name = re.search(r"/b/([^/]+)/o/?(.*)", url.path).groups()
        name = name or quote(json.loads(re.search(rb'"name": ("(?:[^"\\]|\\.)*")', body)[1]), safe="")
        status, _, found = self.ask("GET", f"/storage/v1/b/{bucket}/o/{name}")
        return wanted[0] != (str(json.loads(found)["generation"]) if status == 200 else "0")


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        front, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with front.lock:
            fault = front.fault(self.command, self.path)
            if isinstance(fault, int) or front.precondition_fails(self.path, body):
                status, headers, answer = fault if isinstance(fault, int) else 412, [], b"{}"
            else:
                status, headers, answer = front.ask(self.command, self.path, body, self.headers.items())
            front.bytes_served += len(answer)
        self.send_response(503 if fault == "lost" else status)
        for name, value in headers:
            if name.lower() not in ("content-length", "server", "date"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def log_message(self, *arguments):
        """Keep test output clean."""


@pytest.fixture(scope="session")
def gcs_emulator():
    from gcp_storage_emulator.server import create_server

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    emulator = create_server("127.0.0.1", port, in_memory=True)
    emulator.start()
    front = Front(port)
    threading.Thread(target=front.serve_forever, daemon=True).start()
    yield front
    front.shutdown()
    front.server_close()
    emulator.stop()


@pytest.fixture
def gcs_bucket(gcs_emulator, monkeypatch):
    """The URI of a new, empty bucket."""
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", gcs_emulator.url)
    gcs_emulator.reset()
    name = f"test-{secrets.token_hex(4)}"
    body = json.dumps({"name": name}).encode()
    gcs_emulator.ask("POST", "/storage/v1/b?project=test", body, {"Content-Type": "application/json"})
    return f"gs://{name}"
