"""What only administrators can do: users, specimens, models and diagnostics."""

import datetime as dt
import tempfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...models.bundle import SHIPPED, load_models
from ...schemas.errors import InkauditError, UsageError
from ...schemas.manifest import SpecimenEntry
from .. import upkeep
from ..enrollment import enroll_rows
from ..report.dossier import open_store, specimen_pictures
from .diagnostics import diagnose
from .office import office, parsed
from .staff import ROLES

SPECIMENS_SHOWN = 60

pages = Blueprint("admin", __name__, url_prefix="/admin")


@pages.before_request
def require_administrator() -> None:
    if not g.user.is_administrator:
        abort(403, "Only an administrator can do this.")


@pages.get("/users")
def users() -> str:
    return render_template("users.html", users=office().staff.users(), roles=ROLES)


@pages.post("/users")
def change_user() -> ResponseReturnValue:
    staff, form, by = office().staff, request.form, g.user.name
    name = form["name"].strip()
    changes: dict[str, Callable[[], None]] = {
        "add": lambda: staff.add(name, form["password"], form["role"], by),
        "password": lambda: staff.set_password(name, form["password"], by),
        "role": lambda: staff.set_role(name, form["role"], by),
        "disable": lambda: staff.set_active(name, False, by),
        "enable": lambda: staff.set_active(name, True, by),
    }
    return _attempt(changes.get(form["change"]) or abort(400), url_for(".users"))


@pages.get("/specimens")
def specimens() -> str:
    store, account = open_store(office().folder), request.args.get("account", "").strip()
    found = list(islice(store.listing(account), SPECIMENS_SHOWN)) if store and account else []
    pictures = specimen_pictures(store, found) if store else []
    return render_template("specimens.html", store=store, account=account, specimens=pictures, today=dt.date.today())


@pages.post("/specimens")
def change_specimen() -> ResponseReturnValue:
    form = request.form
    change = {"enroll": _enroll, "revoke": _revoke, "reinstate": _reinstate}.get(form["change"]) or abort(400)
    store = office().folder.store_location() or abort(400, "There is no reference store.")
    return _attempt(lambda: change(store), url_for(".specimens", account=form["account"]))


def _enroll(store: str) -> None:
    with tempfile.TemporaryDirectory(prefix="inkaudit-upload-") as scratch:
        path = Path(scratch, "upload")
        request.files["file"].save(path)
        entry = parsed(SpecimenEntry, request.form, path=str(path))
        latest = next(reversed(office().folder.runs.values()), None)
        model, replace = latest["model_folder"] if latest else None, "replace" in request.form
        outcome = enroll_rows([entry], store, model=model, workers=1, replace=replace)
    if outcome.refused:
        raise UsageError(outcome.refused[0].cause)
    office().staff.log(g.user.name, f"Enrolled a specimen, as version {outcome.version} of the store")


def _revoke(store: str) -> None:
    reference_id = request.form["reference_id"]
    upkeep.revoke(store, request.form["account"], reference_id=reference_id)
    office().staff.log(g.user.name, f"Revoked specimen {reference_id}")


def _reinstate(store: str) -> None:
    reference_id = request.form["reference_id"]
    upkeep.reinstate(store, request.form["account"], reference_id=reference_id)
    office().staff.log(g.user.name, f"Reinstated specimen {reference_id}")


@pages.get("/models")
def models() -> str:
    retraining = office().retraining
    return render_template(
        "models.html",
        choices=_model_choices(),
        chosen=office().staff.chosen_model() or "",
        attempts=retraining.attempts(),
        running=retraining.is_running,
    )


@pages.post("/models")
def change_model() -> ResponseReturnValue:
    change = {"choose": _choose, "train": _train, "stop": office().retraining.stop}.get(request.form["change"])
    return _attempt(change or abort(400), url_for(".models"))


def _model_choices() -> dict[str, str]:
    """Names by folder. Only these can be chosen, so that the page is no way to probe the server's disk."""
    used = {run["model_folder"]: run["model_version"] for run in office().folder.runs.values() if run["model_folder"]}
    trained = (attempt.folder for attempt in office().retraining.attempts() if attempt.state == "ready")
    return {
        "": "The model folder that each item's run used",
        str(SHIPPED): "The models shipped with inkaudit",
        **{folder: f"Used by a run: version {version}" for folder, version in used.items()},
        **{str(folder): f"Retrained here: {folder.name}" for folder in trained},
    }


def _choose() -> None:
    folder = request.form["folder"]
    if folder not in _model_choices():
        raise UsageError("That is not one of the listed models.")
    load_models(folder or None)  # Refuses a damaged folder now, and not at a clerk's next crop.
    office().staff.choose_model(folder or None, g.user.name)


def _train() -> None:
    target = office().retraining.start(office().staff.chosen_model())
    office().staff.log(g.user.name, f"Started training {target.name}")


@pages.get("/diagnostics")
def diagnostics() -> str:
    return render_template("diagnostics.html", **diagnose(office()))


def _attempt(change: Callable[[], None], back: str) -> ResponseReturnValue:
    try:
        change()
        flash("Done.", "accept")
    except InkauditError as error:
        flash(str(error), "reject")
    return redirect(back)
