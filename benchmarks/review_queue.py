"""Time the review queue over a million documents: python benchmarks/review_queue.py [--documents N]

The demo's rows and pictures are repeated under new identifiers, amounts and scores, and one document in a hundred
is decided already. Requests go to the real server over loopback. CPU time is that of the server and the client
together. The last line is JSON.
"""

import argparse
import datetime as dt
import json
import re
import secrets
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import requests

from inkaudit.pipeline import connect, demo, write_report
from inkaudit.pipeline.review.office import Office
from inkaudit.pipeline.review.server import serving
from inkaudit.schemas.reviews import REVIEWS
from inkaudit.schemas.tables import TABLES
from inkaudit.transforms import storage
from inkaudit.transforms.write import parquet_bytes, table_path

UNIT, NIGHTS, ITEMS = 1000, 10, 40
SHARE_WAITING = 0.3

seconds: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)


@contextmanager
def timed(name: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    seconds[name].append((time.perf_counter() - wall, time.process_time() - cpu))


def multiply(output: str, documents: int) -> None:
    """Add units like the job's, each a thousand variations on one of the demo's checks."""
    rng, tables = np.random.default_rng(0), connect(output)
    [(model,)] = tables.sql("SELECT min(document_id) FROM documents WHERE serial = '1002'").fetchall()
    rows = {
        name: tables.sql(f"FROM {name} WHERE document_id = '{model}' LIMIT 1").to_arrow_table().take([0] * UNIT)
        for name in ("documents", "signatures", "parties", "evidence")
    }
    for unit in range(documents // UNIT):
        day, changed = dt.date(2026, 12, 1 + unit * NIGHTS * UNIT // documents), variations(rng)
        for name, table in rows.items():
            columns = {column: changed.get(column, table[column]) for column in TABLES[name].names}
            storage.write_bytes(
                table_path(output, name, day, f"{unit}"), parquet_bytes(pa.table(columns, TABLES[name]))
            )


def add_reviews(output: str, count: int) -> None:
    """Each decision is a file of its own."""
    decided = f"""SELECT document_id, run_id, business_date, 1 AS revision, 'pay' AS action, 'clerk' AS reviewer,
        now() AS reviewed_at FROM documents WHERE decision = 'review' LIMIT {count}"""
    for row in connect(output).sql(decided).to_arrow_table().to_pylist():
        path = table_path(output, "reviews", row["business_date"], f"{row['document_id']}-1")
        storage.write_bytes(path, parquet_bytes(pa.Table.from_pylist([row], REVIEWS)))


def variations(rng: np.random.Generator) -> dict[str, Any]:
    file_id, waiting = rng.bytes(16).hex(), rng.random(UNIT) < SHARE_WAITING
    ids = [f"{file_id}-{position}" for position in range(UNIT)]
    return {
        "document_id": ids,
        "signature_id": ids,
        "account": rng.integers(10**9, size=UNIT).astype(str),
        "amount": pc.cast(pa.array(rng.lognormal(6, 2, UNIT).round(2)), pa.decimal128(18, 2)),
        "score": np.where(waiting, rng.uniform(0.03, 0.8, UNIT), rng.uniform(0.8, 1, UNIT)),
        "decision": np.where(waiting, "review", "accept"),
        "reason": np.where(waiting, "inconclusive", "matched"),
    }


def signed_in(office: Office, address: str) -> requests.Session:
    def take_token(page: requests.Response) -> None:
        client.headers["X-CSRFToken"] = re.findall(r'csrf-token" content="([^"]+)', page.text)[0]

    client, password = requests.Session(), secrets.token_hex()
    client.trust_env = False
    office.staff.add("clerk", password, "reviewer", "benchmark")
    take_token(client.get(address))
    take_token(client.post(f"{address}sign-in", {"name": "clerk", "password": password}))
    return client


def work(client: requests.Session, address: str) -> None:
    for _ in range(ITEMS):
        with timed("next item"):
            item = client.post(f"{address}next", json={}).json()["html"]
        assert item.count("<img") >= 4
        document_id, run_id = re.findall(r'data-id="(.*?)" data-run="(.*?)"', item)[0]
        with timed("whole page"):
            assert "<img" in client.post(f"{address}items/{document_id}/pages/1", json={}).text
        with timed("decision"):
            decision = {"action": "pay", "run_id": run_id, "revision": 0}
            client.post(f"{address}items/{document_id}/decision", json=decision).raise_for_status()
    for _ in range(5):
        with timed("next item, under a filter that nothing fits"):
            assert not client.post(f"{address}next?reason=copied", json={}).json()["html"]
        with timed("queue page"):
            client.get(address).raise_for_status()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000)
    documents = parser.parse_args().documents
    with tempfile.TemporaryDirectory() as scratch:
        output = demo(scratch, workers=1).output
        multiply(output, documents)
        add_reviews(output, documents // 100)
        office = Office(output)
        with timed("first index"):
            office.index.sync()
        with serving(office) as address:
            work(signed_in(office, address), address)
        with timed("query: outcomes by reason"):
            connect(output).sql("SELECT reason, count(*) FROM outcomes GROUP BY ALL").fetchall()
        with timed("report on all dates"):
            write_report(output, str(Path(scratch, "all.html")), start=dt.date.min)
        figures: dict[str, Any] = {"documents": documents, "index_mb": office.index.path.stat().st_size >> 20}
    for name, times in seconds.items():
        wall, cpu = ([round(1000 * each) for each in column] for column in zip(*times, strict=True))
        figures[name] = {"median_ms": statistics.median(wall), "max_ms": max(wall), "cpu_ms": statistics.median(cpu)}
        print(f"{name:<45}{figures[name]}")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
