"""Turns typed text into the small set of words that the grammar reads."""

from collections.abc import Iterator
from typing import NamedTuple

from robomem.language import vocabulary as words
from robomem.language.nouns import Mention, Names
from robomem.language.spelling import spelled_out, split_words
from robomem.language.vocabulary import lexicon
from robomem.planning.rules.skill_verbs import full_lexicon

_ACTIONS = words.VERBS - words.CONDITIONS - {"otherwise"}
_BEFORE_NOUN = words.DETERMINERS | words.QUALITIES
_BEFORE_BARE_NOUN = frozenset({*words.VERBS, *words.PLACE_LINKS, *words.GOAL_LINKS, "up", "and", ",", "one"})
_IN_PHRASE = frozenset({*words.NOUNS, *words.COLOR_WORDS, *words.FORMS, "one", "ones"})
_AFTER_VERB = frozenset({*_BEFORE_NOUN, *_IN_PHRASE, *words.PARTICLES, "it", "them"})
_IDLE = ("", words.CORRECTION, words.HESITATION)


class Token(NamedTuple):
    """A word as the grammar reads it, with the text that was typed for it."""

    word: str
    typed: str  # for names and messages


def tokenize(text: str, names: Names) -> list[Token]:
    """Turn text into tokens. An unknown word stays, as `UNKNOWN`, so that the grammar can refuse it."""
    typed_pieces = split_words(spelled_out(text, names.words))
    pieces = " ".join(p if p in names.words else words.misspellings().get(p, p) for p in typed_pieces).split()
    tokens: list[Token] = []
    at = _after_openers(pieces, names)
    while at < len(pieces):
        length, meaning = _read(pieces, at, tokens[-1].word if tokens else "", names)
        first, *others = meaning.split() or [""]
        if first == words.CORRECTION:
            has_begun = any(token.word not in (*words.SEPARATORS, words.HESITATION) for token in tokens)
            negates = pieces[at].startswith("never") and "".join(pieces[at + length :][:1]).endswith("ing")
            first = words.UNKNOWN if has_begun or negates else ""  # "never mind putting it there"
        typed = " ".join(pieces[at : at + length])
        if first:
            tokens += [Token(first, typed), *(Token(word, "") for word in others)]
        at += length
    while tokens and tokens[-1].word in (*words.SEPARATORS, "stop"):  # anywhere else, "stop" means something
        tokens.pop()
    return _with_former_places(_without_hesitations(tokens))


def quote(tokens: list[Token]) -> str:
    return " ".join(token.typed for token in tokens if token.typed not in ("", ",", "."))


def _after_openers(pieces: list[str], names: Names) -> int:
    """Return how many pieces are idle talk, as in "no, wait," and "okay, great"."""
    end = 0
    for at, piece in enumerate(pieces):
        is_retraction = piece in words.RETRACTIONS and pieces[at + 1 : at + 2] in (
            [","],
            ["."],
            ["wait"],
            ["no"],
        )
        if piece in names.words:
            break
        if piece in words.OPENERS or is_retraction:
            end = at + 1
        elif piece not in (",", ".") and lexicon().get((piece,)) not in _IDLE:
            break
    return end


def _without_hesitations(tokens: list[Token]) -> list[Token]:
    """Drop each "uh". In "the red, uh, the blue block" it may be a correction, so there it is unknown."""
    read: list[Token] = []
    pause: list[Token] = []
    for token in tokens:
        if token.word in (",", words.HESITATION):
            pause.append(token)
            continue
        before = read[-1].word if read else ""
        if not (said := [t.typed for t in pause if t.word != ","]):
            read += pause
        elif before in (*_IN_PHRASE, "it") and token.word in (*_BEFORE_NOUN, *_IN_PHRASE):
            read.append(Token(words.UNKNOWN, said[0]))
        elif before in (*_IN_PHRASE, "it", "them", "there", *words.PARTICLES):
            read += [t for t in pause if t.word == ","][:1]
        read.append(token)
        pause = []
    return read


def _with_former_places(tokens: list[Token]) -> list[Token]:
    """Read "put it where the block was" with a link. After another verb, "where" tells of a cover."""
    read: list[Token] = []
    verb, where = "", None
    for token in tokens:
        if token.word in words.VERBS:
            verb, where = token.word, None
        elif token.typed == "where" and verb in ("put", "drop"):
            where = len(read)
        elif token.word == "is" and token.typed in words.FORMERLY and where is not None:
            read[where], where = Token("formerly", "where"), None
            token = Token("was", token.typed)
        read.append(token)
    return read


