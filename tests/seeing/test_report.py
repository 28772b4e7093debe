"""The report, in a real browser. Set ROBOMEM_TEST_SCREENSHOTS to a folder to keep each test's last screen."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from rig import Rig
from robomem.errors import RobomemError
from robomem.memory import Memory, MemoryReader
from robomem.records import Event, Proposal
from robomem.report import pictures, videos, write_report
from robomem.report.labels import FILE, SCORES, Label, add_label

HOSTILE = "</script><img src=x onerror=document.title='run'><!-- $style \u2028 é"
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
LAPTOP, PHONE = (1366, 660), (390, 760)


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in f"--headless --disable-gpu --no-first-run {QUIET}".split():
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


class Page:
    def __init__(self, browser):
        self.browser, self.run = browser, browser.execute_script

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map((n) => n.textContent)", selector
        )

    def click(self, selector, text=""):
        index = next(n for n, found in enumerate(self.texts(selector)) if text in found)
        self.browser.find_elements(By.CSS_SELECTOR, selector)[index].click()

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def has_focus(self, selector):
        return self.run("return document.activeElement.matches(arguments[0])", selector)

    def tab_to(self, selector):
        for _ in range(30):
            self.press(Keys.TAB)
            if self.has_focus(selector):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    def box(self, selector):
        return self.run("return document.querySelector(arguments[0]).getBoundingClientRect()", selector)

    def fields(self):
        return dict(zip(self.texts("#detail dt"), self.texts("#detail dd"), strict=True))

    def wait_for(self, script):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: self.run(f"return {script}"))

    def picture_widths(self):
        return self.run(
            "return Promise.all([...document.querySelectorAll('#detail img')]"
            ".map((image) => image.decode().then(() => image.naturalWidth)))"
        )

    def colour_under(self, name):
        """Return the video's colour in the middle of a thing's outline."""
        self.wait_for("video.readyState > 1 && !video.seeking")
        script = """
            const mark = [...byId("marks").querySelectorAll("g")].find((g) => g.textContent == arguments[0]);
            const [box, all] = [mark.querySelector("polygon"), video].map((n) => n.getBoundingClientRect());
            const canvas = new OffscreenCanvas(all.width, all.height).getContext("2d");
            canvas.drawImage(video, 0, 0, all.width, all.height);
            const [x, y] = [box.x + box.width / 2 - all.x, box.y + box.height / 2 - all.y];
            return [...canvas.getImageData(x, y, 1, 1).data.slice(0, 3)];"""
        return self.run(script, name)


@pytest.fixture
def page_of(browser, tmp_path, request):
    def load(database, screen=LAPTOP, **options):
        file = tmp_path / "elsewhere" / "report.html"
        write_report(database, file, **options)
        metrics = {"width": screen[0], "height": screen[1], "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.get(file.as_uri())
        return Page(browser)

    yield load
    if folder := os.environ.get("ROBOMEM_TEST_SCREENSHOTS"):
        browser.save_screenshot(Path(folder, f"{request.node.name}.png"))
    assert browser.get_log("browser") == []


@pytest.fixture
def tasks(tmp_path):
    """Makes a database with a task of each status, which has that many surprises."""

    def make(*statuses, surprises=0):
        with Memory(tmp_path / "memory.db") as memory, memory.transaction():
            for number, status in enumerate(statuses, start=1):
                memory.open_rollout(f"r{number}", remember=True, now_ns=0)
                task = memory.state().task.but(
                    instruction=f"Task {number}", status=status, reason="its reason"
                )
                events = [
                    Event.new(task.rollout_id, "seen", f"Cue {n}", expected=False) for n in range(surprises)
                ]
                for event in (*events, Event.new(task.rollout_id, f"task_{status}", f"It ends as {status}")):
                    memory.commit(now_ns=number, proposal=Proposal(gate="record", event=event), task=task)
            return tmp_path / "memory.db", memory.rollouts()

    return make


def test_it_opens_on_why_the_task_ended(page_of, recorded_run):
    page = page_of(recorded_run)
    assert page.texts("#status, #reason") == ["succeeded", "every goal has support"]
    assert "the stack's own claim" in page.texts("#judges")[0]
    assert page.texts("#detail h2") == ["Succeeded: every goal has support"]
    assert page.picture_widths() == [320] * 4
    assert page.texts("#detail figcaption")[1].startswith("front camera at ")
    assert page.texts("#detail figcaption")[1].endswith(" s, look 2 of 2")
    assert len(page.texts("#detail figure:first-child .marks text")) == 5
    assert len(page.texts(".fact.goal")) == 3


@pytest.mark.parametrize(("file", "judge"), [(SCORES, "scorer"), (FILE, "operator")])
def test_a_false_success_is_shown_first_among_several_tasks(page_of, tasks, file, judge):
    database, ids = tasks(*["succeeded"] * 24)
    add_label(database.parent, Label(rollout_id=ids[1], verdict="failure", note="the pear is outside"), file)
    add_label(database.parent, Label(rollout_id=ids[-1], verdict="success"), file)
    page = page_of(database)
    assert page.texts("#status, #reason, #instruction") == [
        "false success",
        f"The {judge} says: failure, the pear is outside.",
        "Task 2",
    ]
    options = page.texts("#rollout option")
    assert (options[1], options[-1]) == ("2. succeeded: Task 6", "4 other tasks: see --rollout")
    page.click("#rollout option", "Task 24")
    assert page.texts("#status, #judges") == ["succeeded", f"The {judge} says: success."]
    page.click("#rollout option", "false success")


def test_a_review_opens_on_its_question_and_keeps_every_surprise(page_of, tasks):
    database, ids = tasks("review", surprises=6)
    page = page_of(database, rollout_ids=ids)
    assert page.texts("#status, #reason, #turn-count") == ["review", "its reason", "7 turning points"]
    assert page.texts("#turns span")[:6] == [f"Cue {n}" for n in range(6)]
    assert page.texts("#detail h2") == ["It ends as review"]


def test_stepping_shows_a_goal_fall_and_its_repair_join_the_queue(page_of, recorded_run):
    page = page_of(recorded_run)
    page.click("#turns .row", "no longer in")
    assert "repair" not in page.texts("#queue b")
    graph, fallen = page.box("#graph"), page.box(".fact.invalidated")
    assert graph["top"] <= fallen["top"] < fallen["bottom"] <= graph["bottom"] < LAPTOP[1]
    page.click(".fact.invalidated", "goal")
    assert page.texts("#detail h3")[:3] == ["Rests on", "From", "Ended by"]
    assert page.picture_widths()
    page.press(Keys.ARROW_RIGHT)
    assert "repair" in page.texts("#queue b")
    page.press(Keys.ARROW_LEFT, Keys.ARROW_LEFT)
    assert not any("goal" in text for text in page.texts(".fact.invalidated"))


def test_a_rejection_shows_its_gate_confidence_and_frames(page_of, recorded_run):
    page = page_of(recorded_run)
    page.click("#tabs button", "Rejections 1")
    page.click("#rows .row")
    assert (page.fields()["gate"], page.fields()["confidence"]) == ("scene_relation", "0.42")
    assert page.picture_widths()


def test_a_decision_shows_its_note_its_facts_its_pictures_and_its_cost(page_of, recorded_run):
    page = page_of(recorded_run)
    page.click("#tabs button", "Decisions")
    page.click("#rows .row")
    assert page.texts("#detail h2") == ["Both blocks go in, then the bowl goes on the tray."]
    assert page.fields()["cost"].startswith("1 model call, 2 images, ")
    assert sum(text.startswith("on(") for text in page.texts("#detail .row span")) == 4  # of five things
    assert page.texts("#detail figcaption") == [
        'Picture 1, view "front", 640 by 480',
        'Picture 2, view "wrist", 320 by 240',
    ]
    assert page.picture_widths() == [640, 320]


def test_the_video_and_the_events_keep_in_step(page_of, recorded_run):
    page = page_of(recorded_run)
    page.click("#turns .row", "no longer in")
    name = page.texts("#detail h2")[0].removeprefix("The ").partition(" is on")[0]
    moved = page.colour_under(name)
    page.click("#tabs button", "Decisions")
    page.click("#rows .row")
    assert moved == pytest.approx(page.colour_under(name), abs=40)
    assert moved != pytest.approx(
        page.colour_under(next(n for n in page.texts("#marks text") if "tray" in n)), abs=40
    )
    page.click("#play")
    page.wait_for("document.querySelector('#queue b.active')")
    assert page.texts("#play") == ["Pause"]
    page.click("#play")
    assert page.run("return video.paused")
    page.wait_for("byId('play').textContent == 'Play'")  # a video reports its pause in a later task


def test_a_large_video_is_played_from_its_own_file(page_of, recorded_run, monkeypatch, tmp_path):
    monkeypatch.setattr(videos, "MAX_BYTES", 1000)
    page = page_of(recorded_run)
    page.wait_for("video.videoWidth")
    assert page.run("return video.currentSrc") == recorded_run.with_name("episode.mp4").as_uri()


def test_a_thing_has_its_picture_its_place_and_its_history_and_a_reload_stays_there(page_of, recorded_run):
    page = page_of(recorded_run)
    page.click("#tabs button", "Things 5")
    page.press(Keys.ARROW_DOWN)
    while "bowl" not in page.texts("#detail h2")[0]:
        page.press(Keys.ARROW_DOWN)
    assert any(text.startswith("on the ") and text.endswith(" tray") for text in page.fields().values())
    assert page.texts("#detail .portrait image") == [""]
    page.click("#detail .row", "Travels")
    before = page.texts("#detail, #position, #tabs [aria-pressed=true]")
    assert "on the table" in before[-1] or "held by the arm" in before[-1]
    page.browser.refresh()
    assert page.texts("#detail, #position, #tabs [aria-pressed=true]") == before


def test_the_keyboard_alone_reaches_a_fact_and_its_picture(page_of, recorded_run):
    page = page_of(recorded_run)
    page.tab_to("[data-key=Surprises]")
    page.press(Keys.ENTER)
    page.tab_to("#list")
    page.press(*[Keys.ARROW_UP] * 5)
    assert page.texts("#tabs [aria-pressed=true]") == ["Surprises 2"]
    assert "no longer in" in page.texts("#detail h2")[0]
    page.tab_to(".fact")
    page.press(Keys.ARROW_DOWN, Keys.ENTER)
    assert page.has_focus(".fact.chosen")
    page.tab_to("#detail .picture")
    page.press(Keys.ENTER)
    position = page.texts("#position")
    page.press(Keys.ARROW_RIGHT)
    assert page.run("return zoom.open")
    assert page.texts("#position") == position
    page.press(Keys.ESCAPE)
    assert page.has_focus("#detail .picture")


def test_on_a_phone_the_page_fits_and_a_tap_shows_its_result(page_of, recorded_run):
    page = page_of(recorded_run, PHONE)
    for tapped in ("#turns .row", ".fact.invalidated"):
        page.click(tapped)
        assert 0 <= page.box("#detail h2")["top"] < PHONE[1] * 0.6
        assert page.run("return document.documentElement.scrollWidth") <= PHONE[0]


@pytest.mark.heavy
def test_a_shell_game_is_explained(page_of, tmp_path):
    with Rig(tmp_path, "shell-game", 3) as rig:
        rig.run()
    page = page_of(tmp_path / "memory.db")
    page.click("#tabs button", "Decisions")
    page.click("#rows .row")
    cup = page.texts("#detail h2")[0].removeprefix("I will pick up the ").removesuffix(".")
    page.click("#detail .row", f"block, {cup})")
    assert page.texts("#detail figure:first-child .marks text").count(cup) == 1
    assert any(text.startswith("over ") for text in page.texts("#detail .marks text"))
    page.click("#tabs button", "Things")
    page.click("#rows .row", f"{cup}on the table")
    assert sum("Travels" in text for text in page.texts("#detail .row")) > 1


def test_text_stays_text_and_is_never_cut(page_of, ledger):
    name = "<b>pear</b>" + "_long" * 20
    page = page_of(ledger([name], HOSTILE))
    assert page.texts("#detail h2") == [HOSTILE]
    assert page.texts(".fact span") == [f"inside({name}, dish_0)"]
    assert page.box(".fact")["right"] <= page.box("#graph")["right"]
    assert page.texts("main img, main b") == []


def test_a_long_ledger_is_cut_to_its_latest_events_with_what_was_believed_before(page_of, ledger):
    page = page_of(ledger(["pear", *["plum"] * 299]), max_events=200)
    assert "200 events · 100 earlier ones are left out" in page.texts("#totals")[0]
    assert "inside(pear, dish_0)" in page.texts(".fact span")
    assert len(page.texts("#rows .row")) < 30
    page.click(".fact", "pear")
    assert page.fields()["status"] == "active"


def test_pictures_beyond_the_limit_are_counted_and_the_ending_keeps_its_own(
    page_of, recorded_run, monkeypatch
):
    monkeypatch.setattr(pictures, "MAX_BYTES", 50_000)
    page = page_of(recorded_run)
    assert len(page.picture_widths()) == 4
    page.click("#turns .row", "no longer in")
    assert page.texts("#detail .missing")[0].startswith("Not in this page: ")


def test_a_ledger_cannot_pull_other_files_into_the_page(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "secret.jpg").write_text("private")
    with Memory(tmp_path / "memory.db") as memory:
        memory.append(Event.new("r", "note", "Look", metadata={"shown_pictures": "../secret.jpg"}))
    with MemoryReader(tmp_path / "memory.db") as memory:
        assert pictures.pictures(memory, [memory.history("r")], tmp_path) == {}


def test_it_overwrites_nothing_but_a_page(ledger):
    database = ledger(["pear"])
    with pytest.raises(RobomemError, match=r"end its name in \.html"):
        write_report(database, database)


def test_an_unknown_rollout_is_refused(ledger, tmp_path):
    with pytest.raises(RobomemError, match="no rollout 'x'"):
        write_report(ledger(["pear"]), tmp_path / "report.html", rollout_ids=["x"])
