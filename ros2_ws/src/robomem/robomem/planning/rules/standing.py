"""Standing rules: tells them from orders, reads where they say that things go, and finds one to forget."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from robomem.language.nouns import Names
from robomem.language.spelling import plural, split_words
from robomem.language.vocabulary import NUMBERS, SEPARATORS, VERBS
from robomem.planning.rules.commands import Command
from robomem.planning.rules.grammar import parse
from robomem.planning.rules.objections import CannotError
from robomem.planning.rules.tokens import tokenize
from robomem.records.decisions import STATE_RULE, WITHDRAW_RULES
from robomem.records.past import Past, Rule

_SENTENCE = re.compile(r".+?(?:[.!?…]+(?!\d)|[,;](?=(?: and| so| then| now)* tidy\b)|$)", re.DOTALL)
# These read a sentence's words in lower case, with a space between each two.
_FOR_GOOD = (
    r"\b(?:always|from (?:now|here) on(?:wards?| out)?|in (?:the )?future|going forward|henceforth"
    r"|as a (?:general )?rule)\b|^(?:heres )?(?:a )?(?:new |standing |house )?rule ,"
    r"|(?<=[,.] )remember (?:that|this)$"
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


def rule_changes(instruction: str, names: Names, past: Past) -> RuleChanges:
    changes, orders, has_note = RuleChanges(instruction), [], False
    for sentence in _SENTENCE.findall(instruction):
        said, text = _plain(sentence), " ".join(sentence.strip(",;").split())
        if ended := _NO_LONGER.fullmatch(said):
            said = f"forget {ended['what']} {ended['where']}"
        if forget := _led(_FORGET, said, names):
            rules = _to_forget(forget["rest"], names, past)
            changes.withdrawn += rules
            changes.remarks += [f'I forget {rule.rule_id}, "{rule.text}"' for rule in rules]
        elif (applies := _read_rule(sentence, names)) is not None:
            has_note |= not applies
            changes.stated.append(text)
            kind, use = ("rule", 'for "tidy up"') if applies else ("note", "but cannot act on it")
            changes.remarks.append(f'I keep the {kind} "{text.rstrip(".!")}" {use}')
        elif tokenize(sentence, names):
            orders.append(sentence)
    if changes.remarks:
        changes.order = " ".join(orders)
        if orders and (has_note or not all(map(_has_verb, orders, [names] * len(orders)))):
            raise CannotError(
                f'I cannot tell how "{orders[0].strip()[:60]}" goes with the rule; say each alone.'
            )
    return changes


def placements(rule: str, names: Names) -> list[Command]:
    """Return the commands that the rule stands for. Raises `CannotError` unless it says where things go."""
    said = _plain(rule)
    if remember := _led(_REMEMBER, said, names):
        said = remember["rest"]
    said = re.sub(_FOR_GOOD, "", re.sub(_BELONG, "go", said))
    said = re.sub(r"^[ ,]*anything\b", "everything", said)
    commands = parse(said + "?" * rule.rstrip().endswith("?") * (not remember), names)
    is_mixed = not _has_verb(commands[0].text, names) and _has_verb(said, names) if commands else True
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
    """Return whether the sentence is a rule that can be applied or a mere note; None if it is an order."""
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
