"""A reading position in a clause's tokens."""

from collections.abc import Container

from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.tokens import Token, quote


class Cursor:
    def __init__(self, tokens: list[Token], verb: str) -> None:
        self.tokens = tokens
        self.verb = verb
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        """Return a coming word without taking it, or an empty string past the end."""
        index = self.at + ahead
        return self.tokens[index].word if index < len(self.tokens) else ""

    def take(self, *choices: str) -> str:
        return self.take_from(choices)

    def take_from(self, choices: Container[str]) -> str:
        """Take and return the next word if it is one of these. Otherwise return an empty string, and stay."""
        word = self.peek()
        if word not in choices:
            return ""
        self.at += 1
        return word

    def since(self, start: int) -> str:
        return quote(self.tokens[start : self.at])

    def stuck(self) -> CannotError:
        rest = quote(self.tokens[self.at : self.at + 5])
        if not rest:
            return CannotError(f'Something is missing after "{quote(self.tokens[-5:])}".')
        return CannotError(f'I cannot follow "{rest}" in "{quote(self.tokens)}".')
