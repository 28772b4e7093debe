"""Standing rules: tells them from orders, reads where they say that things go, and finds one to forget."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise

from robomem.language.nouns import Names
from robomem.language.spelling import plural, split_words
from robomem.language.vocabulary import GOAL_LINKS, NUMBERS, PLACE_LINKS, SEPARATORS, VERBS
from robomem.planning.rules.affordances import is_surface
from robomem.planning.rules.asides import without_asides
from robomem.planning.rules.commands import Command
from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.grammar import parse
from robomem.planning.rules.tokens import tokenize
from robomem.records import TABLE, Entity
from robomem.records.decisions import STATE_RULE, WITHDRAW_RULES
from robomem.records.past import Past, Rule
from robomem.records.predicates import SUPPORTS

_SENTENCE = re.compile(r".+?(?:[.!?…]+(?!\d)|$)", re.DOTALL)
_JOINT = re.compile(r"[,;—–]|\s-\s|\s(?=(?:and|then|so)\s)", re.IGNORECASE)
# These read a sentence's words in lower case, with a space between each two.
_FOR_GOOD = (
    r"\b(?:always|from (?:now|here) on(?:wards?| out)?|in (?:the )?future|going forward|henceforth"
    r"|for future reference|at all times|permanently|by default|as a (?:general )?rule)\b"
    r"|\bmake it a rule(?: that)?\b"
    r"|^(?:heres )?(?:a |another |one more )?(?:new |standing |house |second )?rule\b(?: ,|(?= [a-z]))"
    r"|(?<=[,.] )remember (?:that|this)$|\bwhen(?:ever)? (?:you tidy|tidying)(?: up)?\b"
)
_BELONG = r"\b(?:belongs?|lives?)\b"
_STANDING = re.compile(f"{_FOR_GOOD}|{_BELONG}")
_REMEMBER = re.compile(
    r"(?P<lead>.*?)\b(?:remember|(?:keep|bear) in mind|(?:note|dont forget|do not forget)(?= that| ,))"
    r"(?P<that> that| this ,| ,)? (?!to |not |sequence|order|pattern)(?P<rest>.+)"
)
_FORGET = re.compile(
    r"(?P<lead>.*?)\b(?:forget|(?:cancel|delete|remove|drop|withdraw|scrap|clear)(?=.* rules?(?:\b|_)))\b"
    r"(?P<rest>.*)"
)
_NO_LONGER = re.compile(
    r"(?P<what>.+) (?:no longer|(?:dont|doesnt|do not|does not)(?=.* any ?more$)) "
    r"(?:belongs?|lives?|goes|go) (?P<where>.+?)(?: any ?more)?"
)
_THERE = re.compile(
    r"(?:(?:and|remember|note|that|from now on|,) )*"
    r"(?:(?:thats|that is|this is) where (?P<what>.+?) (?:always )?(?:belongs?|lives?|goes|go|should go)"
    r"|(?P<which>(?:the )?\w+(?: \w+)??) (?:belongs?|lives?|always goes) there"
    r"|(?:thats|that is) (?:its|their) (?:home|place))"
    r"(?: ,)?(?: from now on| now)?"
)
_APPLY = re.compile(
    r"(?:(?:and|so|then|now|please|go ahead and|,) )*"
    r"(?:(?:put|move|place) (?:it|them) (?:in |on )?there|(?:do|apply) (?:it|that|so)|make it so)"
    r"(?: ,| now| please)*"
)
_PRONOUNS = frozenset({"it", "them", "there", "that"})
_IDLE = frozenset({"the", "a", "all", "that", "put", "is", "of", "leave", *SEPARATORS})


@dataclass
class RuleChanges:
    """What an instruction says of rules, and the order that is left of it."""

    order: str
    stated: list[str] = field(default_factory=list)
    withdrawn: list[Rule] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def memo(self) -> dict[str, str]:
        withdrawn = " ".join(rule.rule_id for rule in self.withdrawn)
        said = {STATE_RULE: "\n".join(self.stated), WITHDRAW_RULES: withdrawn}
        return {key: value for key, value in said.items() if value}

    def in_force(self, rules: Sequence[Rule]) -> tuple[Rule, ...]:
        new = (Rule(rule_id="the new rule", text=text, author="", event_id="") for text in self.stated)
        return (*(rule for rule in rules if rule not in self.withdrawn), *new)


def rule_changes(instruction: str, entities: Sequence[Entity], past: Past) -> RuleChanges:
    """Split an instruction into the rules that it states or withdraws, and the order that is left."""
    names = Names(entities)
    changes, has_note = RuleChanges(without_asides(instruction, names)), False
    orders: list[str] = []
    for sentence in (part for whole in _SENTENCE.findall(changes.order) for part in _parts(whole, names)):
        if there := _THERE.fullmatch(_plain(sentence)):
            what = there["what"] or there["which"] or "it"
            sentence = _as_rule(what, orders[-1]) if orders else _as_last_done(what, entities, past)
        said, text = _plain(sentence), re.sub(r", ?\.", ".", " ".join(sentence.strip(",;:- ").split()))
        if (withdrawn := _withdrawal(said, names)) is not None:
            rules = _to_forget(withdrawn, names, past)
            changes.withdrawn += rules
            changes.remarks += [f'I forget {rule.rule_id}, "{rule.text}"' for rule in rules]
        elif (applies := _read_rule(sentence, names)) is not None:
            has_note |= not applies
            changes.stated.append(text)
            kind, use = ("rule", 'for "tidy up"') if applies else ("note", "but cannot act on it")
            changes.remarks.append(f'I keep the {kind} "{text.rstrip(".!")}" {use}')
        elif tokenize(sentence, names):
            orders.append(sentence)
    if orders and not changes.remarks:
        with suppress(CannotError):  # then it is read as any other order
            changes.order = _after_rule(changes.order, _just_stated(past, names), names)
    if changes.remarks:
        if orders and not has_note:
            if changes.withdrawn and not changes.stated and _APPLY.fullmatch(_plain(orders[0])):
                raise CannotError(f'I cannot tell what "{orders[0].strip()[:60]}" means with no rule.')
            orders[0] = _after_rule(orders[0], [*changes.stated, *(r.text for r in changes.withdrawn)], names)
        changes.order = " ".join(orders)
        if orders and (has_note or not all(map(_has_verb, orders, [names] * len(orders)))):
            raise CannotError(
                f'I cannot tell how "{orders[0].strip()[:60]}" goes with the rule; say each alone.'
            )
    return changes


def _parts(sentence: str, names: Names) -> list[str]:
    """Cut a sentence where a rule, or its withdrawal, is joined to an order."""
    for joint in _JOINT.finditer(sentence):
        head, tail = sentence[: joint.start()], sentence[joint.end() :]
        words = [token.word for token in tokenize(tail, names) if token.word not in SEPARATORS] or [""]
        # "Always put red in the bowl and put blue on the tray" is all one rule.
        is_for_now = words[0] == "tidy" or words[1:2] in (["it"], ["them"]) or _APPLY.fullmatch(_plain(tail))
        is_rule = _STANDING.search(_plain(head)) and any(t.word in PLACE_LINKS for t in tokenize(head, names))
        if (
            (_withdrawal(_plain(head), names) and words[0] in VERBS)
            or (is_rule and is_for_now)
            or (_THERE.fullmatch(_plain(tail)) and not _THERE.fullmatch(_plain(sentence)))
        ):
            return [head, *_parts(tail, names)]
    return [sentence]


def _withdrawal(said: str, names: Names) -> str | None:
    """Return the words for the rule that is to be forgotten, if the sentence asks for that."""
    if ended := _NO_LONGER.fullmatch(said):
        return f"{ended['what']} {ended['where']}"
    forget = _led(_FORGET, said, names)
    return forget["rest"] if forget else None


def _as_rule(what: str, order: str) -> str:
    """Return the rule for "that's where it belongs", said after an order."""
    if what not in ("it", "they"):
        raise CannotError(f'Say where "{what}" belongs, as in "red things belong in the bowl".')
    return f"From now on, {order.strip(' ,')}"


def _as_last_done(what: str, entities: Sequence[Entity], past: Past) -> str:
    """Return the rule for "that's where it belongs", said after the task that put a thing there."""
    by_id = {entity.entity_id: entity for entity in entities}
    last = [task.rollout_id for task in past.tasks[-1:]]
    places = [move.destination for move in past.moves if move.mover == "robot" and move.rollout_id in last]
    if len(places) == 1 and places[0].predicate in SUPPORTS and what != "they":
        thing, holder = by_id.get(places[0].entity_id), by_id.get(places[0].object_id or "")
        if thing and holder and holder.entity_id != TABLE:
            what = f"the {thing.label}" if what == "it" else what
            link = "in" if holder.is_container and not is_surface(holder) else "on"
            return f"{what} belongs {link} the {holder.label}"
    raise CannotError(f'I cannot tell where "{what}" belongs; name the place.')


def _just_stated(past: Past, names: Names) -> list[str]:
    """Return the rule that was all of the last task, if there is one."""
    if not (past.tasks and past.rules):
        return []
    said, rule = _plain(without_asides(past.tasks[-1].instruction, names)), past.rules[-1].text
    is_done = past.tasks[-1].status == "succeeded"
    return [rule] if said == _plain(rule) or (is_done and _THERE.fullmatch(said)) else []


def _after_rule(order: str, rules: Sequence[str], names: Names) -> str:
    """Return the order that follows a rule, with its "it" and "there" spelled out."""
    words = [token.word for token in tokenize(order, names) if token.word not in SEPARATORS]
    applies = _APPLY.fullmatch(_plain(order))
    is_about_it = bool(_PRONOUNS & set(words[1:2]))
    is_to_it = any(
        b == "there" or (a in PLACE_LINKS | GOAL_LINKS.keys() and b == "it") for a, b in pairwise(words)
    )
    if not (rules and (applies or is_about_it or is_to_it)):
        return order
    things = [phrase.text for command in placements(rules[0], names) for phrase in command.things]
    if len(rules) == len(things) == 1:
        if applies:
            return f"put {things[0]} away."
        if words[0] in ("put", "take", "lift", "remove") and not is_to_it:
            return f"find {things[0]}, {order}"
    raise CannotError(f'I cannot tell how "{order.strip()[:60]}" goes with the rule; say each alone.')


def placements(rule: str, names: Names) -> list[Command]:
    """Return the commands that the rule stands for. Raises `CannotError` unless it says where things go."""
    said = _plain(rule)
    if remember := _led(_REMEMBER, said, names):
        said = remember["rest"]
    said = re.sub(_FOR_GOOD, "", re.sub(rf"{_BELONG}|\bstays?\b", "go", said))
    said = re.sub(r"^[ ,]*anything\b", "everything", said)
    commands = parse(said + "?" * rule.rstrip().endswith("?") * (not remember), names)
    is_mixed = not _has_verb(commands[0].text, names) and _has_verb(said, names) if commands else True
    is_mixed |= any(token.word == "watch" for token in tokenize(said, names))  # what follows it is not read
    for command in commands:
        phrases = [*command.things, *(relation.phrase for relation in command.tail)]
        is_lasting = not any(phrase.pronoun or phrase.pointed or phrase.history for phrase in phrases)
        is_plain = not (command.negated or command.condition or command.times or command.particles - {"back"})
        is_mixed |= not (
            command.verb in ("put", "drop", "leave") and command.tail and is_lasting and is_plain
        )
    if is_mixed:
        raise CannotError('A rule names things and their place, as in "red things belong in the bowl".')
    return [replace(command, verb="put", particles=set()) for command in commands]


def _read_rule(sentence: str, names: Names) -> bool | None:
    """Classify a sentence: True for a rule that can be applied, False for a mere note, None for an order."""
    said = _plain(sentence)
    remember = _led(_REMEMBER, said, names)
    tokens = tokenize(remember["rest"] if remember else sentence, names)
    marks = set(_STANDING.findall(said)) - names.words
    is_standing = marks and not any(token.word == "away" for token in tokens)
    if not (is_standing or remember):
        return None
    try:
        placements(sentence, names)
    except CannotError:
        if not remember:
            raise
        orders = any(a.word in SEPARATORS and b.word in VERBS for a, b in pairwise(tokens))
        if remember["that"] and orders:
            raise CannotError("Say what I am to remember, and what I am to do, as two tasks.") from None
        # "Remember the colours" is about watching.
        is_statement = re.search(
            r"(?<!that )(?<!which )\b(?:is|are|goes|go|belongs?)\b(?! ?$)", remember["rest"]
        )
        return False if remember["that"] or (is_statement and not orders) else None
    return True


def _to_forget(said: str, names: Names, past: Past) -> list[Rule]:
    said = re.sub(r"^ ?about |(?: ,)?(?: please| thanks| now)+$", "", said).strip()
    last_said = [_plain(task.instruction) for task in past.tasks[-1:]]
    if number := re.fullmatch(r"(?:the )?rule[ _](?:number |# )?(\w+)", said):
        found = [rule for rule in past.rules if rule.rule_id == f"rule_{NUMBERS.get(number[1], number[1])}"]
    elif re.fullmatch(r"(?:all |every )?(?:of )?(?:the |my |your )?(?:standing )?rules|every rule", said):
        found = list(past.rules)
    elif re.fullmatch(r"(?:the|that|my) (?:last|latest) rule", said):
        found = list(past.rules[-1:])
    elif re.fullmatch(r"(?:that|this|the) rule", said) and len(past.rules) == 1:
        found = list(past.rules)
    elif re.fullmatch(r"it|(?:that|this)(?: rule)?|what i (?:just )?said", said):
        found = [rule for rule in past.rules[-1:] if any(_plain(rule.text) in text for text in last_said)]
    elif topic := re.fullmatch(
        r"(?:the rule|what i (?:said|told you)) (?:about|for|on) (.+)|the (.+) rule", said
    ):
        found = [rule for rule in past.rules if _gist(topic[1] or topic[2], names) <= _gist(rule.text, names)]
        found = found if len(found) == 1 else []
    else:
        gist = _gist(said.removeprefix("the rule "), names)
        found = [rule for rule in past.rules if _gist(rule.text, names) == gist]
    if not found:
        rules = "; ".join(f'{rule.rule_id}, "{rule.text[:80]}"' for rule in past.rules[-10:])
        raise CannotError(
            f'I cannot tell which rule "{said[:60]}" means. Give its number: {rules}.'
            if rules
            else "There is no rule to forget."
        )
    return found


def _gist(text: str, names: Names) -> set[str]:
    """Return the words that tell one rule from another, whatever their wording or number."""
    said = re.sub(r"\bremember\b", "", _STANDING.sub("", _plain(text)))
    words = {typed if word[0] in "?<" else word for word, typed in tokenize(said, names) if word not in _IDLE}
    return {
        word if word.endswith("s") else plural(word) for word in (w.removesuffix("to") or w for w in words)
    }


def _led(pattern: re.Pattern[str], said: str, names: Names) -> re.Match[str] | None:
    """Match the pattern, if nothing but politeness leads up to it."""
    match = pattern.fullmatch(said)
    is_led = match and all(token.word in (*SEPARATORS, "too") for token in tokenize(match["lead"], names))
    return match if is_led else None


def _has_verb(text: str, names: Names) -> bool:
    return any(token.word in VERBS for token in tokenize(text, names))


def _plain(text: str) -> str:
    return " ".join(split_words(text)).strip(" .,")
