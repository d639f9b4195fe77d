"""One lesion's whole path on a phone, and what reaches a browser while answers are hidden."""

import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from casewise.casebook.records.basis import Basis
from casewise.web.app import create_app
from tests.browser import accessibility_faults, hosting, scrolls_sideways
from tests.clinic import photo_file
from tests.web.tab import BLAND, PHOTO
from tests.web.visitor import SUSPICIOUS

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

PHONE = {"width": 390, "has_touch": True, "is_mobile": True}
NOTE = "<b>Itchy</b> & raised\nAsk again"
ANSWER = re.compile(r"Risk|warning sign|Closest past|Assess next|sign (alarm|calm|caution)|decision support")


def fits(page):
    assert not scrolls_sideways(page) and accessibility_faults(page) == [], page.url


def test_one_lesion_through_two_visits_to_its_biopsy_on_a_phone(new_tab, casebook):
    with hosting(create_app(casebook)) as address:
        tab = new_tab(address, permissions=["clipboard-read", "clipboard-write"], **PHONE)
        page = tab.page
        tab.enter(BLAND)
        tab.name("M7")
        page.get_by_label("Upload photos").set_input_files(PHOTO)
        expect(page.locator("#photos img")).to_be_visible()
        expect(page.locator("#answer:not([aria-busy]) .verdict.calm")).to_be_visible()
        expect(page.get_by_label("Recall date")).to_be_hidden()
        page.get_by_label("Follow up").tap()
        page.get_by_label("Note").fill(NOTE)
        page.reload()  # the draft keeps the action and the note
        expect(page.get_by_label("Recall date")).to_be_visible()
        page.get_by_label("Recall date").press("Backspace")  # half a date, which is then out of sight
        page.get_by_label("Refer").tap()
        page.get_by_label("Follow up").tap()
        tab.settle()
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter"))) == 1
        tab.press("Save")
        expect(page.get_by_text("It is due for a visit")).to_be_visible()
        assert casebook.find("M7").due.day == date.today() + timedelta(days=90)

        tab.follow("Work list")
        fits(page)
        tab.follow("Later visit")
        expect(tab.headline).to_have_text("No opinion yet")
        tab.enter(BLAND | {"diameter": "4"})
        page.get_by_label("Upload photos").set_input_files(PHOTO | {"buffer": photo_file(2)})
        expect(page.locator(".since img")).to_have_count(2)
        expect(page.locator("#glance .sign.caution")).to_be_in_viewport()
        expect(page.locator("#glance")).to_contain_text("gained a warning sign: diameter went from 3 to 4")
        expect(page.locator(".since tbody tr")).to_have_text([re.compile(r"diameter\s*3\s*4")])
        expect(page.locator(".then-now p")).to_contain_text(["in 100", "in 100"])
        then, now = (image.bounding_box() for image in page.locator(".since img").all())
        assert then["y"] == now["y"] and then["x"] + then["width"] < now["x"] and now["width"] > 140
        fits(page)
        page.get_by_label("Note").fill(NOTE)
        tab.settle()
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter"))) == 1
        tab.press("Save")
        expect(page.get_by_text("Saved M7.")).to_be_visible()
        tab.press("Biopsy")
        expect(page.get_by_role("button", name="Biopsy", pressed=True)).to_be_visible()
        tab.press("Copy as note")
        expect(page.get_by_text("Copied.")).to_be_visible()
        lines = page.evaluate("navigator.clipboard.readText()").splitlines()
        assert lines[0].startswith("M7, patient of M7. Visit 2, ")
        assert lines[1:3] == [
            "Findings: streaks absent; veil absent; atypia none; diameter 4.",
            "Since the last visit: diameter 3 → 4.",
        ]
        assert lines[3].startswith("casewise (decision support): Low suspicion of melanoma. Risk ")
        assert "gained a warning sign" in lines[4]
        assert lines[5:] == ["Action: Biopsy.", *f"Note: {NOTE}".splitlines()]
        page.emulate_media(media="print")
        assert re.search(r"Action\s+Biopsy. <b>Itchy", page.locator("main").inner_text())
        expect(page.locator(".warning:visible")).to_contain_text("gained a warning sign")
        page.emulate_media(media="screen")
        fits(page)

        tab.follow("Work list")
        page.locator("#result").get_by_label("Outcome of M7").select_option("melanoma")
        tab.press("Confirm")
        expect(page.get_by_label("Histology", exact=True)).to_be_checked()
        fits(page)
        tab.press("Yes, confirm")
        expect(page.get_by_text("Confirmed M7 as melanoma")).to_be_visible()
        tab.follow("Work list")
        expect(page.locator("#cancers")).to_contain_text(re.compile(r"M7.*Follow up\s+→ Biopsy", re.S))
    record = casebook.find("M7")
    assert (record.basis, record.cells["diameter"]) == (Basis("histology"), "4")
    assert sorted(photo.visit for photo in record.photos) == [1, 2]


