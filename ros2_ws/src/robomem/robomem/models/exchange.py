"""Asks a model until its reply is valid, a bounded number of times, telling it each time what was wrong."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from robomem.errors import RobomemError
from robomem.models.model import Model, Request
from robomem.models.typed import BadReplyError
from robomem.records import Usage

T = TypeVar("T")

_QUOTED_CHARACTERS = 2000  # of a reply that is sent back


@dataclass
class Exchange:
    model: Model
    max_retries: int
    sleep: Callable[[float], object]
    usage: Usage = field(default_factory=Usage)  # so far, whatever the outcome
    warning: str = ""  # the latest, for the user

    def ask(
        self, request: Request, accept: Callable[[str], T], permit: Callable[[Request], None] = lambda _: None
    ) -> T:
        """Send the request until `accept` takes the reply's text, and return what `accept` makes of it.

        `accept` raises BadReplyError for another try. `permit` comes before each call, and may raise.
        """
        pause_s, fault = 0.0, ""
        for tries in range(self.max_retries + 1):
            if pause_s:
                self.sleep(pause_s * tries)
            permit(request)
            reply = self.model.ask(request)
            self.usage += reply.usage
            self.warning = reply.warning or self.warning
            if reply.lasting:
                raise RobomemError(reply.fault)
            pause_s, fault = reply.retry_after_s, reply.fault
            try:
                if not fault:
                    return accept(reply.text)
            except BadReplyError as error:
                fault = str(error)
            quoted = f"You replied: {reply.text:.{_QUOTED_CHARACTERS}}\n" if reply.text else ""
            told = f"\n{quoted}Nothing was done, because {fault}. Reply again, with one JSON object."
            request = replace(request, parts=(*request.parts, told))
        raise RobomemError(
            f"the model gave no valid reply in {self.max_retries + 1} calls; the last: {fault}"
        )
