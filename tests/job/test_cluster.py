"""The same graph beyond one machine: on Dask, and in Cloud Storage."""

import subprocess
import sys

import pytest
from support.audit import contents, put, rows

from inkaudit.pipeline import enroll, run
from inkaudit.schemas.errors import InkauditError

LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


@pytest.fixture
def cluster(tmp_path, with_fault):
    """A scheduler and two workers, of which one is killed as it is about to finish a unit."""
    scheduler_file = tmp_path / "scheduler.json"
    dask, named = (sys.executable, "-m", "dask"), ("--scheduler-file", scheduler_file)
    fault = with_fault(act="kill", at="/documents/", once=str(tmp_path / "struck"))
    scheduler = subprocess.Popen([*dask, "scheduler", "--port", "0", *LOOPBACK, *named])
    worker = [*dask, "worker", "--no-nanny", "--nthreads", "2", "--local-directory", tmp_path, *LOOPBACK, *named]
    workers = [subprocess.Popen(worker, env=fault) for _ in range(2)]
    yield scheduler_file, workers
    for process in (*workers, scheduler):
        process.kill()
        process.wait()


def test_dask_with_a_worker_killed_gives_the_local_runners_tables(cluster, command, night, audit):
    (scheduler_file, workers), (path, expected) = cluster, night
    status, said = command("--dask_scheduler_file", scheduler_file, path, "--runner", "dask")
    assert status == 0, said
    assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]
    assert contents(audit) == expected
    assert [row["runner"] for row in rows(audit, "runs")] == ["dask"]


def test_input_store_and_output_in_cloud_storage(gcs_bucket, gcs_emulator, night, specimens):
    path, expected = night
    enroll(specimens, f"{gcs_bucket}/store", workers=1)
    put(f"{gcs_bucket}/in/night.x937", path.read_bytes())
    places = {"output": f"{gcs_bucket}/audit", "references": f"{gcs_bucket}/store"}
    # The eleventh upload is refused for good; before that, one is dropped and one loses its answer.
    uploads = iter([503, None, None, "lost", *[None] * 6, 403])
    gcs_emulator.fault = lambda method, _: next(uploads, None) if method == "POST" else None
    with pytest.raises(InkauditError, match="resumes"):
        run(f"{gcs_bucket}/in", **places)
    assert 0 < len(rows(places["output"])) < 104
    assert run(f"{gcs_bucket}/in/*.x937", **places).resumed
    assert contents(places["output"]) == expected and len(rows(places["output"], "runs")) == 1
