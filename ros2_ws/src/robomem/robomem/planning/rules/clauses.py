"""Cuts an instruction into clauses of one verb each, and works out the order of doing them."""

from dataclasses import dataclass, field

from robomem.language.nouns import Names
from robomem.language.vocabulary import (
    CONDITIONS,
    GOAL_LINKS,
    PLACE_LINKS,
    SEPARATORS,
    SHOW_ENDS,
    UNKNOWN,
    VERBS,
    WAITING,
)
from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.tokens import Token, quote
from robomem.planning.rules.unknown_words import check_words

_LEADS = SEPARATORS | {"before", "after", "earlier", "first", "last", "not", "too"}
_PEOPLE = frozenset({"i", "me", "we", "someone", "person", "ill", "i will", "i am"})
_CONDITIONS = frozenset(
    {"if", "unless", "no", "otherwise", "must", "should", "cannot", "cant", "stays", "stay"}
)


@dataclass
class Clause:
    lead: set[str] = field(default_factory=set)  # the words that join it to the clause before
    verb: str = ""  # empty if left out
    tokens: list[Token] = field(default_factory=list)  # the verb first, if there is one
    turn: int = 0


def split_clauses(tokens: list[Token], names: Names) -> list[Clause]:
    """Split tokens into clauses, in the order of saying. Each one's `turn` gives the order of doing."""
    clauses = [Clause()]
    at = 0
    while at < len(tokens):
        clause, end = clauses[-1], at
        while end < len(tokens) and tokens[end].word in _LEADS:
            end += 1
        lead = [token.word for token in tokens[at:end]]
        word = tokens[end].word if end < len(tokens) else ""
        if not clause.tokens or not word or word in VERBS or _starts_clause(lead, clause):
            # In "put it in the bowl first, then" the adverb belongs to what came before.
            while clause.tokens and lead and lead[0] in ("first", "last", "too", "earlier"):
                clause.tokens.append(tokens[at])
                lead, at = lead[1:], at + 1
            if not word:
                if dangling := [token for token in tokens[at:] if token.word not in SEPARATORS | {"too"}]:
                    raise CannotError(f'Something is missing after "{quote(dangling)}".')
                break
            if clause.tokens and not (word in VERBS and _is_fronted(clause)):
                clauses.append(Clause())
            at = _open(clauses, set(lead), tokens, end)
        else:
            clause.tokens += tokens[at : end + 1]
            at = end + 1
    clauses = [clause for clause in clauses if clause.tokens]
    commands = [clause for clause in clauses if clause.verb != "watch"]
    for clause in commands:
        check_words(clause.tokens, names)
    _set_turns(commands)
    return clauses


def _starts_clause(lead: list[str], clause: Clause) -> bool:
    """Whether these words start a clause though no verb follows. A list of moves is one clause."""
    if clause.verb in CONDITIONS and lead == [","]:
        return any(token.word in ("is", "isnt", "vacant", "occupied") for token in clause.tokens)
    is_move = clause.verb in ("put", "drop", "fill", "stack", "") and "not" not in clause.lead
    return bool({"before", "after"} & set(lead) or (not is_move and {"then", "."} & set(lead)))


def _is_fronted(clause: Clause) -> bool:
    """Whether the clause so far is a phrase before its verb, as in "in the bowl, put the red block"."""
    return not clause.verb and clause.tokens[0].word in {*PLACE_LINKS, *GOAL_LINKS, "from", "order"}


def _open(clauses: list[Clause], lead: set[str], tokens: list[Token], at: int) -> int:
    clause = clauses[-1]
    clause.lead |= lead
    if "or" in lead:
        if len(clauses) < 2 or "not" not in clauses[-2].lead:
            raise CannotError('I cannot choose between the two sides of "or".')
        clause.lead.add("not")
    clause.verb = tokens[at].word if tokens[at].word in VERBS else ""
    end = _end_of_watching(tokens, at) if clause.verb == "watch" else at + 1
    if clause.tokens:  # a fronted phrase goes where it would otherwise stand
        while end < len(tokens) and tokens[end].word not in VERBS | {".", "then", "before", "after"}:
            end += 1
        while tokens[end - 1].word in _LEADS:
            end -= 1
    clause.tokens = tokens[at:end] + clause.tokens
    if clause.verb == "watch":
        _check_waiting(clause.tokens)
    if clause.verb in ("watch", "otherwise"):
        clauses.append(Clause())
    return end


def _check_waiting(watching: list[Token]) -> None:
    """Refuse a condition in the free text of a clause about watching, where nothing would check it."""
    said = [word for token in watching if token.word not in SEPARATORS for word in token.typed.split()]
    start = next((at for at, word in enumerate(said) if word in WAITING), len(said))
    if not set(said[start:]) <= SHOW_ENDS | WAITING:
        raise CannotError(f'I cannot wait for "{quote(watching)}". Give the task when that is so.')


def _end_of_watching(tokens: list[Token], start: int) -> int:
    """Return where a clause about watching ends. Its free text may hold verbs: "watch me cover the block"."""
    told_of_person = False
    first_verb = len(tokens)
    for at in range(start, len(tokens)):
        word, typed = tokens[at]
        told_of_person |= typed in _PEOPLE
        if typed in _CONDITIONS or word in ("reversed", "except") or (at == start + 1 and typed == "out"):
            raise CannotError(f'I cannot follow "{typed or word}" in "{quote(tokens[start : at + 3])}".')
        if word in (".", "then", "not"):
            return at if word == "not" or told_of_person else min(at, _before_command(tokens, first_verb, at))
        if word == "order" and tokens[at - 1].word in SEPARATORS:
            return at
        if at > start and word in VERBS and not told_of_person:
            if tokens[at - 1].word in SEPARATORS:
                return at
            first_verb = min(first_verb, at)
    return _before_command(tokens, first_verb, len(tokens))


def _before_command(tokens: list[Token], verb: int, end: int) -> int:
    """Return where a command starts that follows no comma: at the verb if it has an object, else `end`."""
    has_object = verb + 1 < end and tokens[verb + 1].word not in (UNKNOWN, *SEPARATORS)
    return verb if has_object else end


def _set_turns(clauses: list[Clause]) -> None:
    runs: list[list[Clause]] = []  # clauses joined by a bare "and" stay together
    for clause in clauses:
        joined = "and" in clause.lead and clause.lead <= {"and", ",", "not", "too"}
        if runs and joined and not _says(clause, "first", "last", "earlier"):
            runs[-1].append(clause)
        else:
            runs.append([clause])
    done: list[list[Clause]] = []
    last: list[list[Clause]] = []
    while runs:
        run = runs.pop(0)
        lead = run[0].lead
        opens_sentence = not done or bool(lead & {".", "then", "and", "but"})
        if lead & {"before", "after"} and opens_sentence and runs:
            main = runs.pop(0)
            done.append(main + run if "before" in lead else run + main)
        elif lead & {"before", "after"} and not done:
            raise CannotError(f'I cannot tell what comes before or after "{quote(run[0].tokens)}".')
        elif done and ("after" in lead or _says(run[0], "earlier")):
            done[-1] = run + done[-1]
        elif _says(run[0], "first") and "then" not in lead:
            done.insert(0, run)
        else:
            (last if _says(run[0], "last") else done).append(run)
    for turn, clause in enumerate(clause for run in done + last for clause in run):
        clause.turn = turn


def _says(clause: Clause, *adverbs: str) -> bool:
    return bool(clause.lead & set(adverbs)) or clause.tokens[-1].word in adverbs
