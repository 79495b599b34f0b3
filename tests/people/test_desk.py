"""Crops, uploads, specimens, labels and models, on the tables of real runs."""

import io
import re
import shutil
import time
from importlib.util import find_spec

import numpy as np
import pytest
from support.audit import rows
from support.clerks import Visitor, decide

from inkaudit.models.bundle import SHIPPED, load_models
from inkaudit.pipeline import ReferenceStore, compare, connect
from inkaudit.pipeline.review import app as application
from inkaudit.pipeline.review.app import create_app
from inkaudit.schemas.errors import InkauditError
from inkaudit.transforms.read import read_parts
from inkaudit.transforms.read.labels import read_labels


def judged(real, name):
    """The latest judgement's first signature, with a box a little wider than it."""
    sql = """SELECT run_id, signatures.score, page, x - 0.01 AS x, y - 0.02 AS y, width + 0.015 AS width,
        height + 0.04 AS height FROM outcomes JOIN signatures USING (document_id, run_id) WHERE document_id = ?"""
    run_id, score, *box = connect(real.output).execute(sql, [real.ids[name]]).fetchone()
    return run_id, score, dict(zip(("page", "x", "y", "width", "height"), box, strict=True))


def upload(visitor, file, **form):
    return visitor.submit("/verify", file=(io.BytesIO(file.read_bytes()), file.name), **form)


def score_on(page):
    return float(re.search(r"Score</span> <strong>([\d.]+)", page)[1])


def test_every_item_opens_with_its_page(real, visit_real):
    clerk = visit_real("clerk-a")
    for name, document_id in real.ids.items():
        assert clerk.get(f"/items/{document_id}").status_code == 200
        assert ("<img" in clerk.call(f"/items/{document_id}/pages/1").json["html"]) == (name != "broken.pdf")
    assert "cannot be shown" in clerk.call(f"/items/{real.ids['stranger.tif']}/pages/2").json["html"]
    assert "Case file: Check 1001" in clerk.get(f"/items/{real.ids['check 1']}/case-file").text


def test_a_crop_is_scored_and_goes_with_the_decision(real, visit_real):
    clerk, item = visit_real("clerk-a"), f"/items/{real.ids['check 1']}"
    run_id, score, box = judged(real, "check 1")
    answer = clerk.call(f"{item}/crop", **box).json
    assert "Your crop, compared with Signer A" in answer["html"]

    decision = {"action": "pay", "run_id": run_id, "revision": 0, "crop": answer["crop"]}
    assert clerk.call(f"/items/{real.ids['check 2']}/decision", **decision).status_code == 400
    clerk.call(f"{item}/decision", **decision)
    [review] = rows(real.output, "reviews")
    assert review["crop_x"] == pytest.approx(box["x"])
    assert review["crop_score"] == pytest.approx(score_on(answer["html"]), abs=0.001)
    assert review["crop_score"] == pytest.approx(score, abs=0.25)


def test_a_crop_of_bare_paper_or_without_a_specimen_says_so(real, visit_real):
    clerk = visit_real("clerk-a")
    bare = clerk.call(f"/items/{real.ids['lease.tif']}/crop", page=1, x=0, y=0, width=0.03, height=0.02)
    assert "no handwriting" in bare.json["problem"]
    unknown = clerk.call(f"/items/{real.ids['stranger.tif']}/crop", **judged(real, "stranger.tif")[2])
    assert "no specimen to compare it with" in unknown.json["html"]


def test_an_upload_is_judged_as_a_run_would_and_not_kept(real, visit_real):
    clerk, before = visit_real("clerk-a"), rows(real.output)
    page = upload(clerk, real.home / "pad.json", account="7-7-7").text
    assert "Compared with &lt;b&gt;Signer P" in page
    assert score_on(page) == pytest.approx(judged(real, "lease.tif")[1], abs=0.001)
    assert (
        "Compared with Signer A, page 2" in upload(clerk, real.home / "contract-incomplete.pdf", account="0010001").text
    )
    assert rows(real.output) == before


@pytest.mark.parametrize(
    ("name", "form", "words"),
    [
        ("stranger.tif", {"account": "888"}, "No specimen on file"),
        ("broken.pdf", {"account": "777"}, "<h2>Unreadable"),
        ("policy.toml", {"account": "777"}, "<h2>Unreadable"),
        ("cash-letter.x937", {"account": "777"}, "Upload one document"),
        ("stranger.tif", {"account": ""}, "Name the account"),
        ("stranger.tif", {"account": "777", "amount": "-5"}, "amount: is not an amount"),
    ],
)
def test_an_upload_that_cannot_be_compared_says_why(real, visit_real, name, form, words):
    assert words in upload(visit_real("clerk-a"), real.home / name, **form).text


