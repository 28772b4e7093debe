"""Refuses the words that are neither the grammar's nor a name's, and says what may have been meant."""

import difflib
from itertools import takewhile

from robomem.language import vocabulary as words
from robomem.language.nouns import Names
from robomem.planning.rules.errors import HOW_TO_NAME, CannotError, MissingError
from robomem.planning.rules.skill_verbs import full_lexicon
from robomem.planning.rules.tokens import Token, quote

_SUGGESTED = frozenset({*words.COLOR_WORDS, *words.NOUNS, "put", "lift", words.PERFORM})
_LINKS = frozenset({*words.PLACE_LINKS, *words.GOAL_LINKS, "from", "with"})
_BEFORE_NOUN = frozenset({
    *words.DETERMINERS, *words.QUALITIES, *words.VERBS, *_LINKS, "up", "except", "hiding", "holding", "than",
})  # fmt: skip
_QUOTED = 40  # characters


def check_words(tokens: list[Token], names: Names) -> None:
    """Raise `MissingError` for an unknown noun, and `CannotError` for any other unknown word."""
    padded = ["", *(token.word for token in tokens), ""]
    for at, token in enumerate(tokens):
        before, after = padded[at], padded[at + 2]
        if token.word in words.NOUNS and before in words.NOUNS:  # a "cereal bowl" is neither of the two
            raise _missing(tokens[at - 1 :], "")
        if token.word != words.UNKNOWN:
            continue
        hint = _suggestion(token.typed[:_QUOTED], names)
        if token.typed[0].isalpha() and " " not in token.typed:
            if before in _BEFORE_NOUN or before.isdigit():
                raise _missing(tokens[at:], hint)
            if before == words.NAME and after in ("", *words.SEPARATORS, *_LINKS):  # "apple sauce"
                raise _missing(tokens[at - 1 :], hint)
        raise CannotError(f'I do not understand "{token.typed[:_QUOTED]}"{hint}.')


def _missing(tokens: list[Token], hint: str) -> MissingError:
    noun = quote(list(takewhile(lambda token: token.word in (words.UNKNOWN, *words.NOUNS), tokens)))
    return MissingError(f'I know nothing called "{noun[:_QUOTED]}"{hint}. {HOW_TO_NAME}')


def _suggestion(typed: str, names: Names) -> str:
    known = {said[0] for said, meaning in full_lexicon().items() if len(said) == 1 and meaning in _SUGGESTED}
    alike = [word for word in sorted(known | names.words) if word[0] == typed[0] and word != typed]
    close = difflib.get_close_matches(typed, alike, 1, 0.75)
    return f' (did you mean "{close[0]}"?)' if close and len(typed) > 3 else ""
