"""The rqt plugin's widget, offscreen."""

import time

import pytest

from rig import panda
from robomem.config import SupervisorConfig
from stack import running, until

pytest.importorskip("PyQt5.QtWidgets", exc_type=ImportError)
from PyQt5.QtCore import Qt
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


def test_a_file_shows_its_queue_and_why_a_goal_fell(widget, recorded_run):
    widget.open_file(recorded_run)
    wait(lambda: widget.status.text() == "succeeded", "the task")
    assert column(widget.queue, 1).count("repair") == 1
    assert not any(button.isEnabled() for button in widget.operator.buttons.values())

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
        press("continue", "succeeded")
        assert "Picked up" in " ".join(column(widget.timeline, 1))
        widget.shut_down()
