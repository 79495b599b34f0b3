"""The application and the report in headless Chromium."""

from contextlib import ExitStack

import pypdfium2
import pytest
from playwright.sync_api import expect
from support.audit import rows
from support.clerks import MONDAY, PASSWORD, decide

from inkaudit.pipeline import write_report
from inkaudit.pipeline.review.queue import release
from inkaudit.pipeline.review.server import serving

expect.set_options(timeout=60_000)


@pytest.fixture
def new_page(chromium):
    """Pages that fail their test if a script throws, a policy is broken or anything is asked of another host."""
    faults, contexts = [], []

    def opened():
        contexts.append(chromium.new_context(viewport={"width": 1366, "height": 768}))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        own = ("http://127.0.0.1:", "data:", "file:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def desk_of(new_page):
    """Sign a clerk in to an office, and start on the queue or open one item."""
    with ExitStack() as servers:
        addresses = {}

        def seated(office, clerk="clerk-a", document_id=None):
            if office not in addresses:
                addresses[office] = servers.enter_context(serving(office))
            page = new_page()
            page.goto(addresses[office])
            page.get_by_label("User name").fill(clerk)
            page.get_by_label("Password").fill(PASSWORD)
            page.keyboard.press("Enter")
            expect(page.locator("#start")).to_be_focused()
            with page.expect_response("**/next*"):
                page.goto(f"{addresses[office]}items/{document_id}") if document_id else page.keyboard.press("Enter")
            return page

        yield seated


def press(page, key, then):
    """Press a key, as a person would after looking, and expect this item to be next."""
    page.wait_for_timeout(350)
    page.keyboard.press(key)
    shows(page, then)


def shows(page, document_id):
    expect(page.locator(".item")).to_have_attribute("data-id", document_id)


def reviews(output):
    found = sorted(rows(output, "reviews"), key=lambda row: row["reviewed_at"])
    return [(row["document_id"], row["action"], row["return_code"], row["note"]) for row in found]


def test_a_clerk_works_the_whole_queue_by_keyboard(tables, office, desk_of):
    page = desk_of(office)
    shows(page, "forged")
    page.keyboard.type("npresent <b>holder</b>\n")
    press(page, "r", then="large")
    press(page, "p", then="unsigned")
    press(page, "u", then="large")
    press(page, "e", then="unsigned")
    page.keyboard.press("3")
    press(page, "R", then="m2")
    press(page, "ArrowRight", then="broken")
    page.wait_for_timeout(350)
    page.keyboard.press("r")
    expect(page.get_by_text("That was the last one")).to_be_visible()
    assert reviews(tables) == [
        ("forged", "return", "L", "present <b>holder</b>"),
        ("large", "pay", None, None),
        ("large", "reopen", None, None),
        ("large", "escalate", None, None),
        ("unsigned", "return", "U", None),
        ("broken", "return", "U", None),
    ]
    page.get_by_text("Back to the queue").click()
    expect(page.locator(".queue tbody tr")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_text("Export returns").click()
    assert len(download.value.path().read_text().splitlines()) == 4


def test_the_next_item_is_there_already_and_a_held_key_decides_one(tables, office, desk_of):
    page = desk_of(office)
    page.route("**/next*", lambda route: route.abort())
    page.wait_for_timeout(350)
    page.keyboard.down("p")
    shows(page, "large")
    page.wait_for_timeout(350)
    page.keyboard.down("p")
    page.keyboard.press("Control+e")
    page.wait_for_timeout(350)
    assert reviews(tables) == [("forged", "pay", None, None)]


def test_two_clerks_never_decide_the_same_item_unknowingly(tables, office, desk_of):
    first, second = desk_of(office), desk_of(office, "clerk-b")
    shows(first, "forged")
    shows(second, "unsigned")
    second.goto(first.url)
    expect(second.get_by_text("clerk-a has this item open")).to_be_visible()
    expect(second.get_by_role("button", name="Pay")).to_be_disabled()

    release(office.index, "clerk-a")  # As when the first clerk has been away for too long.
    decide(office, "forged", "return", "admin", return_code="L")
    press(first, "p", then="forged")
    expect(first.locator("#message")).to_have_text("Not recorded: admin has returned it meanwhile.")
    expect(first.get_by_text("Returned by admin")).to_be_visible()
    assert reviews(tables) == [("forged", "return", "L", None)]


def test_a_decision_that_was_not_recorded_stays_on_the_screen(tables, office, desk_of):
    page = desk_of(office)
    office.staff.set_active("clerk-a", False, "test")
    press(page, "p", then="forged")
    expect(page.locator("#message")).to_contain_text("nothing was recorded")
    assert reviews(tables) == []


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    with page.expect_response("**/crop") as answer:
        page.mouse.move(*end, steps=3)
        page.mouse.up()
    return answer.value.request.post_data_json


def test_views_and_crops(real, real_office, desk_of):
    page = desk_of(real_office, document_id=real.ids["check 4"])

    def visible():
        return page.locator(".exhibit figure:visible").evaluate_all("all => all.map(each => each.className)")

    assert visible() == ["specimen", "saliency"]
    assert page.get_by_role("button", name="Escalate").bounding_box()["y"] < 680
    page.keyboard.press("s")
    assert visible() == ["specimen", "questioned"]
    page.keyboard.press("o")
    assert visible() == ["overlay"]

    page.keyboard.press("w")
    expect(page.locator(".sheet rect")).to_be_in_viewport(ratio=0.99)
    box, sheet = page.locator(".sheet rect").bounding_box(), page.locator(".sheet").bounding_box()
    left, middle = box["x"], box["y"] + box["height"] / 2
    widened = drag(page, (left + 2, middle), (left - 18, middle))
    assert widened["width"] * sheet["width"] == pytest.approx(box["width"] + 20, abs=4)
    expect(page.locator(".rescored")).to_contain_text("Your crop, compared with Signer A")

    page.locator(".sheet").scroll_into_view_if_needed()
    box = page.locator(".sheet .drawn").bounding_box()
    drawn = drag(page, (box["x"] - 15, box["y"] - 15), (box["x"] + box["width"], box["y"] + box["height"]))
    assert drawn["x"] < widened["x"]
    page.wait_for_timeout(350)
    page.keyboard.press("r")
    expect(page.locator("#message")).to_contain_text("Returned, code L: Check 1002")
    [review] = rows(real.output, "reviews")
    assert review["crop_x"] == pytest.approx(drawn["x"])


def test_an_unsigned_check_shows_its_page_unasked(real, real_office, desk_of):
    page = desk_of(real_office, document_id=real.ids["check 7"])
    expect(page.get_by_alt_text("Page 1")).to_be_in_viewport()
    expect(page.get_by_alt_text("On file: Signer B")).to_be_visible()


def test_the_report_shows_its_pictures_and_prints_within_the_margins(real, new_page, tmp_path):
    write_report(real.output, tmp_path / "report.html", start=MONDAY, most=4)
    page = new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("img").evaluate_all("all => all.length >= 9 && all.every(each => each.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    printed = pypdfium2.PdfDocument(page.pdf(format="A4"))
    text = "".join(sheet.get_textpage().get_text_range() for sheet in printed)
    assert all(words in text for words in ("Amount judged", "References", f"Page 1 of {len(printed)}"))
