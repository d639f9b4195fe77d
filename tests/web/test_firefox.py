"""One consult in Firefox, over TLS, trusting casewise's certificate as a user would have it do."""

import shutil
import subprocess
import sys

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser import require
from tests.clinic import photo_file
from tests.web.tablet import on_network
from tests.web.visitor import PASSWORD, SUSPICIOUS

# Firefox then looks up no name, and so reaches nothing but the test's server.
QUIET = {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0}


@pytest.fixture
def served(staffed):
    with on_network(staffed) as served:
        yield served


@pytest.fixture
def firefox(served, tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = require(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    driver = shutil.which("geckodriver") or shutil.which("geckodriver", path=f"{sys.prefix}/gecko/bin")
    service = webdriver.FirefoxService(require(driver, "geckodriver"))
    (profile := tmp_path / "profile").mkdir()
    authority = served.certificates["127.0.0.1"].authority
    trust = ["-A", "-d", f"sql:{profile}", "-n", "casewise", "-t", "C,,", "-i", authority]
    subprocess.run([require(shutil.which("certutil"), "certutil"), *trust], check=True)
    for argument in ("-headless", "-profile", str(profile)):
        options.add_argument(argument)
    options.preferences.update(QUIET)
    options.accept_insecure_certs = False
    with webdriver.Firefox(options, service) as firefox:
        firefox.implicitly_wait(30)
        yield firefox


def test_a_consult_with_a_photo_is_saved(firefox, served, staffed, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def tap(element):
        firefox.execute_script(
            "arguments[0].scrollIntoView({block: 'center'})", element
        )  # clear of the foot bar
        element.click()

    def press(words):
        tap(firefox.find_element(By.XPATH, f"//button[normalize-space() = '{words}']"))

    until = WebDriverWait(firefox, 30, 0.1, [StaleElementReferenceException]).until
    firefox.get(served.told[0])
    find("[name=name]").send_keys("Ben")
    find("[name=password]").send_keys(PASSWORD)
    press("Sign in")
    find(".consult.live")
    for finding, value in SUSPICIOUS.items():
        if finding == "diameter":
            find("[name='cell:diameter']").send_keys(value)
        else:
            tap(find(f"label:has([name='cell:{finding}'][value={value}])"))
    until(lambda _: "Suspicious of melanoma" in find("#answer .headline").text)
    (photo := tmp_path / "lesion.jpg").write_bytes(photo_file(1))
    find("input[type=file]").send_keys(str(photo))
    until(lambda _: find(".precedents .own img").get_property("naturalWidth"))
    find("[name=id]").send_keys("N1")
    find("[name='cell:patient']").send_keys("of N1")
    press("Save")
    until(lambda _: "Saved N1" in find("main").text)
    record = staffed.record(121)
    assert SUSPICIOUS.items() <= record.cells.items()
    assert (record.history[0].user, len(record.photos)) == ("Ben", 1)
