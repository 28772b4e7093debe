"""A table's day, told to a memory as a stack would tell it."""

import time

from memory_shorthand import delta
from robomem.records import SECOND_NS, TASK_STARTED, Entity, Event
from robomem.records.past import positions_metadata

MINUTE_NS = 60 * SECOND_NS
BLOCKS = {"block_1": "red", "block_2": "green", "block_3": "blue"}
THINGS = [
    *(Entity(entity_id=name, shape="block", color=color) for name, color in BLOCKS.items()),
    Entity(entity_id="bowl_1", shape="bowl", color="white"),
    Entity(entity_id="tray_1", shape="tray", color="grey"),
    Entity(entity_id="cup_1", shape="cup", color="purple"),
    Entity(entity_id="button_1", shape="button", color="orange"),
    Entity(entity_id="object_1", shape="object", color="yellow", name="Anna's mug"),
]


class Diary:
    """Each entry is one minute after the one before. The first is `minutes_ago`."""

    def __init__(self, memory, minutes_ago=600):
        self.memory, self.wall_ns = memory, time.time_ns() - minutes_ago * MINUTE_NS
        memory.commit(now_ns=0, entities=THINGS)
        self.spots = {thing.entity_id: (0.3 + 0.05 * n, 0.0, 0.0) for n, thing in enumerate(THINGS)}
        self.tell(*(f"on {name} table" for name in self.spots), actor="", positions=self.spots)

    def tell(self, *deltas, actor, positions=None, event_type="seen", **fields):
        self.wall_ns += MINUTE_NS
        fields = {"metadata": positions_metadata(positions or {}), **fields}
        stated = tuple(map(delta, deltas))
        rollout_id = self.memory.state().task.rollout_id
        event = Event.new(rollout_id, event_type, "", actor=actor, predicate_deltas=stated, **fields)
        self.memory.append(event, wall_ns=self.wall_ns)
        return event.event_id

    def move(self, name, predicate, holder, actor="robot", xy=(0.5, 0.2)):
        if actor == "robot":
            self.tell(f"held_by {name} arm", actor=actor)
        return self.tell(f"{predicate} {name} {holder}", actor=actor, positions={name: (*xy, 0.0)})

    def remove(self, name):
        beliefs = (b for b in self.memory.state().beliefs if b.subject == name and b.object)
        ended = (f"not {belief.predicate} {name} {belief.object}" for belief in beliefs)
        return self.tell(*ended, f"not present {name}", actor="external")

    def begin(self, instruction, remember=True):
        self.memory.open_rollout(f"task_{self.wall_ns}", remember=remember, now_ns=0)
        self.tell(actor="operator", event_type=TASK_STARTED)
        self.memory.commit(
            now_ns=0, task=self.memory.state().task.but(status="running", instruction=instruction)
        )

    def end(self, status="succeeded", reason=""):
        self.memory.commit(now_ns=0, task=self.memory.state().task.but(status=status, reason=reason))


def a_day(memory):
    """It ends with red on the tray, green in the bowl, blue under the cup, and the mug gone."""
    diary = Diary(memory)
    diary.begin("Put the red block in the bowl.")
    diary.move("block_1", "inside", "bowl_1")
    diary.end()
    diary.move("block_1", "on", "table", actor="external", xy=(0.6, -0.2))
    diary.begin("Put the red block on the tray, and press the button twice.")
    diary.move("block_1", "on", "tray_1")
    for _ in range(2):
        diary.tell("pressed button_1", actor="robot")
    diary.end()
    diary.move("block_2", "inside", "bowl_1", actor="external")
    diary.tell("covered_by block_3 cup_1", actor="external")
    diary.remove("object_1")
    diary.begin("Fetch the mug.")
    diary.end("failed", "the mug is gone")
    return diary