def test_an_upload_over_the_limit_is_refused(real, real_office, monkeypatch):
    monkeypatch.setattr(application, "LARGEST_UPLOAD", 2000)
    answer = upload(Visitor(create_app(real_office), "clerk-a"), real.home / "lease.tif", account="777")
    assert answer.status_code == 413


def test_an_administrator_enrolls_and_revokes(real, open_office, tmp_path):
    store = shutil.copytree(real.home / "store", tmp_path / "store")
    administrator = Visitor(create_app(open_office(real.output, references=str(store))), "admin")

    def enroll(name, **form):
        file = (io.BytesIO((real.home / name).read_bytes()), name)
        return administrator.submit("/admin/specimens", change="enroll", account="888", file=file, **form).text

    assert "notice reject" in enroll("broken.pdf", signer="Signer S")
    assert 'alt="Signer S"' in enroll("stranger.tif", signer="Signer S", limit="1,000.00")
    [specimen] = ReferenceStore(store).listing("888")
    assert specimen.limit == 1000
    assert "Copy of the specimen" in upload(administrator, real.home / "stranger.tif", account="888", amount="5").text
    administrator.submit("/admin/specimens", change="revoke", account="888", reference_id=specimen.reference_id)
    assert "No specimen on file" in upload(administrator, real.home / "stranger.tif", account="888").text


def test_decisions_become_labelled_signatures(cli, real, real_office, tmp_path):
    with pytest.raises(InkauditError, match="No decision gives a labelled signature"):
        cli("export", "labels", real.output, "--output", tmp_path / "labels")
    for name in ("check 1", "lease.tif", "check 10", "stranger.tif", "contract-complete.pdf"):
        decide(real_office, real.ids[name], "pay")
    decide(real_office, real.ids["check 4"], "return", return_code="L")
    decide(real_office, real.ids["check 2"], "return", return_code="U")
    decide(real_office, real.ids["check 3"], "escalate")

    said = cli("export", "labels", real.output, "--output", tmp_path / "labels").output
    assert "2 genuine, 1 forged and 2 specimens" in said
    labels = read_labels(str(tmp_path / "labels" / "labels.csv"))
    [genuine], [forged], [pen] = (
        [each for each in labels if f"/{real.ids[name]}." in each.path] for name in ("check 1", "check 4", "lease.tif")
    )
    assert (genuine.label, forged.label, pen.label) == ("genuine", "forged", "genuine")
    assert genuine.writer == forged.writer != pen.writer
    [exported], [original] = read_parts(pen.path), read_parts(real.home / "pad.json")
    assert np.allclose(np.diff(exported.time_ms), np.diff(original.time_ms))
    [specimen] = (each for each in labels if each.writer == genuine.writer and "specimen-" in each.path)
    assert compare(specimen.path, genuine.path).comparison.score == pytest.approx(judged(real, "check 1")[1], abs=0.25)


@pytest.mark.skipif(not find_spec("keras"), reason="the extra `train` is not installed")
def test_retraining_runs_the_train_command_and_keeps_no_signatures(real, real_office, visit_real):
    administrator = visit_real("admin")
    decide(real_office, real.ids["check 1"], "pay")
    administrator.submit("/admin/models", change="train")
    assert "running already" in administrator.submit("/admin/models", change="train").text
    while real_office.retraining.is_running:
        time.sleep(0.2)
    [attempt] = real_office.retraining.attempts()
    assert attempt.state == "failed"
    assert re.search(r"Exported 1 genuine.*Error: .*writers", attempt.log, re.DOTALL)
    assert not list(real_office.state.rglob("*.png"))


def test_the_chosen_model_scores_the_crops(real, real_office, visit_real):
    administrator, trained = visit_real("admin"), real_office.state / "models" / "20270104-120000"
    shutil.copytree(SHIPPED, trained)
    (trained / "another.json").write_text("{}")
    assert "not one of the listed" in administrator.submit("/admin/models", change="choose", folder=trained).text
    trained.with_suffix(".log").touch()
    administrator.submit("/admin/models", change="choose", folder=trained)

    item, (run_id, _, box) = f"/items/{real.ids['check 1']}", judged(real, "check 1")
    crop = administrator.call(f"{item}/crop", **box).json["crop"]
    administrator.call(f"{item}/decision", action="pay", run_id=run_id, revision=0, crop=crop)
    assert (
        rows(real.output, "reviews")[0]["crop_model_hash"] == load_models(str(trained)).digest != load_models().digest
    )
