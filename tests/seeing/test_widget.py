"""The rqt plugin's widget, offscreen."""

import threading
import time

import numpy as np
import pytest

from rig import panda
from robomem.config import SupervisorConfig
from robomem.memory import MemoryReader
from robomem.records.queries import QueryResult
from stack import running, until

pytest.importorskip("PyQt5.QtWidgets", exc_type=ImportError)
from PyQt5.QtCore import QPoint, Qt
from PyQt5.QtGui import QImage
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QApplication

from robomem_rqt.widget import MemoryWidget


@pytest.fixture(scope="module")
def application():
    return QApplication(["test", "-platform", "offscreen"])


@pytest.fixture
def widget(application):
    widget = MemoryWidget()
    widget.show()
    yield widget
    widget.close()


def wait(condition, what):
    return until(condition, what, lambda: (QApplication.processEvents(), time.sleep(0.01)))


def column(table, index):
    return [table.topLevelItem(row).text(index) for row in range(table.topLevelItemCount())]


def click_fact(widget, fact_id):
    widget.graph.ensureVisible(widget.graph.boxes[fact_id])
    position = widget.graph.mapFromScene(widget.graph.boxes[fact_id].center())
    QTest.mouseClick(widget.graph.viewport(), Qt.LeftButton, pos=position)
    return widget.detail.record.toPlainText()


def middle_of_red(widget):
    """Where the red of a screenshot is, or None."""
    image = widget.grab().toImage().convertToFormat(QImage.Format_RGBX8888)
    pixels = np.frombuffer(image.bits().asstring(image.byteCount()), np.uint8).reshape(image.height(), -1, 4)
    rows, columns = np.nonzero(pixels[..., 0] > 3 * pixels[..., 1].astype(int) + 30)
    return QPoint(int(np.median(columns)), int(np.median(rows))) if rows.size else None


def test_a_closed_poller_lives_until_its_last_signal_has_been_delivered(widget, tmp_path):
    widget.open_file(tmp_path / "absent.db")
    destroyed = []
    widget._poller.destroyed.connect(lambda: destroyed.append(True))
    widget.shut_down()
    assert not destroyed
    QApplication.processEvents()
    assert widget.status.text() == ""


def test_a_file_shows_its_queue_and_why_a_goal_fell(widget, recorded_run):
    widget.open_file(recorded_run)
    wait(lambda: widget.status.text() == "succeeded", "the task")
    assert column(widget.queue, 1).count("repair") == 1
    assert not any(button.isEnabled() for button in widget.operator.buttons.values())
    assert not widget.camera.name.isEnabled()

    now = set(widget.graph.boxes)
    row = next(row for row, text in enumerate(column(widget.timeline, 1)) if "no longer in" in text)
    widget.timeline.topLevelItem(row).setSelected(True)
    wait(lambda: set(widget.graph.boxes) != now, "the facts as they stood")
    records = {name: click_fact(widget, name) for name in widget.graph.boxes}
    (goal,) = [name for name, text in records.items() if " goal " in text and "invalidated" in text]
    assert "not inside(" in click_fact(widget, goal).partition("felled by:")[2]
    wait(lambda: widget.detail.frames.count() > 4, "the frames that made it and those that felled it")
    assert widget.detail.frames.item(0).icon().availableSizes()[0].width() == 320

    widget.now.click()
    wait(lambda: set(widget.graph.boxes) == now, "the present")
    widget.all_records.setChecked(True)
    assert set(widget.graph.boxes) > now


def ask(widget, question):
    widget.ask.question.setText(question)
    widget.ask.button.click()
    wait(lambda: widget.ask.answer.toPlainText() != "Asking…", "the answer")
    return widget.ask.answer.toPlainText()


def test_an_answer_comes_with_its_events_and_frames_and_ids_have_names(widget, recorded_run):
    widget.open_file(recorded_run)
    assert "Someone" in ask(widget, "Did anyone else move a block?")
    assert "no longer in" in widget.ask.events.item(0).text()
    assert widget.ask.frames.item(0).icon().availableSizes()[0].width() == 320
    assert ask(widget, " ").startswith("Not answered: the question is empty")
    assert widget.ask.events.count() == widget.ask.frames.count() == 0
    goals = wait(lambda: [text for text in column(widget.timeline, 1) if "Goals" in text], "the timeline")
    assert ' block", bowl_1 "' in goals[0]


