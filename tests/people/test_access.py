import re
import signal
import stat
import subprocess
import sys
import time
import urllib.request

import pytest
from support.audit import rows
from support.clerks import PASSWORD, Visitor

from inkaudit.pipeline.review import staff
from inkaudit.pipeline.review.app import OPEN_ENDPOINTS, create_app
from inkaudit.pipeline.review.server import serving
from inkaudit.schemas.errors import UsageError

PAY = {"action": "pay", "run_id": "run-2", "revision": 0}


def routes(office, method):
    """Every address that needs a user, so that a page added later is tested too."""
    rules = [rule for rule in create_app(office).url_map.iter_rules() if rule.endpoint not in OPEN_ENDPOINTS]
    paths = [rule.rule.replace("<document_id>", "forged") for rule in rules if method in rule.methods]
    return [re.sub(r"<.*>", "1", path) for path in paths]


def is_signed_in(visitor):
    return visitor.get("/").request.path == "/"


def test_nothing_is_served_without_signing_in(office, visit):
    stranger = visit()
    assert {stranger.get(path).request.path for path in routes(office, "GET")} == {"/sign-in"}
    assert {stranger.call(path, **PAY).status_code for path in routes(office, "POST")} == {401}


def test_no_change_is_made_without_the_token_of_ones_own_session(tables, office, visit):
    administrator, other = visit("admin"), visit()
    for path in ["/sign-in", *routes(office, "POST")]:
        for headers in ({}, {"X-CSRFToken": other.token}):
            assert "CSRF" in administrator.client.post(path, json=PAY, headers=headers).json["problem"], path
    assert rows(tables, "reviews") == []


def test_a_reviewer_decides_and_does_not_administer(office, visit):
    clerk, administrator = visit("clerk-a"), visit("admin")
    for path in (path for path in routes(office, "GET") if path.startswith("/admin")):
        assert (clerk.get(path).status_code, administrator.get(path).status_code) == (403, 200)
    assert {clerk.submit(path).status_code for path in routes(office, "POST") if path.startswith("/admin")} == {403}
    assert clerk.call("/items/forged/decision", **PAY).json == {"revision": 1, "words": "Paid"}


def test_passwords_are_hashed_in_files_for_the_owner_alone(cli, tables):
    cli("users", "add", tables, "first", "--role", "administrator", stdin=f"{PASSWORD}\n")
    stored = (tables / "_review" / "staff.sqlite").read_bytes()
    assert b"scrypt:" in stored
    assert PASSWORD.encode() not in stored
    assert [stat.S_IMODE(path.stat().st_mode) for path in sorted(tables.glob("_review*/**/staff.sqlite"))] == [0o600]
    assert stat.S_IMODE((tables / "_review").stat().st_mode) == 0o700
    assert cli("users", "list", tables).stdout.split()[-2:] == ["first", "administrator"]


@pytest.mark.parametrize(
    ("arguments", "password", "cause"),
    [
        (["add", "new"], "too short", "from 12 to"),
        (["add", "CLERK-A"], PASSWORD, "already"),
        (["add", "=two words"], PASSWORD, "A user name has"),
        (["password", "nobody"], PASSWORD, "no user nobody"),
        (["disable", "admin"], "", "only administrator"),
    ],
)
def test_wrong_changes_to_users_are_refused(cli, tables, office, arguments, password, cause):
    before = office.staff.users()
    with pytest.raises(UsageError, match=cause):
        cli("users", arguments[0], tables, arguments[1], stdin=password)
    assert office.staff.users() == before


def test_guessing_locks_an_account_for_a_while(office, visit, monkeypatch):
    assert visit("nobody").signing_in.status_code == 401
    assert not any(office.staff.sign_in("clerk-a", "a wrong guess") for _ in range(staff.ATTEMPTS))
    assert not is_signed_in(visit("clerk-a"))
    later = time.time() + staff.LOCK_SECONDS + 1
    monkeypatch.setattr(staff.time, "time", lambda: later)
    assert is_signed_in(visit("Clerk-A"))


