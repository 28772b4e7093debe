"""The colours and words for facts, events and tasks."""

from PyQt5.QtGui import QColor

from robomem.records import Event, Fact

GREEN, BLUE, RED, AMBER, PURPLE, GREY = map(
    QColor, ("#1f9159", "#2f74dd", "#d43d35", "#b9780f", "#9455dd", "#7b8594")
)
_OF_STATUS = {
    **dict.fromkeys(("succeeded", "done"), GREEN),
    **dict.fromkeys(("active", "running", "planning", "watching"), BLUE),
    **dict.fromkeys(("failed", "cancelled", "invalidated"), RED),
    **dict.fromkeys(("review", "paused", "unresolved"), AMBER),
}


def of_status(status: str) -> QColor:
    return _OF_STATUS.get(status, GREY)


def of_fact(fact: Fact) -> QColor:
    if fact.status != "active":
        return of_status(fact.status)
    return GREEN if fact.goal else BLUE if fact.value == "true" else of_status(fact.value)


def of_event(event: Event) -> QColor | None:
    """Return an event's colour, or None for an everyday one."""
    if event.event_type == "repair_queued":
        return PURPLE
    return _OF_STATUS.get(event.event_type.removeprefix("task_")) or (None if event.expected else AMBER)


def claim(fact: Fact) -> str:
    return {"true": "{}", "false": "not {}", "unresolved": "{}?"}[fact.value].format(
        fact.goal or fact.proposition
    )