def test_a_slow_answer_freezes_nothing_and_never_replaces_a_newer_one(widget, ledger, monkeypatch):
    go_on, ended = threading.Event(), threading.Event()

    def answer(_, question):
        if question == "slow":
            go_on.wait(60)
            ended.set()
        return QueryResult(answer=f"<b>{question}</b>")

    monkeypatch.setattr(MemoryReader, "ask", answer)
    widget.open_file(ledger(["pear"]))
    QTest.keyClicks(widget.ask.question, "slow\r")
    assert (ask(widget, "quick"), ended.is_set()) == ("<b>quick</b>", False)
    go_on.set()
    ended.wait(60)
    QTest.qWait(200)
    assert widget.ask.answer.toPlainText() == "<b>quick</b>"


def test_text_stays_text(widget, ledger):
    widget.open_file(ledger(["<b>pear</b>"], "<h1>Seen</h1>"))
    wait(lambda: widget.graph.boxes, "a fact")
    assert "inside(<b>pear</b>, dish_0)" in click_fact(widget, "f1")
    assert column(widget.timeline, 1) == ["<h1>Seen</h1>"]
    assert widget.headline.textFormat() == widget.message.textFormat() == Qt.PlainText


def test_a_wrong_file_is_named_and_the_next_one_opens(widget, tmp_path, ledger):
    (tmp_path / "notes.db").write_text("not a database, " * 100)
    widget.open_file(tmp_path / "notes.db")
    wait(lambda: "not a robomem database" in widget.message.text(), "the refusal")
    widget.open_file(ledger(["pear"]))
    wait(lambda: widget.graph.boxes, "a fact")


@pytest.mark.graph
def test_the_buttons_drive_a_running_stack(widget, tmp_path):
    config = panda(supervisor=SupervisorConfig(approve_each_skill=True))
    config = config.but(simulation=config.simulation.but(scenario="revise"))
    buttons = widget.operator.buttons

    def press(word, status):
        wait(buttons[word].isEnabled, word)
        buttons[word].click()
        wait(lambda: widget.status.text() == status, status)

    with running(config, tmp_path) as (client, _, domain):
        widget.follow("/robomem", domain)
        client.start("Watch the colours, then put blocks in the bowl in the same order.")
        wait(lambda: widget.status.text() == "review", "the question")
        assert not buttons["pause"].isEnabled()
        QTest.keyClicks(widget.operator.statement, "covered_by block_1 nothing\r")
        wait(lambda: widget.message.text().startswith("Not done"), "the refusal")
        press("abort", "cancelled")

        client.start("Pick up the leftmost block.")
        wait(lambda: column(widget.queue, 0) == ["active"], "the queue")
        buttons["stop"].click()
        wait(lambda: "stopped" in widget.message.text(), "the stop")
        press("continue", "paused")
        wait(lambda: "The stop is lifted" in widget.message.text(), "the second request for approval")
        press("continue", "succeeded")
        assert "Picked up" in " ".join(column(widget.timeline, 1))
        assert "block" in ask(widget, "What are you holding?")
        assert "Picked up" in widget.ask.events.item(0).text()
        widget.shut_down()


@pytest.mark.graph
def test_a_click_in_the_camera_picture_names_a_thing(widget, tmp_path):
    scenario = tmp_path / "scenario.yaml"
    scenario.write_text(
        """
instruction: Put the red block in the bowl.
objects: [{id: red, shape: block, color: red}, {id: bowl, shape: bowl, color: white}]
goal: [[inside, red, bowl]]
"""
    )
    config = panda()
    config = config.but(simulation=config.simulation.but(scenario=str(scenario), clock="paced"))
    camera = widget.camera

    def name_at(position, name):
        widget.message.clear()
        QTest.mouseClick(camera.view, Qt.LeftButton, pos=position)
        QTest.keyClicks(camera.name, f"{name}\r")
        return wait(widget.message.text, "the answer")

    with running(config, tmp_path) as (client, _, domain):
        widget.follow("/robomem", domain)
        widget.tabs.setCurrentWidget(camera)
        wait(lambda: widget.graph.boxes and camera.view.picture, "the first look")
        block = middle_of_red(camera.view)
        assert camera.view.picture.rgb.shape[1] > camera.view.picture.camera_size[0]  # it is enlarged

        assert "click the thing" in name_at(QPoint(1, 1), "margin")
        assert "not a name" in name_at(block, "?")
        assert name_at(block, "sugar lump") == "block_1 is now the sugar lump."
        assert (camera.name.text(), camera.view.pixel) == ("", None)
        client.start("Pick up the sugar.")
        wait(lambda: column(widget.queue, 2) == ["Pick up the sugar lump"], "a plan with the name")

        widget.tabs.setCurrentWidget(widget.graph)
        assert camera.view.picture is None
        widget.tabs.setCurrentWidget(camera)
        wait(lambda: camera.view.picture, "pictures again")
        widget.shut_down()
