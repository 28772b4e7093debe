"""The camera's live picture, in which the operator clicks a thing to name it."""

import threading

from PyQt5.QtCore import QPointF, QRectF, QSizeF, Qt, pyqtSignal
from PyQt5.QtGui import QHideEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QShowEvent
from PyQt5.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from robomem.errors import RobomemError
from robomem_ros.clients.view import AnnotatedPicture, ViewClient
from robomem_rqt import colors

_MARK_RADIUS_PX = 7


class CameraPicture(QWidget):
    """Draws a picture as large as fits, and marks the camera's pixel that was clicked."""

    clicked = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.picture: AnnotatedPicture | None = None
        self.pixel: tuple[float, float] | None = None  # whole numbers are the middles of pixels
        self.placeholder = ""
        self.setCursor(Qt.CursorShape.CrossCursor)

    def position_of(self, pixel: tuple[float, float]) -> QPointF:
        """Return where in this widget a pixel of the camera shows."""
        area, scale = self._placement()
        return area.topLeft() + QPointF(pixel[0] + 0.5, pixel[1] + 0.5) * scale

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton and self.picture:
            area, scale = self._placement()
            position = event.localPos() + QPointF(0.5, 0.5)
            offset = (position - area.topLeft()) / scale
            self.pixel = (offset.x() - 0.5, offset.y() - 0.5) if area.contains(position) else None
            self.update()
            self.clicked.emit()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self.picture is None:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.placeholder)
                return
            painter.setRenderHints(QPainter.SmoothPixmapTransform | QPainter.Antialiasing)
            height, width, channels = self.picture.rgb.shape
            pixels = self.picture.rgb.tobytes()
            image = QImage(pixels, width, height, width * channels, QImage.Format_RGB888)
            painter.drawImage(self._placement()[0], image)
            if self.pixel:
                for pen in (QPen(Qt.GlobalColor.white, 5), QPen(colors.BLUE, 2.5)):
                    painter.setPen(pen)
                    painter.drawEllipse(self.position_of(self.pixel), _MARK_RADIUS_PX, _MARK_RADIUS_PX)

    def _placement(self) -> tuple[QRectF, float]:
        """Return the area that the picture takes, and the size there of one of the camera's pixels."""
        width, height = self.picture.camera_size if self.picture else (1, 1)
        scale = min(self.width() / width, self.height() / height)
        area = QRectF(QPointF(), QSizeF(width, height) * scale)
        area.moveCenter(QRectF(self.rect()).center())
        return area, scale


class CameraPanel(QWidget):
    """Shows the live picture above a field for a name. It subscribes only while it is visible."""

    answered = pyqtSignal(str)
    _received = pyqtSignal()
    _named = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._stack: ViewClient | None = None
        self._newest: AnnotatedPicture | None = None  # so that a busy window skips pictures
        self.view, self.name, self.button = CameraPicture(), QLineEdit(), QPushButton("Name")
        self.name.setPlaceholderText("Click a thing, then type its name: cereal box")
        row, layout = QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(self.name, 1)
        row.addWidget(self.button)
        layout.addWidget(self.view, 1)
        layout.addLayout(row)
        self.view.clicked.connect(self._on_click)
        self.name.returnPressed.connect(self._send)
        self.button.clicked.connect(self._send)
        self._received.connect(self._show_newest)
        self._named.connect(self._on_named)
        self._subscribe(False)

    def attach(self, stack: ViewClient | None) -> None:
        if stack is not self._stack:
            self._subscribe(False)
            self._stack = stack
            self._subscribe(self.isVisible())

    def showEvent(self, _: QShowEvent | None) -> None:
        self._subscribe(True)

    def hideEvent(self, _: QHideEvent | None) -> None:
        self._subscribe(False)

    def _subscribe(self, is_wanted: bool) -> None:
        if self._stack:
            self._stack.send_pictures_to(self._receive if is_wanted else None)
        self._newest = self.view.picture = self.view.pixel = None
        self.view.placeholder = "Waiting for a picture." if self._stack else "This needs a running stack."
        self.view.update()
        for widget in (self.name, self.button):
            widget.setEnabled(self._stack is not None)

    def _receive(self, picture: AnnotatedPicture) -> None:
        self._newest = picture
        self._received.emit()

    def _show_newest(self) -> None:
        picture = self._newest if self._stack else None
        if picture and self.view.picture and picture.camera != self.view.picture.camera:
            self.view.pixel = None  # it was a pixel of another camera
        self.view.picture = picture
        self.view.update()

    def _on_click(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def _on_named(self) -> None:
        self.view.pixel = None
        self.view.update()
        self.name.clear()

    def _send(self, *_: object) -> None:
        if not (self._stack and self.view.picture and self.view.pixel):
            self.answered.emit("Not done: click the thing in the picture first")
            return
        request = (self._stack, self.view.pixel, self.name.text(), self.view.picture.camera)
        threading.Thread(target=self._tell, args=request, daemon=True).start()

    def _tell(self, stack: ViewClient, pixel: tuple[float, float], name: str, camera: str) -> None:
        try:
            entity = stack.name(pixel, name, camera=camera)
        except RobomemError as error:
            self.answered.emit(f"Not done: {error}")
        else:
            self._named.emit()
            self.answered.emit(f"{entity.entity_id} is now the {entity.name}.")
