"""A table of plain values, on which plans are carried out at once and leave a past behind."""

from planner_scenes import brief, scene
from robomem.planning import RulesPlanner
from robomem.records import GOALS_SET, Entity, Event
from robomem.records.decisions import FINAL_CHECK, STATE_RULE, WITHDRAW_RULES
from robomem.records.past import Past, PastMove, PastPlace, PastTask, Rule
from robomem.supervision.obligations import goals_of

_BLOCK = (0.04, 0.04, 0.04)
THINGS = {
    "red": ("red block", _BLOCK, (0.40, -0.06)),
    "green": ("green block", _BLOCK, (0.40, 0.06)),
    "blue": ("blue block", _BLOCK, (0.52, -0.04)),
    "yellow": ("yellow block", _BLOCK, (0.52, 0.07)),
    "bowl": ("white bowl", (0.15, 0.15, 0.05), (0.46, -0.24)),
    "tray": ("orange tray", (0.22, 0.2, 0.015), (0.48, 0.27)),
    "cup": ("purple cup", (0.08, 0.08, 0.08), (0.64, -0.08)),
    "button": ("black button", (0.06, 0.06, 0.03), (0.68, 0.1)),
}
_ON_TRAY = [(x, y) for x in (-0.06, 0.06) for y in (-0.05, 0.05)]
_ON_TABLE = [(x, y) for x in (0.3, 0.74) for y in (-0.2, -0.1, 0.0, 0.1, 0.2)]


class PaperTable:
    def __init__(self):
        self.places = {name: _place(name, "on", "table", xy) for name, (*_, xy) in THINGS.items()}
        self.past = Past(first_places=tuple(self.places.values()))
        self.events, self.note, self._rules_stated = (), "", 0
        self.planner = RulesPlanner()

    def xy(self, name):
        return self.places[name].position[:2]

    def do(self, instruction, meanwhile=lambda: None):
        """Return the steps in brief, or else the outcome. `meanwhile` is called before the final check."""
        self.events = ()
        said = [self.follow(instruction)]
        meanwhile()
        while said[-1] not in ("done", "ask", "refuse") and FINAL_CHECK in self.events[0].metadata:
            said.append(self.follow(instruction))
        status = "failed" if said[-1] in ("ask", "refuse") else "succeeded"
        task = PastTask(rollout_id=self._rollout_id, instruction=instruction, status=status)
        self.past = self.past.but(tasks=(*self.past.tasks, task))
        return " ".join(said).removesuffix(" done")

    def decide(self, instruction):
        entities = [
            Entity(
                entity_id=name,
                color=label.split()[0],
                shape=label.split()[1],
                size=size,
                position=self.places[name].position,
                state="hidden" if self.places[name].predicate == "covered_by" else "visible",
            )
            for name, (label, size, _) in THINGS.items()
        ]
        facts = [f"{place.predicate} {name} {place.object_id}" for name, place in self.places.items()]
        situation = scene(facts=facts).but(
            rollout_id=self._rollout_id, entities=entities, events=self.events, past=self.past
        )
        return self.planner.decide(situation.but(instruction=instruction))

    def move(self, name, predicate, holder, xy=None, mover="other"):
        origin, moves = self.places[name], self.past.moves
        self.places[name] = place = _place(name, predicate, holder, xy or self._free_spot(name, holder))
        if origin.predicate == "held_by":
            (picked,) = (move for move in moves if move.destination == origin)
            origin, moves = picked.origin, [move for move in moves if move is not picked]
        move = PastMove(origin=origin, destination=place, mover=mover, rollout_id=self._rollout_id)
        self.past = self.past.but(moves=(*moves, move))
        for other in [other for other in self.places.values() if other.object_id == name]:
            if other.predicate == "covered_by":
                self.move(other.entity_id, "on", "table", other.position[:2], mover)

    @property
    def _rollout_id(self):
        return f"r{len(self.past.tasks)}"

    def follow(self, instruction):
        decision = self.decide(instruction)
        self.note, said = decision.note, decision.memo | {"outcome": decision.outcome}
        self.events += (
            Event.new("r", "note", "", source=decision.planner, metadata=said),
            *([] if self.events else [Event.new("r", GOALS_SET, "", goals=goals_of(decision.subgoals))]),
        )
        withdrawn = decision.memo.get(WITHDRAW_RULES, "").split()
        rules = [rule for rule in self.past.rules if rule.rule_id not in withdrawn]
        for text in decision.memo.get(STATE_RULE, "").splitlines():
            self._rules_stated += 1
            rules.append(Rule(rule_id=f"rule_{self._rules_stated}", text=text, author="", event_id=""))
        self.past = self.past.but(rules=tuple(rules))
        for subgoal in decision.subgoals:
            self._carry_out(subgoal.skills[-1])
        return " ".join(map(_brief, decision.subgoals)) or decision.outcome

    def _carry_out(self, skill):
        (outcome,), pose = skill.postconditions, skill.target.pose
        place = self.places[outcome.subject]
        if outcome.predicate == "covered_by":
            self.move(outcome.object, "on", "table", self.xy(outcome.subject), "robot")
        if outcome.object and (
            pose or (place.predicate, place.object_id) != (outcome.predicate, outcome.object)
        ):
            self.move(outcome.subject, outcome.predicate, outcome.object, pose and pose.position[:2], "robot")

    def _free_spot(self, name, holder):
        taken = [self.xy(other) for other in self.places]
        if holder == "table":
            return next(spot for spot in _ON_TABLE if spot not in taken)
        x, y = self.xy(name if holder == "arm" else holder)
        spots = [(x + dx, y + dy) for dx, dy in _ON_TRAY if holder == "tray"]
        return next((spot for spot in spots if spot not in taken), (x, y))


def _brief(subgoal):
    """`@` marks a move to a chosen spot."""
    return brief(subgoal) + "@" * bool(subgoal.skills[-1].target.pose)


def _place(name, predicate, holder, xy):
    return PastPlace(entity_id=name, predicate=predicate, object_id=holder, position=(*xy, 0.0))
