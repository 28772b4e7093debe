"""Events in few words: "on cube mat" is true, "not on cube mat" false, "maybe on cube mat" unknown."""

from itertools import count

from robomem.records import (
    GOALS_SET,
    SECOND_NS,
    Delta,
    Entity,
    Event,
    EvidenceFrame,
    Observation,
    Proposal,
    Proposition,
)

ENTITIES = [Entity(entity_id=name, shape="block") for name in ("cube", "dish", "mat", "cup")]

_PREFIXES = {"true": "", "false": "not ", "unresolved": "maybe "}
_numbers = count(1)


def relation(text):
    return Proposition.of(*text.split())


def delta(text, confidence=0.9):
    first, _, rest = text.partition(" ")
    after = {"not": "false", "maybe": "unknown"}.get(first, "true")
    return Delta(fact=relation(text if after == "true" else rest), after=after, confidence=confidence)


def event(*deltas, **fields):
    defaults = {
        "event_id": f"e{next(_numbers)}",
        "trajectory_id": "run",
        "timestamp_ns": 0,
        "event_type": "seen",
    }
    stated = tuple(delta(one) if isinstance(one, str) else one for one in deltas)
    return Event(predicate_deltas=stated, **defaults | fields)


def goals(*texts, **fields):
    return event(event_type=GOALS_SET, goals=tuple(map(relation, texts)), **fields)


def phrase(fact):
    words = fact.goal or fact.proposition
    return ("met " if fact.goal else _PREFIXES[fact.value]) + " ".join((words.predicate, *words.arguments))


def phrases(facts):
    return sorted(map(phrase, facts))


def ns(seconds):
    return round(seconds * SECOND_NS)


def frame(seconds):
    return EvidenceFrame(
        frame_id=f"front_{seconds:g}", camera="front", stamp_ns=ns(seconds), jpeg=b"\xff\xd8"
    )


def look(seconds):
    return Observation(
        observation_id=f"look_{seconds:g}", stamp_ns=ns(seconds), frame_ids=(frame(seconds).frame_id,)
    )


def sighting(memory, *deltas, at=(1, 1.25), gate="scene_relation", **fields):
    """A proposal for the current rollout, borne out by a look at each of the times."""
    frames = tuple(map(frame, at))
    own = {
        "trajectory_id": memory.state().task.rollout_id,
        "evidence_refs": tuple(f.frame_id for f in frames),
    }
    return Proposal(
        gate=gate, event=event(*deltas, **own | fields), observations=tuple(map(look, at)), frames=frames
    )
