"""Draws facts as boxes, with a line from each to the facts that rest on it."""

from collections.abc import Mapping, Sequence
from itertools import count

from PyQt5.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QBrush, QColor, QFont, QFontMetrics, QMouseEvent, QPainter, QPainterPath, QPen
from PyQt5.QtWidgets import QGraphicsScene, QGraphicsSimpleTextItem, QGraphicsView

from robomem.records import Fact
from robomem_rqt import colors

_WIDTH, _HEIGHT, _ACROSS, _DOWN = 180, 50, 240, 58
_MAX_FACTS = 150  # the newest


class SupportGraph(QGraphicsView):
    clicked = pyqtSignal(str)  # a fact's id

    def __init__(self) -> None:
        super().__init__()
        self._scene = QGraphicsScene(self)
        self.boxes: dict[str, QRectF] = {}
        self.setScene(self._scene)
        self.setRenderHint(QPainter.Antialiasing)
        self.setAlignment(Qt.Alignment(Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignTop)

    def draw(
        self, facts: Sequence[Fact], labels: Mapping[str, str], chosen_id: str, *, all_records: bool
    ) -> None:
        shown = (facts if all_records else _facts_to_draw(facts, chosen_id))[-_MAX_FACTS:]
        self.boxes = _laid_out(shown)
        self._scene.clear()
        for fact in shown:
            self._draw_box(fact, labels, chosen=fact.fact_id == chosen_id)
            for parent_id in self.boxes.keys() & fact.depends_on_fact_ids:
                self._draw_line(self.boxes[parent_id], self.boxes[fact.fact_id], fact.status == "active")
        self._scene.setSceneRect(self._scene.itemsBoundingRect().adjusted(-8, -8, 8, 8))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        point = self.mapToScene(event.pos()) if event else QPointF()
        self.clicked.emit(next((name for name, box in self.boxes.items() if box.contains(point)), ""))

    def _draw_box(self, fact: Fact, labels: Mapping[str, str], *, chosen: bool) -> None:
        box, color, outline = self.boxes[fact.fact_id], colors.of_fact(fact), QPainterPath()
        fill = QColor(color)
        fill.setAlpha(90 if chosen else 30)
        outline.addRoundedRect(box, 5, 5)
        self._scene.addPath(outline, QPen(color, 2.5 if chosen else 1), QBrush(fill))
        heading = f"{fact.fact_id} · {'goal · ' if fact.goal else ''}{fact.status}"
        names = (labels[name] for name in (fact.goal or fact.proposition).arguments if name in labels)
        plain = self.palette().text().color()
        for text, size, down, ink in (
            (heading, 10, 3, color),
            (colors.claim(fact), 12, 17, plain),
            (", ".join(names), 11, 33, plain),
        ):
            font = QFont(self.font())
            font.setPixelSize(size)
            font.setStrikeOut(text is not heading and fact.status != "active")
            item = QGraphicsSimpleTextItem(
                QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, _WIDTH - 10)
            )
            item.setFont(font)
            item.setBrush(ink)
            item.setPos(box.topLeft() + QPointF(6, down))
            self._scene.addItem(item)

    def _draw_line(self, parent: QRectF, child: QRectF, holds: bool) -> None:
        start, end = QPointF(parent.right(), parent.center().y()), QPointF(child.left(), child.center().y())
        curve, pull = QPainterPath(start), QPointF(30, 0)
        curve.cubicTo(start + pull, end - pull, end)
        pen = QPen(colors.GREY, 1.2) if holds else QPen(colors.RED, 1.2, Qt.PenStyle.DashLine)
        self._scene.addPath(curve, pen)


def _facts_to_draw(facts: Sequence[Fact], chosen_id: str) -> list[Fact]:
    """Return the facts to draw: what is believed, and what the latest change has made false."""
    causes = {fact.invalidated_by_fact_id for fact in facts}
    last = next((fact.evidence_ids for fact in reversed(facts) if fact.fact_id in causes), None)
    latest = {fact.fact_id for fact in facts if fact.is_direct and fact.evidence_ids == last}
    return [
        fact
        for fact in facts
        if fact.fact_id in (*latest, chosen_id)
        or (fact.value != "false" and (fact.status == "active" or fact.invalidated_by_fact_id in latest))
    ]


def _laid_out(facts: Sequence[Fact]) -> dict[str, QRectF]:
    """Return each fact's box: direct ones in the first column, derived ones right of their support."""
    cells: dict[str, tuple[int, int]] = {}
    for fact in sorted(facts, key=lambda f: (0, f.subject_entity_id) if f.is_direct else (f.sequence, "")):
        parents = [cells[name] for name in fact.depends_on_fact_ids if name in cells]
        column = 0 if fact.is_direct else max((across for across, _ in parents), default=0) + 1
        taken = set(cells.values())
        rows = count(parents[0][1] if parents else 0)
        cells[fact.fact_id] = next((column, row) for row in rows if (column, row) not in taken)
    return {name: QRectF(x * _ACROSS, y * _DOWN, _WIDTH, _HEIGHT) for name, (x, y) in cells.items()}
