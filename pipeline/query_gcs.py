"""Let DuckDB read `gs://` files through the same client and credentials as everything else."""

import datetime as dt
from typing import Any

from fsspec import AbstractFileSystem

from ..transforms import storage


class CloudStorage(AbstractFileSystem):
    protocol = "gs"
    cachable = False

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "size": storage.size_of(self.unstrip_protocol(path)), "type": "file"}

    def modified(self, path: str) -> dt.datetime:
        """DuckDB asks only to validate its cache, which must not outlive an erasure."""
        return dt.datetime.now(dt.UTC)

    def glob(self, path: str, maxdepth: int | None = None, **_: Any) -> list[str]:
        """The views name each file, so a path is never a pattern."""
        return [path]

    def _open(self, path: str, *_: Any, **__: Any) -> Any:
        return storage.open_binary(self.unstrip_protocol(path))
