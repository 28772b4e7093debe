"""Asks a vision-language model about a skill that the geometry calls a success. It can only object."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Annotated, Literal

from pydantic import Field

from robomem.background import in_background
from robomem.errors import RobomemError
from robomem.models import Exchange, Model, Picture, Request, parse, schema_of
from robomem.perception.claims import phrase
from robomem.perception.tracking.track import Track
from robomem.recording.evidence import from_jpeg
from robomem.records import OBJECTION, Attempt, EvidenceFrame, Proposal, Proposition, Record, Usage

_RETRIES = 2
_WIDTH_PX = 640
_BRIEF = """\
You check a robot arm's work from pictures. Reply with one JSON object and nothing else:
{"reason": "what you see, in one sentence", "outcome": "success"|"failure"|"ambiguous"}
Say "ambiguous" if the pictures do not show the result, or disagree about it."""


class _VerifierReply(Record):
    reason: Annotated[str, Field(max_length=1000)]
    outcome: Literal["success", "failure", "ambiguous"]


class SecondOpinion:
    """Asks the model once about each attempt, on a thread of its own."""

    def __init__(self, model: Model, sleep: Callable[[float], object] = time.sleep) -> None:
        self._model, self._sleep = model, sleep
        self.before: Sequence[EvidenceFrame] = ()  # the views that the supervisor was last given
        self._asked: tuple[str, Future[tuple[str, Usage]]] | None = None

    def on(self, proposal: Proposal, attempt: Attempt, tracks: Mapping[str, Track]) -> Proposal | None:
        """Return the proposal with the model's cost and any objection, or None until the model answers."""
        verdict = proposal.verdict
        if not (verdict and verdict.outcome == "success"):
            return proposal
        if not self._asked or self._asked[0] != attempt.attempt_id:
            before = [frame for frame in self.before if frame.frame_id in attempt.before_frame_ids]
            claims = [_in_words(claim, tracks) for claim in attempt.skill.postconditions]
            self._asked = attempt.attempt_id, in_background(lambda: self._ask(proposal, claims, before))
        if not self._asked[1].done():
            return None
        objection, usage = self._asked[1].result()
        said = {**usage.metadata, **({OBJECTION: objection} if objection else {})}
        return proposal.but(
            event=proposal.event.but(metadata={**proposal.event.metadata, **said}),
            verdict=verdict.but(outcome="ambiguous", reason=objection) if objection else verdict,
        )

    def _ask(
        self, proposal: Proposal, claims: Sequence[str], before: Sequence[EvidenceFrame]
    ) -> tuple[str, Usage]:
        """Ask the model, and return its objection and the cost. The objection is empty if it agrees."""
        question = f"The arm reports: {proposal.event.summary}. Did that work? {' '.join(claims)}"
        parts: list[str | Picture] = [f"{question}\n"]
        for moment, frames in (("Before", before), ("After", proposal.frames)):
            for frame in frames:
                picture = Picture.of(from_jpeg(frame.jpeg), width=_WIDTH_PX)
                parts += [f'{moment}, view "{frame.camera}":', picture]
        request = Request(_BRIEF, tuple(parts), schema_of(_VerifierReply))
        exchange = Exchange(self._model, _RETRIES, self._sleep)
        try:
            answer = exchange.ask(request, lambda text: parse(_VerifierReply, text))
        except RobomemError as error:
            return f"the verifier gave no verdict: {error}", exchange.usage
        objection = f"the verifier says {answer.outcome}: {' '.join(answer.reason.split())}"
        return "" if answer.outcome == "success" else objection, exchange.usage


def _in_words(claim: Proposition, tracks: Mapping[str, Track]) -> str:
    label = tracks[claim.subject].entity.label
    if claim.object:
        return f"The {label} should now be {phrase(claim, tracks)}."
    return f"One picture should show the {label} {claim.predicate}."
