"""The web application: its guards, its error pages and signing in."""

import hashlib
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFProtect
from werkzeug.exceptions import HTTPException

from ...schemas.errors import InkauditError, UsageError
from ..report.pages import TEMPLATES, furnish
from . import admin_pages, clerk_pages
from .decisions import ConflictError
from .office import Office, office
from .queue import release
from .staff import ATTEMPTS, LOCK_SECONDS, SHORTEST_PASSWORD

LARGEST_UPLOAD = 64 * 2**20
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
OPEN_ENDPOINTS = ("static", "door.base_style", "door.sign_in")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}

door = Blueprint("door", __name__, template_folder=TEMPLATES)  # The reports' templates are shared.


def create_app(served: Office, public_url: str | None = None) -> Flask:
    """`public_url` is the address that clerks type, if a proxy stands before the server."""
    public, secret = urlsplit(public_url or ""), served.staff.secret_key()
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=secret,
        # Browsers share cookies between the ports of one host.
        SESSION_COOKIE_NAME=f"inkaudit-{hashlib.sha256(secret.encode()).hexdigest()[:8]}",
        SESSION_COOKIE_SAMESITE="Strict",
        SESSION_COOKIE_SECURE=public.scheme == "https",
        TRUSTED_HOSTS=[*LOOPBACK_NAMES, *filter(None, [public.netloc])],
        MAX_CONTENT_LENGTH=LARGEST_UPLOAD,
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.extensions["office"] = served
    furnish(app.jinja_env).globals |= {"SHORTEST_PASSWORD": SHORTEST_PASSWORD, "office": served}
    for pages in (door, clerk_pages.pages, admin_pages.pages):
        app.register_blueprint(pages)
    CSRFProtect(app)
    return app


@door.before_app_request
def require_sign_in() -> ResponseReturnValue | None:
    if isinstance(request.routing_exception, HTTPException) and request.routing_exception.code == 400:
        return "This server does not answer to that name. Give `inkaudit review` its address as --public-url.", 400
    g.user = office().staff.signed_in(session.get("token", ""))
    if g.user or request.endpoint in OPEN_ENDPOINTS:
        return None
    if request.is_json:
        abort(401, "Your session has ended, and nothing was recorded. Reload the page to sign in again.")
    return redirect(url_for("door.sign_in"))


@door.after_app_request
def add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


@door.app_errorhandler(HTTPException)
@door.app_errorhandler(InkauditError)
@door.app_errorhandler(OSError)
def explain(error: Exception) -> ResponseReturnValue:
    status, words = (409 if isinstance(error, ConflictError) else 400), str(error)
    if isinstance(error, OSError):
        status, words = 503, f"Storage failed: {error}"
    elif isinstance(error, HTTPException):
        too_large = f"An upload may have {LARGEST_UPLOAD >> 20} MB."
        status, words = error.code or 500, too_large if error.code == 413 else str(error.description)
    return ({"problem": words} if request.is_json else render_template("problem.html", problem=words)), status


@door.get("/base.css")
def base_style() -> Response:
    return Response(render_template("base.css"), mimetype="text/css", headers={"Cache-Control": "max-age=600"})


@door.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html")
    if token := office().staff.sign_in(request.form["name"].strip(), request.form["password"]):
        session.clear()
        session["token"] = token
        return redirect(url_for("clerk.queue"))
    wait = f"After {ATTEMPTS} wrong tries, an account is locked for {LOCK_SECONDS // 60} minutes."
    flash(f"The name or the password is wrong. {wait}", "reject")
    return render_template("sign_in.html"), 401


@door.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    release(office().index, g.user.name)
    office().staff.sign_out(session["token"])
    session.clear()
    return redirect(url_for("door.sign_in"))


@door.route("/password", methods=["GET", "POST"])
def password() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("password.html")
    staff, name, new = office().staff, g.user.name, request.form["new"]
    if new != request.form["again"]:
        raise UsageError("The two new passwords differ.")
    if not staff.sign_in(name, request.form["current"]):
        raise UsageError("Your current password is wrong.")
    staff.set_password(name, new, by=name)
    flash("Your password is changed. Sign in with the new one.", "accept")
    return redirect(url_for("door.sign_in"))
