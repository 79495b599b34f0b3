"""Serve the application, and keep its index in step with the tables."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from waitress.server import create_server

from ...schemas.errors import UsageError
from .app import LARGEST_UPLOAD, LOOPBACK_NAMES, create_app
from .office import Office

THREADS = 8
SYNC_SECONDS = 30

log = logging.getLogger(__name__)


@contextmanager
def serving(office: Office, host: str = "127.0.0.1", port: int = 0, public_url: str | None = None) -> Iterator[str]:
    """Serve in the background and yield the address. Port 0 takes any that is free."""
    server, stopping = _server(office, host, port, public_url), threading.Event()
    threading.Thread(target=server.run, daemon=True).start()
    threading.Thread(target=_keep_in_step, args=(office, stopping), daemon=True).start()
    try:
        yield public_url or f"http://{_in_url(host)}:{server.effective_port}/"
    finally:
        stopping.set()
        office.retraining.stop()
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(server.close)


def _server(office: Office, host: str, port: int, public_url: str | None) -> Any:
    public = urlsplit(public_url or "")
    if public_url and (public.scheme not in ("http", "https") or not public.netloc or public.path.strip("/")):
        raise UsageError("--public-url is an address without a path, such as https://review.example.com.")
    if _in_url(host) not in LOOPBACK_NAMES and not public_url:
        raise UsageError("To serve other machines, also give the address that clerks will type as --public-url.")
    if public.scheme == "http":
        log.warning("Passwords and signatures will cross the network unencrypted. Put an HTTPS proxy in front.")
    try:
        return create_server(
            create_app(office, public_url),
            host="127.0.0.1" if host == "localhost" else host,
            port=port,
            threads=THREADS,
            ident="inkaudit",
            max_request_body_size=2 * LARGEST_UPLOAD,
        )
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot listen on {host} port {port}: {error}. Give another --host or --port.") from error


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _keep_in_step(office: Office, stopping: threading.Event) -> None:
    while not stopping.wait(SYNC_SECONDS):
        try:
            office.index.sync()
            office.sync_problem = None
        except Exception as error:  # The clerks must hear of it, whatever it is: their queue has stopped filling.
            office.sync_problem = str(error)
            log.warning("New runs could not be read (%s); trying again.", type(error).__name__)
