"""What every signed-in user can do: work the queue, verify an upload, and export returns."""

import io
from typing import Annotated, Any

from flask import Blueprint, abort, current_app, flash, g, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadSignature, URLSafeSerializer
from pydantic import BaseModel, Field

from ...schemas.errors import UsageError
from ...schemas.manifest import Day, ManifestEntry
from ..audit_folder import Row
from ..report.case_file import case_page, sheet_of
from ..report.dossier import dossier_of
from ..report.words import OUTCOMES
from . import queue as work
from .decisions import LONGEST_NOTE, Decision, may_change, record
from .office import office, parsed
from .returns import confirmed_returns, returns_csv
from .scoring import Crop, models_for, rescore, verify_upload

ROWS_PER_PAGE = 50
MOST_EXHIBITS = 12
MOST_COUNTED = 10_000

pages = Blueprint("clerk", __name__)


class Seen(BaseModel):
    seen: Annotated[list[str], Field(max_length=5000)] = []


class Dates(BaseModel):
    start: Day | None = None
    end: Day | None = None


@pages.get("/")
def queue() -> str:
    index, filters = office().index, parsed(work.Filters)
    page = min(max(request.args.get("page", 1, type=int), 1), 10**9)
    work.release(index, g.user.name)
    statuses = dict.fromkeys(["pending", "escalate", "pay", "return", filters.status])
    tallies = {status: work.tally(index, filters.model_copy(update={"status": status})) for status in statuses}
    rows = work.listing(index, filters, (page - 1) * ROWS_PER_PAGE, ROWS_PER_PAGE)
    pages_in_all = -(-tallies[filters.status].documents // ROWS_PER_PAGE)
    return render_template(
        "queue.html", filters=filters, query=_query(), tallies=tallies, rows=rows, page=page, pages=pages_in_all
    )


@pages.get("/start")
def start() -> ResponseReturnValue:
    if document_id := work.take_next(office().index, g.user.name, parsed(work.Filters), []):
        return redirect(url_for(".desk", document_id=document_id, **_query()))
    flash("Nothing here is free to decide.", "plain")
    return redirect(url_for(".queue", **_query()))


@pages.get("/items/<document_id>")
def desk(document_id: str) -> str:
    return render_template("desk.html", query=_query(), **_shown(document_id))


@pages.post("/next")
def next_item() -> dict[str, Any]:
    filters = parsed(work.Filters)
    document_id = work.take_next(office().index, g.user.name, filters, parsed(Seen, _body()).seen)
    left = work.count_up_to(office().index, filters, MOST_COUNTED + 1)
    words = f"More than {MOST_COUNTED:,}" if left > MOST_COUNTED else f"{left:,}"
    return (item(document_id) if document_id else {"html": None}) | {"left": words}


@pages.post("/items/<document_id>/open")
def item(document_id: str) -> dict[str, Any]:
    return {"html": render_template("item.html", **_shown(document_id))}


@pages.post("/items/<document_id>/hold")
def hold(document_id: str) -> dict[str, Any]:
    with office().index.writing() as connection:
        return {"held_by": work.try_to_hold(connection, g.user.name, document_id)}


@pages.post("/items/<document_id>/decision")
def decide(document_id: str) -> dict[str, Any]:
    body = _body()
    crop = _crop_columns(body["crop"], document_id) if body.get("crop") else None
    review = record(office().index, g.user, document_id, parsed(Decision, body), crop)
    code = f", code {review['return_code']}" if review["return_code"] else ""
    return {"revision": review["revision"], "words": OUTCOMES[review["action"]] + code}


@pages.post("/items/<document_id>/pages/<int(min=1, max=100000):number>")
def original(document_id: str, number: int) -> dict[str, Any]:
    sheet = sheet_of(office().folder, _opened(document_id).case, number, office().passwords)
    return {"html": render_template("fragment.html", sheet=sheet)}


@pages.post("/items/<document_id>/crop")
def crop(document_id: str) -> dict[str, Any]:
    case = _opened(document_id).case
    models = models_for(case.run, office().staff.chosen_model())
    exhibit, columns = rescore(office().folder, case, parsed(Crop, _body()), models, office().passwords)
    return {"html": render_template("fragment.html", exhibit=exhibit), "crop": _sealer(document_id).dumps(columns)}


@pages.get("/items/<document_id>/case-file")
def case_file(document_id: str) -> ResponseReturnValue:
    page = case_page(office().folder, document_id, office().passwords)
    return _download(page.encode(errors="replace"), f"case-{document_id}.html", "text/html")


@pages.route("/verify", methods=["GET", "POST"])
def verify() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("verify.html")
    upload, named = request.files["file"], ("account", "routing", "amount", "date", "kind")
    try:
        claimed = parsed(ManifestEntry, {name: request.form.get(name, "") for name in named}, path="upload")
        if not claimed.account:
            raise UsageError("Name the account to verify against.")
        chosen = office().staff.chosen_model()
        dossier = verify_upload(office().folder, upload.read(), claimed, chosen, office().passwords)
    except UsageError as error:
        flash(str(error), "reject")
        return render_template("verify.html"), 400
    office().staff.log(g.user.name, f"Verified an upload: {dossier.document['reason']}")
    return render_template("verify.html", dossier=dossier, file_name=upload.filename)


@pages.get("/returns.csv")
def returns() -> ResponseReturnValue:
    dates = parsed(Dates)
    rows = confirmed_returns(office().folder, dates.start, dates.end)
    return _download(returns_csv(rows), "returns.csv", "text/csv")


def _download(data: bytes, name: str, media_type: str) -> ResponseReturnValue:
    response = send_file(io.BytesIO(data), media_type, as_attachment=True, download_name=name)
    response.headers["Cache-Control"] = "no-store"
    return response


def _query() -> dict[str, Any]:
    """The filters in force, to carry from page to page."""
    return {name: value for name, value in request.args.items() if value and name in work.Filters.model_fields}


def _body() -> dict[str, Any]:
    body = request.get_json()
    return body if isinstance(body, dict) else abort(400, "The body must be a JSON object.")


def _opened(document_id: str) -> work.Item:
    return work.open_item(office().index, g.user.name, document_id) or abort(404, "There is no such document.")


def _shown(document_id: str) -> dict[str, Any]:
    opened = _opened(document_id)
    return {
        "item": opened,
        "dossier": dossier_of(office().folder, opened.case, MOST_EXHIBITS),
        "locked": bool(opened.held_by) or not may_change(g.user, opened.reviews[-1] if opened.reviews else None),
        "longest_note": LONGEST_NOTE,
    }


def _sealer(document_id: str) -> URLSafeSerializer:
    """A crop's score travels to the browser and back, and is signed so that the table holds what was computed."""
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt=f"crop of {document_id}")


def _crop_columns(token: object, document_id: str) -> Row:
    try:
        return _sealer(document_id).loads(str(token))
    except BadSignature:
        abort(400, "That crop was not scored for this document.")
