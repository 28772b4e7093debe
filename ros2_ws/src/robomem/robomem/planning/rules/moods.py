"""Tells orders from questions, reports and conditions, which start no motion.

The grammar drops polite and idle words. This reads each sentence before that, while they still show its mood.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from robomem.language import vocabulary as words
from robomem.language.nouns import Names
from robomem.language.spelling import split_words
from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.tokens import Token, tokenize

SENTENCE = re.compile(r".+?(?:[.!?;…]+(?!\d)|$)", re.DOTALL)
_QUOTED = 60  # characters


def check_mood(instruction: str, names: Names) -> None:
    """Raise `CannotError` unless each sentence is an order that can be begun now."""
    for index, sentence in enumerate(SENTENCE.findall(instruction)):
        pieces = [piece for piece in split_words(sentence) if piece != "."]
        if objection := next(_objections(sentence, pieces, tokenize(sentence, names), not index), None):
            raise CannotError(f'"{" ".join(sentence.split())[:_QUOTED]}" {objection}.')


def _objections(sentence: str, pieces: list[str], tokens: list[Token], is_first: bool) -> Iterator[str]:
    said = [piece for piece in pieces if piece not in words.INTERJECTIONS]
    verbs = [token for token in tokens if token.word in words.VERBS]
    names = {token.typed for token in tokens if token.word == words.NAME}
    loose = set(said) - {word for name in names for word in name.split()}
    if not (said and tokens):
        return
    is_polite = any(
        words.lexicon().get(tuple(said[:length])) == "" for length in range(3, 8)
    )  # "why don't you"
    asks = said[0] in words.QUESTION_OPENERS and not (verbs and (is_polite or said[0] in ("any", "anything")))
    if asks or (not verbs and set(sentence) & {"?", "\uff1f"}):
        yield "is a question, and I move only for an order"
    if (not verbs and loose & words.REPORTING) or (is_first and verbs and _is_participle(said[0], verbs[0])):
        yield 'tells what is so; an order starts with a word such as "put"'
    if loose & {"only", "alone"} and not any(map(_limits_its_object, verbs)) and _names_a_place(tokens):
        yield "does not say where the other things are to go"
    if said[-1] == "later" or (is_first and said[0] == "later"):
        yield "is for later; say it when it is to be done"
    if "repeatedly" in loose and all(token.word != "times" for token in tokens):
        yield "does not say how many times"
    if pieces[-2:] == [",", "stop"]:
        yield "says both to act and to stop"
    if any(a.typed == "while" and b.word in words.VERBS - {"leave"} for a, b in pairwise(tokens)):
        yield "asks for two things at once, and I have one hand"


def _is_participle(word: str, verb: Token) -> bool:
    """Whether the sentence opens as "moved the block" and "moving the block" do."""
    is_verb = verb.word not in ("watch", "leave", "if") and verb.typed.split()[:1] == [word]
    is_inflected = word.endswith(("ed", "ing")) and word != "bring"
    return is_verb and (is_inflected or word in ("puts", "brought", "taken"))


def _limits_its_object(verb: Token) -> bool:
    """Whether "only" after this verb limits what is moved. In "leave only X there" it limits what stays."""
    return verb.word != "leave" and not verb.typed.startswith(("i ", "id "))


def _names_a_place(tokens: list[Token]) -> bool:
    """Whether the sentence is about one place, unlike "leave the block in the bowl alone"."""
    return tokens[-1].word != "alone" and any(token.word in words.PLACE_LINKS for token in tokens)
