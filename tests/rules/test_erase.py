import datetime as dt
import stat
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

from inkaudit.models.ink_codec import encode_ink
from inkaudit.models.synthetic.contracts import draw_contract
from inkaudit.models.synthetic.writers import Writer
from inkaudit.pipeline import ReferenceStore, enroll, erase, revoke, run
from inkaudit.pipeline.store.packs import PackWriter
from inkaudit.schemas.errors import UsageError
from inkaudit.transforms import storage

GONE, KEPT = "0099887766", "0011223344"


@pytest.fixture
def csv(scans, specimens_csv):
    return specimens_csv((KEPT, "Signer Kept", scans("b1")), (GONE, "Signer Gone", scans("a1")))


def traces_of(uri, models):
    """The bytes that must not outlive an erasure."""
    store = ReferenceStore(uri)
    [specimen] = store.listing(GONE)
    template = store.templates([specimen], models)[0]
    return [GONE.encode(), b"Signer Gone", encode_ink(template.ink), template.to_bytes()]


def left_of(traces, uri):
    files = [file.uri for file in storage.list_files(uri)] + [str(path) for path in Path(uri).rglob(".*")]
    return [trace for trace in traces if any(trace in storage.read_bytes(file) for file in files)]


@pytest.mark.parametrize("place", ["store", "gcs_bucket"])
def test_no_byte_of_the_account_is_left_in_any_version(request, place, csv, models):
    uri = request.getfixturevalue(place)
    enroll(csv, uri)
    revoke(uri, GONE, start=dt.date(2030, 1, 1))
    traces, opened_before = traces_of(uri, models), ReferenceStore(uri)
    [kept] = opened_before.listing(KEPT)
    assert left_of(traces, uri) == traces
    assert erase("00-9988 7766", uri).specimens == 1
    assert left_of(traces, uri) == []
    assert [each.signer for each in ReferenceStore(uri, 1).listing()] == ["Signer Kept"]
    assert opened_before.ink(kept.reference_id).strokes.any()
    assert erase(GONE, uri).specimens == 0
    assert enroll(csv, uri).enrolled == 1


def test_what_a_killed_enrollment_left_goes_too(store, csv, models):
    enroll(csv, store)
    traces, orphans = traces_of(store, models), PackWriter(store)
    orphans.add(traces[2])
    orphans.flush()
    Path(store, "packs", f".{'0' * 16}.partial").write_bytes(traces[3])
    erase(GONE, store)
    assert left_of(traces, store) == []


def test_an_interrupted_erasure_is_finished_by_the_next(tmp_path, csv, models, monkeypatch):
    for failing in count():
        store, calls = str(tmp_path / f"store-{failing}"), count()
        enroll(csv, store)
        traces = traces_of(store, models)

        def fragile(real, calls=calls, failing=failing):
            def call(*arguments, **options):
                if next(calls) == failing:
                    raise OSError("The storage went away.")
                return real(*arguments, **options)

            return call

        with monkeypatch.context() as patch:
            for name in ("write_bytes", "create", "delete"):
                patch.setattr(storage, name, fragile(getattr(storage, name)))
            try:
                erase(GONE, store)
                break
            except OSError:
                pass
        erase(GONE, store)
        assert left_of(traces, store) == []
        assert ReferenceStore(store).ink(next(ReferenceStore(store).listing(KEPT)).reference_id)
    assert failing >= 5


def test_an_image_that_another_account_uses_stays_and_is_counted(store, scans, specimens_csv):
    enroll(specimens_csv((GONE, "A", scans("a1")), (KEPT, "A", scans("a1"))), store)
    assert erase(GONE, store).images_shared == 1
    [kept] = ReferenceStore(store).listing()
    assert ReferenceStore(store).ink(kept.reference_id)


def test_another_bank_s_account_of_that_number_is_spared(store, scans, specimens_csv):
    rows = (GONE, "A", scans("a1"), "123456780"), (GONE, "B", scans("b1"), "011000015")
    enroll(specimens_csv(*rows, columns="account,signer,path,routing"), store)
    with pytest.raises(UsageError, match="--routing"):
        erase(GONE, store)
    erase(GONE, store, routing="123456780")
    assert [each.signer for each in ReferenceStore(store).listing()] == ["B"]


def test_a_wrong_folder_is_refused_before_anything_is_erased(store, csv, tmp_path):
    enroll(csv, store)
    with pytest.raises(UsageError, match="not the output"):
        erase(GONE, store, tmp_path / "typo")
    assert ReferenceStore(store).version == 1


def test_thumbnails_go_and_decisions_stay(store, csv, scans, specimens_csv, tmp_path, command):
    enroll(csv, store)
    rng = np.random.default_rng(5)
    [page] = draw_contract([Writer(ord(name)).sign(rng) for name in "ab"])
    Image.fromarray(page.pixels).save(tmp_path / "contract.png")
    rows = [(scans("a2"), GONE, "signature"), (scans("c1"), GONE, "signature"), (scans("b2"), KEPT, "signature")]
    manifest = specimens_csv(*rows, ("contract.png", "", "", f"{GONE};{KEPT}"), columns="path,account,kind,parties")
    policy, audit, vault = tmp_path / "policy.toml", tmp_path / "audit", tmp_path / "vault"
    policy.write_text("[thresholds]\naccept = 0.1")
    run(manifest=manifest, references=store, policy=policy, output=audit, evidence=vault, workers=1)
    tables = {file: file.read_bytes() for file in audit.rglob("*.parquet")}

    printed = command("erase", "--account", GONE, "--references", store, "--output", audit).output

    assert "Erased 3 thumbnails" in printed
    assert GONE not in printed
    kept = {row["signature_id"] for row in pq.read_table(audit / "parties").to_pylist() if row["account"] == KEPT}
    assert set(pq.read_table(vault / "evidence")["signature_id"].to_pylist()) == kept
    assert tables == {file: file.read_bytes() for file in audit.rglob("*.parquet")}
    assert {stat.S_IMODE(file.stat().st_mode) for file in vault.rglob("*.parquet")} == {0o600}
