"""The report, in a real browser."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from robomem.errors import RobomemError
from robomem.memory import Memory
from robomem.records import Event
from robomem.report import pictures, write_report

HOSTILE = "</script><img src=x onerror=document.title='run'><!-- $style \u2028 é"
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in f"--headless --disable-gpu --no-first-run --window-size=1440,900 {QUIET}".split():
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


class Page:
    def __init__(self, browser):
        self.browser = browser

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.browser.execute_script(script, selector)

    def click(self, selector, text=""):
        index = next(n for n, found in enumerate(self.texts(selector)) if text in found)
        self.browser.find_elements(By.CSS_SELECTOR, selector)[index].click()

    def press(self, key):
        self.browser.find_element(By.TAG_NAME, "body").send_keys(key)

    def picture_widths(self):
        return self.browser.execute_script(
            "return Promise.all([...document.querySelectorAll('#detail img')]"
            ".map((image) => image.decode().then(() => image.naturalWidth)))"
        )


@pytest.fixture
def page_of(browser, tmp_path):
    def load(database):
        write_report(database, tmp_path / "elsewhere" / "report.html")
        browser.get((tmp_path / "elsewhere" / "report.html").as_uri())
        return Page(browser)

    yield load
    assert browser.get_log("browser") == []


def test_it_opens_on_why_the_task_ended(page_of, recorded_run):
    page = page_of(recorded_run)
    assert page.texts("#status, #reason") == ["succeeded", "every goal has support"]
    assert page.texts("#detail h2") == ["Succeeded: every goal has support"]
    assert page.picture_widths() == [320] * 4
    assert len(page.texts(".fact.goal")) == 3


def test_stepping_shows_a_goal_fall_and_its_repair_join_the_queue(page_of, recorded_run):
    page = page_of(recorded_run)
    page.click("#turns .row", "no longer in")
    assert "repair" not in page.texts("#queue b")
    page.click(".fact.invalidated", "goal")
    assert page.texts("#detail h3") == ["Rests on", "From", "Felled by", "Evidence"]
    page.press(Keys.ARROW_RIGHT)
    assert "repair" in page.texts("#queue b")
    for _ in range(2):
        page.press(Keys.ARROW_LEFT)
    assert not any("goal" in text for text in page.texts(".fact.invalidated"))


def test_a_rejection_shows_its_gate_score_and_frames(page_of, recorded_run):
    page = page_of(recorded_run)
    page.click("#tabs button", "Rejections 1")
    page.click("#rows .row")
    fields = dict(zip(page.texts("#detail dt"), page.texts("#detail dd"), strict=True))
    assert (fields["gate"], fields["score"]) == ("scene_relation", "0.42")
    assert page.picture_widths()


def test_a_decision_shows_its_note_its_pictures_and_its_cost(page_of, recorded_run):
    page = page_of(recorded_run)
    page.click("#tabs button", "Decisions")
    page.click("#rows .row")
    assert page.texts("#detail h2") == ["Both blocks go in, then the bowl goes on the tray."]
    assert page.texts("#detail dd")[0].startswith("1 model call, 2 images, ")
    assert page.texts("#detail h3")[0] == "Shown to the model"
    assert len(page.picture_widths()) == 2


def test_text_stays_text(page_of, ledger):
    page = page_of(ledger(["<b>pear</b>"], HOSTILE))
    assert page.texts("#detail h2") == [HOSTILE]
    assert page.texts(".fact title") == ["inside(<b>pear</b>, dish_0)"]
    assert page.texts("main img, main b") == []


@pytest.mark.heavy
def test_a_long_ledger_draws_only_what_is_in_sight(page_of, ledger):
    page = page_of(ledger([f"thing_{number % 400}" for number in range(10_000)]))
    page.press(Keys.ARROW_LEFT)
    assert page.texts("#position") == ["event 9999 of 10000"]
    assert len(page.texts("body *")) < 1500


def test_pictures_beyond_the_limit_are_named_and_the_ending_keeps_its_own(page_of, recorded_run, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_BYTES", 50_000)
    page = page_of(recorded_run)
    assert len(page.picture_widths()) == 4
    page.click("#rows .row", "Picked up")
    assert "is not in this page" in page.texts("#detail figcaption")[0]


def test_a_ledger_cannot_pull_other_files_into_the_page(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "secret.jpg").write_text("private")
    with Memory(tmp_path / "memory.db") as memory:
        memory.append(Event.new("r", "note", "Look", metadata={"shown_pictures": "../secret.jpg"}))
        assert pictures.pictures(memory, [memory.history("r")], tmp_path) == {}


def test_it_overwrites_nothing_but_a_page(ledger):
    database = ledger(["pear"])
    with pytest.raises(RobomemError, match=r"end its name in \.html"):
        write_report(database, database)
