"""One clinician's browser tab."""

import time

from playwright.sync_api import expect

from tests.clinic import photo_file
from tests.web.visitor import PASSWORD

BLAND = {"streaks": "absent", "veil": "absent", "atypia": "none", "diameter": "3"}
PHOTO = {"name": "lesion.jpg", "mimeType": "image/jpeg", "buffer": photo_file(1)}


class Tab:
    def __init__(self, page):
        self.page, self.headline = page, page.locator("#answer .headline")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name, exact=True).click()

    def sign_in(self, name):
        self.page.get_by_label("Name").fill(name)
        self.page.get_by_label("Password").fill(PASSWORD)
        self.press("Sign in")
        expect(self.page.locator(".consult.live")).to_be_visible()

    def control(self, finding, value):
        if finding == "diameter":
            return self.page.get_by_label(finding)
        return self.page.get_by_role("group", name=finding).get_by_label(value, exact=True)

    def enter(self, findings):
        for finding, value in findings.items():
            control = self.control(finding, value)
            control.fill(value) if finding == "diameter" else control.click()

    def name(self, id):
        self.page.get_by_label("lesion").fill(id)
        self.page.get_by_label("patient").fill(f"of {id}")

    def has(self, findings, id):
        for finding, value in findings.items():
            control = expect(self.control(finding, value))
            control.to_have_value(value) if finding == "diameter" else control.to_be_checked()
        expect(self.page.get_by_label("lesion")).to_have_value(id)

    def settle(self):
        expect(self.page.locator("#answer:not([aria-busy]) .model")).to_be_visible()

    def stored(self):
        return self.page.evaluate("[...Object.values(sessionStorage), ...Object.values(localStorage)].join()")

    def wait_for_storage_without(self, word):
        deadline = time.monotonic() + 30
        while word in self.stored():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(50)


def idle_out(app):
    """As if everyone had been away for too long."""
    sessions = app.extensions["served"].sessions
    sessions._active.clear()
    sessions._query("UPDATE sessions SET active = active - idle_seconds - 1")
