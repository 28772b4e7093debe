"""Which kinds of geometry collide, and how hard."""

from enum import IntFlag, auto
from typing import Any

TIMESTEP_S = 0.0025
UNDRAWN_GROUP = 3  # MuJoCo draws groups 0 to 2

_ROLLING_FRICTION_M = 0.002


class Layer(IntFlag):
    TABLE = auto()
    ROBOT = auto()
    BLOCK = auto()  # and all else that might fit under a cup
    DISH = auto()
    BUTTON = auto()
    # A cup is hollow to blocks alone. To all else it is one cylinder, which needs far fewer contacts.
    CUP = auto()
    CUP_WALL = auto()


_MEETS = {
    Layer.TABLE: Layer.ROBOT | Layer.BLOCK | Layer.DISH | Layer.CUP,
    Layer.ROBOT: Layer.BLOCK | Layer.DISH | Layer.BUTTON | Layer.CUP,
    Layer.BLOCK: Layer.BLOCK | Layer.DISH | Layer.BUTTON | Layer.CUP_WALL,
    Layer.DISH: Layer.DISH | Layer.BUTTON | Layer.CUP,
    Layer.CUP: Layer.CUP | Layer.BUTTON,
}

INTANGIBLE: dict[str, Any] = {"contype": 0, "conaffinity": 0, "density": 0}


def solid(layer: Layer) -> dict[str, Any]:
    """Return a colliding geom's attributes.

    Contacts are stiff, or light things would sink into the fingers.
    """
    return {
        "contype": int(layer),
        "conaffinity": int(_MEETS.get(layer, 0)),
        "solref": (2 * TIMESTEP_S, 1.0),
        "solimp": (0.98, 0.999, 0.001, 0.5, 2.0),
        "friction": (1.2 if layer is Layer.ROBOT else 0.6, 0.005, 0.0001),
    }


def uneven() -> dict[str, Any]:
    """Return the contact attributes of a solid mesh, which resists rolling as fruit does."""
    attributes = solid(Layer.BLOCK)
    return attributes | {"condim": 6, "friction": (*attributes["friction"][:2], _ROLLING_FRICTION_M)}
