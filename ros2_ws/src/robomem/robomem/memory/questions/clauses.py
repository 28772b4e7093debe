"""Cuts a question into clauses, and a clause into its meanings, its time, and the words for things."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from robomem.language.vocabulary import COLOR_WORDS
from robomem.memory.questions import vocabulary as words
from robomem.memory.questions.times import find_time
from robomem.records.queries import MAX_QUESTION_CHARACTERS

THING = "thing"  # the meaning of the words that the vocabulary lacks

_COLOUR = "|".join(sorted(COLOR_WORDS))
_BREAK = re.compile(r"[,;?!\u2014]|[.:](?!\d)| - |\band (?=(?:what|where|who|when|why|how|is there|did)\b)")
_GERUND = re.compile(rf"\b(after|before|since|when) ({'|'.join(words.GERUNDS)})\b")
_MOVED_THING = re.compile(
    r"the ((?!before|after|when|since|until|did|have)\w+ ){1,3}?(that )?you ((first|last|just) )?"
    r"(moved|touched)( first| last)?\b"
)


@dataclass
class QuestionClause:
    text: str
    times: dict[str, int]  # a query's fields
    tokens: list[tuple[str, str]] = field(default_factory=list)  # each meaning, with the words for it

    @property
    def meanings(self) -> set[str]:
        return {meaning for meaning, _ in self.tokens}


def is_question(text: str) -> bool:
    """Whether the text asks for information. A polite order, such as "can you move it?", does not."""
    clauses = split(text[:MAX_QUESTION_CHARACTERS])
    return not any(map(is_order, clauses)) and (
        any(map(opens_question, clauses)) or text.rstrip().endswith("?")
    )


def opens_question(clause: str) -> bool:
    return bool(re.match(rf"{words.GREETING}({words.ASKING})\b", clause))


def is_order(clause: str) -> bool:
    return not opens_question(clause) and bool(re.match(rf"{words.GREETING}({words.ORDERING})\b", clause))


def split(question: str) -> list[str]:
    """Return a question's clauses, as lower-case words with one space between."""
    text = unicodedata.normalize("NFKC", question).casefold()
    text = re.sub(rf"\b({_COLOUR}|block|one|cube)['\u2019]s\b", r"\1 is", text)
    text = re.sub(rf"\b({_COLOUR}), (?=(?:the )?(?:{_COLOUR})\b)", r"\1 and ", text)
    text = re.sub(r"(?<![a-z])([ap])\.m\b\.?", r"\1m", re.sub(r"['`\u2019\ufeff]", "", text))
    text = _GERUND.sub(lambda match: f"{match[1]} you {words.GERUNDS[match[2]]}", text)
    pieces = (re.findall(r"\d{4}-\d\d-\d\d|\d+(?::\d\d)+|\w+", part) for part in _BREAK.split(text))
    return [" ".join(words.SPELLINGS.get(word, word) for word in clause) for clause in pieces if clause]


def read_clause(text: str, names: Collection[str], now: datetime) -> QuestionClause:
    """Parse a clause into its time and its meanings.

    A word in one of the `names` is kept as part of a thing.
    """
    rest, times = find_time(text.split(), now)
    clause, named = QuestionClause(text, times), {word for name in names for word in name.split()}
    while rest:
        meaning, length = _longest(rest)
        last_meaning, last_words = clause.tokens[-1] if clause.tokens else ("", "")
        follows_thing = last_meaning == THING
        whole = (len(name.split()) for name in names if rest[: len(name.split())] == name.split())
        moved = (
            _MOVED_THING.match(" ".join(rest))
            if not text.startswith(("what was", "what is the last", "what is the first", "when"))
            else None
        )
        if moved or (name_length := max(whole, default=0)) > length:
            meaning, length = THING, len(moved[0].split()) if moved else name_length
        elif length == 1 and follows_thing and rest[0] in named - {"in", "on", "to", "for", "with"}:
            meaning = THING
        said, rest = " ".join(rest[:length]), rest[length:]
        if meaning == THING and follows_thing and not _starts_another(last_words, said):
            clause.tokens[-1] = (THING, f"{last_words} {said}")
        else:
            clause.tokens.append((meaning, said))
    fillers = {*words.DETERMINERS, "and"}
    clause.tokens = [(m, said) for m, said in clause.tokens if m and not set(said.split()) <= fillers]
    return clause


def _starts_another(before: str, word: str) -> bool:
    """Whether a new description begins, as "the" does in "where it was the mug"."""
    return before == "it" or (
        word in ("the", "it") and before.split()[-1] not in ("and", "all", "both", "of")
    )


def _longest(rest: list[str]) -> tuple[str, int]:
    """Return the meaning of the longest wording at the start, and how many words it has."""
    for length in range(min(len(rest), 7), 0, -1):
        if match := _lexicon().fullmatch(" ".join(rest[:length])):
            return next(name for name, said in match.groupdict().items() if said).removeprefix("_"), length
    return THING, 1


@cache
def _lexicon() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<_{name}>{wordings})" for name, wordings in words.MEANINGS.items()))