def _read(pieces: list[str], at: int, before: str, names: Names) -> tuple[int, str]:
    """Return how many pieces are read next, and as what. `before` is the word that was read last."""
    length, meaning = next(
        (length, meaning)
        for length, meaning in _wordings(pieces, at)
        if not _takes_from_phrase(pieces, at, length, meaning, names)
    )
    after = _word_at(pieces, at + length, names)
    mention = names.mention(pieces, at)
    if mention and _is_name(mention, length, meaning, before, after):
        return mention.length, words.NAMES if mention.is_plural else words.NAME
    if pieces[at] in ("my", "our") and (owned := names.mention(pieces, at + 1)) and owned.is_whole:
        return 1, "the"  # but "my mug" need not be "Anna's mug"
    # "The red watch" and "the apple watch" are things with no name yet, not a thing and then a command.
    is_noun = before in _BEFORE_NOUN or (before in words.NOUNS and meaning == "watch")
    if is_noun and length == 1 and (meaning in _ACTIONS or pieces[at] == "robot"):
        return 1, meaning if _is_object(after) and before not in ("the", "a") else words.UNKNOWN
    return length, meaning


def _wordings(pieces: list[str], at: int) -> Iterator[tuple[int, str]]:
    """Yield the length and meaning of each wording that starts here, longest first."""
    order, meanings = _read_order(pieces, at), full_lexicon()
    for length in range(min(16, len(pieces) - at), 0, -1):
        if order and order[0] == length:
            yield order
        if (meaning := meanings.get(tuple(pieces[at : at + length]))) is not None:
            yield length, meaning
    yield 1, pieces[at] if pieces[at].isascii() and pieces[at].isdigit() else words.UNKNOWN


def _word_at(pieces: list[str], at: int, names: Names) -> str:
    """Return the word that the pieces from here on are likely to be read as; empty at the end."""
    if at >= len(pieces):
        return ""
    length, meaning = next(_wordings(pieces, at))
    mention = names.mention(pieces, at)
    return words.NAME if mention and mention.length >= length else meaning.partition(" ")[0]


def _takes_from_phrase(pieces: list[str], at: int, length: int, meaning: str, names: Names) -> bool:
    """Whether a wording ends inside a noun phrase: "on the left" tray, "the first" aid kit."""
    end = at + length
    if meaning.startswith("at ") and (
        pieces[end : end + 1] in (["most"], ["hand"]) or _word_at(pieces, end, names) in _IN_PHRASE
    ):
        return True
    return any(
        (mention := names.mention(pieces, start)) and start + mention.length >= end + (meaning == "watch")
        for start in range(at + 1, end)
        if pieces[start - 1] in ("the", "a")
    )


def _is_name(mention: Mention, length: int, meaning: str, before: str, after: str) -> bool:
    """Settle whether words that are both a name and a wording of this length are meant as the name."""
    word = "" if meaning in _IDLE else meaning.partition(" ")[0]
    if word in ("the", "a") and before not in words.DETERMINERS:  # "a can" is any can, whatever its name
        return False
    if mention.length > length:
        return True
    is_same = mention.length == length
    if word in words.QUALITIES or word.isdigit():  # "the orange", but "the orange block"
        return is_same and after not in _IN_PHRASE and (before in _BEFORE_NOUN or word in words.COLOR_WORDS)
    if word in words.NOUNS or word == words.UNKNOWN:
        return is_same
    if before in _BEFORE_NOUN:  # "the can you lifted", "the stick"
        return True
    is_idle = mention.is_whole if not word else word in words.VERBS and not _is_object(after)
    return is_same and is_idle and before in _BEFORE_BARE_NOUN


def _is_object(word: str) -> bool:
    """Whether the word shows that the one before it is a verb."""
    return word in _AFTER_VERB or word.isdigit()


def _read_order(pieces: list[str], at: int) -> tuple[int, str] | None:
    """Reads "in the order shown" and its kin as `order`, followed by `recalled` and `reversed` if so."""
    if pieces[at] not in words.ORDER_OPENERS | words.ORDER_REVERSED | {"as"}:
        return None
    telling = words.ORDER_NOUNS | words.ORDER_REVERSED | words.ORDER_RECALLED
    end = at + 1 if pieces[at] in telling else at
    for index in range(at + 1, min(at + 16, len(pieces))):
        if pieces[index] in telling or (pieces[index] in words.ORDER_ENDINGS and end > at):
            end = index + 1
        elif pieces[index] not in words.ORDER_GLUE:
            break
    said = set(pieces[at:end])
    if not said & (words.ORDER_NOUNS | words.ORDER_REVERSED) and not (pieces[at] == "as" and said):
        return None
    recalled = " recalled" if said & words.ORDER_RECALLED else ""
    return end - at, "order" + recalled + (" reversed" if said & words.ORDER_REVERSED else "")