def test_in_silent_mode_no_answer_reaches_the_browser(new_tab, staffed):
    app, sent = create_app(staffed), []

    @app.after_request
    def overhear(response):
        if response.mimetype in ("text/html", "application/json"):
            sent.append(response.get_data(as_text=True))
        return response

    with hosting(app) as address:
        tab = new_tab(address, "Ada", permissions=["clipboard-read", "clipboard-write"], **PHONE)
        page = tab.page
        tab.enter({"veil": "present"})
        expect(page.locator("#glance .figure")).to_be_visible()
        tab.settle()
        assert ANSWER.search(sent[-1])
        staffed.set_mode("silent")
        sent.clear()
        page.clock.fast_forward(21_000)
        expect(tab.headline).to_have_text("Silent mode: no answer is shown")
        expect(tab.control("veil", "present")).to_be_checked()
        tab.enter(SUSPICIOUS)
        tab.name("S1")
        page.get_by_label("Your own call").select_option("melanoma")
        tab.settle()
        kept = tab.stored()
        tab.press("Save")
        tab.press("Follow up")
        expect(page.get_by_text("It is due for a visit")).to_be_visible()
        tab.follow("Later visit")
        tab.enter(SUSPICIOUS | {"diameter": "15"})
        expect(page.locator(".since tbody")).to_contain_text("15")
        tab.press("Save")
        tab.press("Copy as note")
        expect(page.get_by_text("Copied.")).to_be_visible()
        note = page.evaluate("navigator.clipboard.readText()")
        for link in ("Work list", "Saved consults", "Admin", "Mode"):
            heard = len(sent)
            tab.follow(link)
            if link == "Admin":  # it is about the model, and names no consult
                assert "S1" not in sent.pop(heard)
        fits(page)
    record = staffed.find("S1")
    assert record.seen.answer == "melanoma" and "gained" in str(record.seen.cautions[0])
    assert not record.course[0].unaided  # the draft had been answered before the mode changed
    assert "diameter 15" in note
    assert [found[0] for text in (*sent, kept, note) if (found := ANSWER.search(text))] == []


def test_call_first_shows_the_answer_after_the_call_and_takes_the_decision(new_tab, casebook):
    casebook.set_mode("call first")
    with hosting(create_app(casebook)) as address:
        tab = new_tab(address, **PHONE)
        tab.enter(SUSPICIOUS)
        tab.name("C1")
        tab.settle()
        expect(tab.headline).to_have_text("Your call first")
        tab.page.get_by_label("Your own call").select_option("not melanoma")
        tab.press("Save")
        expect(tab.headline).to_have_text("Suspicious of melanoma")
        fits(tab.page)
        tab.press("Biopsy")
        expect(tab.page.get_by_text("Result expected by")).to_be_visible()
    visit = casebook.find("C1").visit
    assert (
        visit.unaided
        and visit.decided
        and (visit.first_call, visit.plan.action) == ("not melanoma", "biopsy")
    )
