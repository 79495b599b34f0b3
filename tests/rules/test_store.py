import datetime as dt
import pickle
import shutil
import stat
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from inkaudit.models.bundle import load_models, seal
from inkaudit.pipeline import ReferenceStore, enroll, reembed, reinstate, revoke
from inkaudit.pipeline.describing import sole_ink
from inkaudit.schemas.errors import InkauditError, UsageError
from inkaudit.schemas.policy import Policy
from inkaudit.schemas.verdicts import Claim
from inkaudit.transforms.match import judge
from inkaudit.transforms.verify import describe

DAY = dt.date(2027, 1, 4)
DATED = "account,signer,path,valid_from,valid_to"


def put(csv, store, **options):
    return enroll(csv, store, workers=1, **options)


def signers(store, account="1", on=DAY, routing=None, version=None):
    return [each.signer for each in ReferenceStore(store, version).specimens(account, routing, on)]


@pytest.fixture
def verdict(store, scans, models):
    def of(name, account="1", on=DAY, amount=10):
        ink = sole_ink(scans(name).read_bytes(), models)
        return judge(Claim((account,), on, amount=Decimal(amount)), [ink], ReferenceStore(store), Policy(), models)

    return of


@pytest.mark.parametrize("place", ["store", "gcs_bucket"])
def test_a_specimen_comes_back_with_its_terms_ink_and_template(request, place, scans, specimens_csv, models):
    uri = request.getfixturevalue(place)
    columns = "account,signer,path,routing,group,limit,facsimile,valid_from,valid_to"
    row = ("00-12 3", "Signer A", scans("a1"), "123456780", "A", "500.50", "yes", "2020-01-01", "2030-12-31")
    assert put(specimens_csv(row, ("7", "Signer B", scans("b1")), columns=columns), uri).enrolled == 2
    store = pickle.loads(pickle.dumps(ReferenceStore(uri)))
    [found], [other] = store.specimens("00123", "123456780", DAY), store.specimens("7", None, DAY)
    assert (found.group, found.limit, found.facsimile) == ("A", Decimal("500.50"), True)
    assert (found.valid_from, found.valid_to) == (dt.date(2020, 1, 1), dt.date(2030, 12, 31))
    ink = sole_ink(scans("a1").read_bytes(), models)
    assert np.array_equal(store.ink(found.reference_id).strokes, ink.strokes)
    assert (
        store.templates([other, found], models)[1].to_bytes() == describe([ink], models, reference=True)[0].to_bytes()
    )
    assert store.specimens("123", "123456780", DAY) == store.specimens("00123", "000000000", DAY) == []
    assert store.specimens("00123", None, DAY) == []


def test_bad_rows_are_listed_and_the_rest_kept(store, scans, specimens_csv, tmp_path):
    Image.new("L", (400, 150), 250).save(tmp_path / "blank-99887766.png")
    (tmp_path / "notes.png").write_text("no picture")
    rows = [("1", "A", scans("a1")), ("9988-7766", "B", "blank-99887766.png"), ("3", "C", "absent.png")]
    result = put(specimens_csv(*rows, ("4", "D", "notes.png"), ("", "E", scans("e1"))), store)
    assert (result.enrolled, [refusal.line for refusal in result.refused]) == (1, [3, 4, 5, 6])
    assert "blank-<account>.png" in result.refused[0].cause
    assert "No such file" in result.refused[1].cause
    assert [each.signer for each in ReferenceStore(store).listing()] == ["A"]


def test_no_store_is_made_if_no_row_works(store, specimens_csv):
    assert put(specimens_csv(("1", "A", "absent.png")), store).enrolled == 0
    with pytest.raises(UsageError, match="no reference store"):
        ReferenceStore(store)


def test_an_address_of_another_kind_is_not_taken_for_a_folder(scans, specimens_csv):
    with pytest.raises(UsageError, match="neither"):
        put(specimens_csv(("1", "A", scans("a1"))), "s3://bucket/references")


def test_one_image_serves_one_person_on_any_number_of_accounts(store, scans, specimens_csv, tmp_path):
    Image.open(scans("a1")).save(tmp_path / "resaved.tif")
    rows = [("1", "A", scans("a1")), ("2", "a", scans("a1")), ("3", "B", scans("b1")), ("3", "C", scans("b1"))]
    first = put(specimens_csv(*rows), store)
    assert (first.enrolled, [refusal.line for refusal in first.refused]) == (2, [4, 5])
    second = put(specimens_csv(("4", "D", "resaved.tif"), ("5", "A", "resaved.tif"), ("3", "B", scans("b1"))), store)
    assert (second.enrolled, [refusal.line for refusal in second.refused]) == (2, [2])
    assert "another signer" in second.refused[0].cause


