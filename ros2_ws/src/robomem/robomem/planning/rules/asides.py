"""Takes remarks and reasons out of an instruction, and says its roundabout clauses plainly."""

import re

from robomem.language import small_talk
from robomem.language.nouns import Names
from robomem.language.spelling import spelled_out, split_words
from robomem.language.vocabulary import GOAL_LINKS, PLACE_LINKS, VERBS
from robomem.planning.rules.skill_verbs import full_lexicon
from robomem.planning.rules.tokens import tokenize

_SO = r"(?<!\bdo)(?<!\bif)(?<!\bbe)(?<!\bsay)(?<!doing)\s+(?=so\s(?!much|very|long))"
_BREAK = re.compile(rf"([.!?;…]+(?!\d)|[,:—–]|\s-+\s|{_SO}|\s+(?=(?:because|cause|cos|cuz|since)\s))", re.I)
_LINKS = frozenset({*PLACE_LINKS, *GOAL_LINKS})


def without_asides(instruction: str, names: Names) -> str:
    """Return the instruction without its remarks and reasons, and with roundabout clauses said plainly."""
    for pattern, plain in small_talk.JOINED.items():
        instruction = re.sub(pattern, plain, instruction, flags=re.IGNORECASE)
    parts = _BREAK.split(instruction)
    clauses, breaks = parts[::2], [*parts[1::2], "."]
    kept: list[str] = []
    has_begun = in_sentence = False
    for at, (clause, mark) in enumerate(zip(clauses, breaks, strict=True)):
        said = " ".join(split_words(spelled_out(clause, names.words)))
        ends = mark[0] in ".!?;…"
        goes_on = any(_is_order(later, names) for later in clauses[at + 1 : at + 3])
        # Inside a sentence, what follows an aside may be the rest of it, or a correction.
        is_apart = not in_sentence or ends or _is_order(clauses[at + 1], names)
        is_heading = not in_sentence and _is_heading(said, "".join(clauses[at + 1 : at + 2]), names)
        if is_heading or (is_apart and _is_aside(said, names, is_first=not has_begun)):
            clause = ""
        elif not in_sentence and goes_on and (thing := _topic(said, names)):
            clause = f" find {thing}"
        elif plain := _rephrased(said, names):
            clause = f" {plain}"
        elif has_begun and said.startswith("so ") and _is_order(clause, names):
            clause = f". {clause.lstrip()[3:]}" if not _is_conditional(kept, names) else clause
        kept.append(clause + mark * (at < len(clauses) - 1))
        has_words = bool(tokenize(clause, names))
        has_begun, in_sentence = has_begun or has_words, (in_sentence or has_words) and not ends
    return "".join(kept)


def _is_heading(said: str, following: str, names: Names) -> bool:
    """Whether a clause only announces an order. In "the last one, in the bowl" it names the thing instead."""
    words = [token.word for token in tokenize(following, names)]
    both = " ".join([said, ",", *split_words(following)])
    return bool(words and words[0] not in _LINKS and re.match(rf"(?:{small_talk.HEADINGS}) ,", both))


def _is_aside(said: str, names: Names, *, is_first: bool) -> bool:
    words = set(said.split())
    if re.fullmatch(small_talk.REASONS, said):
        return not (words & small_talk.BINDING or _has_order(said, names))
    if words & names.words - small_talk.FILLING:
        return False
    patterns = (small_talk.IDIOMS, *[small_talk.COMPLAINTS] * is_first)
    is_remark = words & small_talk.REMARKS and words <= small_talk.REMARKS | small_talk.FILLING
    return bool(is_remark) or any(re.fullmatch(pattern, said) for pattern in patterns)


def _has_order(reason: str, names: Names) -> bool:
    """Whether a reason has a verb for the arm, unlike "so I can use it" and "because I need the bowl"."""
    tokens = tokenize(re.sub(r"\b(?:i|we) (?:can|could) \w+", "", reason), names)
    wishes = [token for token in tokens if token.typed in ("i want", "i need", "i would like")]
    is_placed = wishes and any(token.word in _LINKS for token in tokens) and " to see " not in reason
    return bool(is_placed) or any(
        token.word in VERBS and token not in wishes and not token.typed.endswith("ed") for token in tokens
    )


def _is_order(clause: str, names: Names) -> bool:
    words = (token.word for token in tokenize(clause, names) if token.word not in ("then", "and", "too"))
    return next(words, "") in VERBS


def _is_conditional(clauses: list[str], names: Names) -> bool:
    return any(token.word in ("if", "unless", "given", "not") for token in tokenize("".join(clauses), names))


def _topic(said: str, names: Names) -> str:
    for pattern in small_talk.TOPICS:
        if match := re.fullmatch(pattern, said):
            words = {token.word for token in tokenize(match["thing"], names)}
            return "" if words & {*VERBS, *_LINKS} else match["thing"]
    return ""


def _rephrased(said: str, names: Names) -> str:
    """Return the clause in the grammar's words, or an empty string if it needs no others."""
    suggestion = re.fullmatch(rf"(.*?)\b(?:{small_talk.SUGGESTING}) (?:just )?(\w+)ing (.+)", said)
    if suggestion and not tokenize(suggestion[1], names) and "never" not in said.split():
        stem = suggestion[2]
        verbs = (verb for verb in (stem, f"{stem}e", stem[:-1]) if full_lexicon().get((verb,)) in VERBS)
        return next((f"{verb} {suggestion[3]}" for verb in verbs), "")
    for pattern, plain in small_talk.REPHRASINGS.items():
        if match := re.fullmatch(pattern, said):
            return match.expand(plain)
    return ""