def test_a_session_ends_on_the_server(office, visit, monkeypatch):
    clerk, thief = visit("clerk-a"), visit()
    name = clerk.client.application.config["SESSION_COOKIE_NAME"]
    cookie = clerk.client.get_cookie(name)
    assert (cookie.http_only, cookie.same_site) == (True, "Strict")
    thief.client.set_cookie(name, cookie.value)
    assert is_signed_in(thief)
    clerk.submit("/sign-out")
    assert not is_signed_in(thief)

    clerk, later = visit("clerk-a"), time.time() + staff.SESSION_SECONDS + 60
    monkeypatch.setattr(staff.time, "time", lambda: later)
    assert not is_signed_in(clerk)


def test_an_administrator_manages_users_and_it_is_logged(visit):
    administrator = visit("admin")
    administrator.submit("/admin/users", change="add", name="new", password=PASSWORD, role="reviewer")
    new = visit("new")
    assert is_signed_in(new)
    administrator.submit("/admin/users", change="disable", name="new")
    assert not is_signed_in(new)
    assert not is_signed_in(visit("new"))
    assert (
        "only administrator" in administrator.submit("/admin/users", change="role", name="admin", role="reviewer").text
    )
    assert "Disabled new" in administrator.get("/admin/diagnostics").text


def test_changing_ones_password_takes_the_current_one(visit):
    clerk, new = visit("clerk-a"), "another long password"
    assert "is wrong" in clerk.submit("/password", current="a wrong guess", new=new, again=new).text
    assert "is changed" in clerk.submit("/password", current=PASSWORD, new=new, again=new).text
    assert not is_signed_in(visit("clerk-a"))
    assert is_signed_in(visit("clerk-a", new))


def test_pages_load_nothing_from_elsewhere_and_are_not_cached(visit):
    headers = visit("clerk-a").get("/items/forged").headers
    assert headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert headers["Cache-Control"] == "no-store"


def test_it_answers_only_to_its_own_names(office):
    client = create_app(office, "https://review.example").test_client()
    assert client.get("/sign-in", base_url="http://other.example").status_code == 400
    assert client.post("/sign-in", base_url="http://other.example").status_code == 400
    assert "Secure" in client.get("/sign-in", base_url="https://review.example").headers["Set-Cookie"]


def test_it_works_behind_a_proxy_that_ends_https(office):
    """The proxy speaks plain HTTP to the server, under the server's own name."""
    app = create_app(office, "https://review.example")
    app.config["SESSION_COOKIE_SECURE"] = False  # The test client is on the plain side.
    clerk = Visitor(app, "clerk-a")
    assert clerk.client.get("/start").headers["Location"] == "/items/forged"


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/items/forged/decision", PAY | {"action": "return"}, "a return needs one of the codes"),
        ("/items/forged/decision", PAY | {"action": "burn"}, "action"),
        ("/items/forged/decision", PAY | {"note": "x" * 2001}, "note"),
        ("/items/forged/decision", PAY | {"crop": "made up"}, "not scored for this document"),
        ("/items/forged/decision", PAY | {"revision": 7}, "no earlier decision"),
        ("/items/absent/decision", PAY, "removed"),
        ("/items/absent/open", {}, "no such document"),
        ("/items/forged/crop", {"page": 1, "x": 0.5, "y": 0, "width": 0.6, "height": 1}, "beyond the page"),
        ("/next?least=lots", {}, "least: is not an amount"),
        ("/next?order=random()", {}, "order"),
    ],
)
def test_bad_requests_name_their_cause_and_record_nothing(tables, visit, path, body, cause):
    answer = visit("clerk-a").call(path, **body)
    assert 400 <= answer.status_code < 500
    assert cause in answer.json["problem"]
    assert rows(tables, "reviews") == []


def test_there_is_no_default_user(cli, tables):
    with pytest.raises(UsageError, match="Nobody can sign in yet"):
        cli("review", tables)


def test_another_address_needs_a_public_name_and_a_taken_port_is_named(office):
    with pytest.raises(UsageError, match="--public-url"), serving(office, "127.0.0.2"):
        pass
    with serving(office) as address:
        port = int(address.strip("/").rpartition(":")[2])
        with pytest.raises(UsageError, match="Cannot listen"), serving(office, port=port):
            pass


def test_the_command_serves_on_loopback_until_it_is_stopped(tables, office):
    command = [sys.executable, "-m", "inkaudit.pipeline.cli", "review", tables, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            [address] = re.findall(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as answer:
                assert answer.url == f"{address}sign-in"
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