def test_a_rescaled_copy_cannot_stand_for_a_co_signer(store, scans, specimens_csv, tmp_path):
    original = Image.open(scans("a1"))
    original.resize((original.width * 3 // 2, original.height * 3 // 2)).save(tmp_path / "larger.jpg")
    put(specimens_csv(("1", "A", scans("a1"))), store)
    result = put(specimens_csv(("1", "B", "larger.jpg"), ("1", "C", scans("c1"))), store)
    assert ([refusal.line for refusal in result.refused], signers(store)) == ([2], ["A", "C"])


def test_enrolling_again_changes_nothing_or_only_the_terms(store, scans, specimens_csv):
    def with_limit(limit):
        return put(specimens_csv(("1", "A", scans("a1"), limit), columns="account,signer,path,limit"), store)

    results = [with_limit(100), with_limit("100.00"), with_limit(900)]
    assert [(each.enrolled, each.unchanged, each.version) for each in results] == [(1, 0, 1), (0, 1, 1), (1, 0, 2)]
    assert [[each.limit for each in ReferenceStore(store, n).listing()] for n in (1, 2)] == [[100], [900]]
    assert len(list(Path(store, "packs").iterdir())) == 1


def test_a_document_is_judged_by_the_specimens_valid_on_its_date(store, scans, specimens_csv):
    rows = ("1", "Old", scans("a1"), "", "2025-06-30"), ("1", "New", scans("b1"), "2025-06-30", "")
    put(specimens_csv(*rows, columns=DATED), store)
    found = [signers(store, on=dt.date(2025, 6, 29) + dt.timedelta(days)) for days in range(3)]
    assert found == [["Old"], ["Old", "New"], ["New"]]


def test_a_replaced_specimen_still_serves_older_documents(store, scans, specimens_csv):
    put(specimens_csv(("1", "A", scans("a1")), ("1", "B", scans("b1"))), store)
    assert put(specimens_csv(("1", "A", scans("a2"), DAY, ""), columns=DATED), store, replace=True).replaced == 1
    before, after = (ReferenceStore(store).specimens("1", None, day) for day in (DAY - dt.timedelta(1), DAY))
    assert {(each.signer, each.valid_from) for each in before} == {("A", None), ("B", None)}
    assert {(each.signer, each.valid_from) for each in after} == {("A", DAY), ("B", None)}


def test_a_revocation_outlasts_enrolling_again_but_not_reinstating(store, scans, specimens_csv):
    csv = specimens_csv(("1", "A", scans("a1")), ("1", "B", scans("b1")))
    put(csv, store)
    assert revoke(store, "1", "a") == 1
    assert revoke(store, "1", start=DAY) == 1
    assert (signers(store), signers(store, on=dt.date(2001, 1, 1))) == ([], ["B"])
    assert len(put(csv, store).refused) == 2
    assert reinstate(store, "1", "A") == 1
    assert signers(store) == ["A"]
    with pytest.raises(UsageError, match="No specimen"):
        revoke(store, "01")


def test_an_image_enrolled_for_the_wrong_person_can_go_to_the_right_one(store, scans, specimens_csv):
    put(specimens_csv(("1", "Wrong", scans("a1"))), store)
    revoke(store, "1")
    assert put(specimens_csv(("1", "Right", scans("a1"))), store).enrolled == 1
    with pytest.raises(UsageError, match="another signer"):
        reinstate(store, "1", "Wrong")


def test_a_run_keeps_the_version_it_pinned(store, scans, specimens_csv):
    put(specimens_csv(("1", "A", scans("a1"))), store)
    shipped_to_a_worker = pickle.dumps(ReferenceStore(store))
    revoke(store, "1")
    put(specimens_csv(("1", "B", scans("b1"))), store)
    assert [each.signer for each in pickle.loads(shipped_to_a_worker).specimens("1", None, DAY)] == ["A"]
    assert [signers(store, version=version) for version in (1, 2, 3)] == [["A"], [], ["B"]]
    with pytest.raises(UsageError, match="no version 4"):
        ReferenceStore(store, 4)


def test_a_signature_is_compared_only_on_its_own_account(store, scans, specimens_csv, verdict):
    put(specimens_csv(("1", "A", scans("a1")), ("1", "B", scans("b1")), ("2", "C", scans("c1"))), store)
    assert (verdict("a2").matches[0].signer.name, verdict("b2").matches[0].signer.name) == ("A", "B")
    assert verdict("c2").decision != "accept"
    assert verdict("c2", account="3").reason == "no_reference"
    assert verdict("a1").reason == "copied"


def test_several_specimens_are_one_signer_with_the_lowest_limit(store, scans, specimens_csv, verdict):
    rows = ("1", "A", scans("a1"), 500, ""), ("1", "a", scans("a2"), "", "yes")
    put(specimens_csv(*rows, columns="account,signer,path,limit,facsimile"), store)
    stamped = verdict("a2")
    assert stamped.reason == "matched"
    assert ReferenceStore(store).specimen(stamped.matches[0].reference_id).facsimile
    assert verdict("a2", amount=501).reason == "mandate_not_met"


def test_a_store_of_the_first_format_opens_and_is_embedded_afresh(store, scans, specimens_csv, models):
    """The fixture was written by the first release, under models that no release has. Never regenerate it."""
    shutil.copytree(Path(__file__).parent / "store-format-1", store)
    old = ReferenceStore(store)
    assert (old.version, old.stale(models), signers(store, "007", version=1)) == (2, 2, ["Signer B"])
    assert signers(store, "007") == []
    [specimen] = old.specimens("000123", "123456780", DAY)
    assert (specimen.signer, specimen.group, specimen.limit) == ("Signer A", "A", Decimal("500.50"))
    assert old.ink(next(old.listing("007")).reference_id).trace.time_ms is not None
    fresh = describe([old.ink(specimen.reference_id)], models, reference=True)[0].to_bytes()
    assert old.templates([specimen], models)[0].to_bytes() == fresh
    assert (reembed(store, workers=1), reembed(store, workers=1)) == (2, 0)
    assert ReferenceStore(store).stale(models) == 0
    assert ReferenceStore(store).templates([specimen], models)[0].to_bytes() == fresh
    assert put(specimens_csv(("1", "C", scans("c1"))), store).version == 4


def test_other_weights_never_see_the_old_templates(store, scans, specimens_csv, models, tmp_path):
    put(specimens_csv(("1", "A", scans("a1"))), store)
    folder = shutil.copytree(models.folder, tmp_path / "tuned")
    (folder / "more-weights.json").write_text("{}")
    seal(folder, "tuned")
    tuned = load_models(str(folder))
    assert (ReferenceStore(store).stale(models), ReferenceStore(store).stale(tuned)) == (0, 1)
    assert reembed(store, model=str(folder)) == 1
    assert (ReferenceStore(store).stale(models), ReferenceStore(store).stale(tuned)) == (0, 0)


def test_a_store_of_a_later_format_is_refused(store, scans, specimens_csv):
    csv = specimens_csv(("1", "A", scans("a1")))
    put(csv, store)
    Path(store, "versions", "0000000002.json").write_text('{"format": 2}')
    with pytest.raises(UsageError, match="newer inkaudit"):
        put(csv, store)


@pytest.mark.parametrize("part", ["packs", "catalogues", "versions"])
def test_damage_is_reported_and_never_built_upon(store, scans, specimens_csv, models, part):
    put(specimens_csv(("1", "A", scans("a1"))), store)
    [file] = Path(store, part).iterdir()
    file.write_bytes(file.read_bytes()[:-40] + b"x" * 40)
    with pytest.raises(InkauditError, match="damaged"):
        revoke(store, "1")
        ReferenceStore(store).templates(list(ReferenceStore(store).listing()), models)


def test_the_store_is_its_owner_s_alone(store, scans, specimens_csv):
    put(specimens_csv(("1", "A", scans("a1"))), store)
    paths = [Path(store), *Path(store).rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}


def test_many_accounts_share_a_file_and_are_found_by_index(store, scans, specimens_csv):
    assert put(specimens_csv(*((n, "A", scans("a1")) for n in range(2500))), store).enrolled == 2500
    opened = ReferenceStore(store)
    assert sum(1 for _ in opened.listing()) == 2500
    assert sum(file.stat().st_size for file in Path(store).rglob("*")) < 10**6
    steps = []
    opened.catalogue.connection.set_progress_handler(lambda: steps.append(1), 1)
    assert len(opened.specimens("2499", None, DAY)) == 1
    assert len(steps) < 200
