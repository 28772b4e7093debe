"""Parses clauses into commands."""

from dataclasses import replace
from itertools import pairwise

from robomem.language.nouns import Names, shape_word
from robomem.language.vocabulary import (
    COLOR_WORDS,
    CONDITIONS,
    GOAL_LINKS,
    HOLDER_LINKS,
    LEVELS,
    NOUNS,
    PARTICLES,
    PERFORM,
    PLACE_LINKS,
    RETURNS,
    SEPARATORS,
    THROWING,
)
from robomem.planning.rules.clauses import Clause, split_clauses
from robomem.planning.rules.commands import Command, Phrase, PhraseRelation
from robomem.planning.rules.conditions import attach_conditions
from robomem.planning.rules.cursor import Cursor
from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.moods import check_mood
from robomem.planning.rules.phrases import (
    MAX_NESTING,
    opens_list_item,
    parse_phrase,
    starts_count,
    starts_phrase,
)
from robomem.planning.rules.rewording import reworded
from robomem.planning.rules.skill_verbs import skill_for
from robomem.planning.rules.tokens import quote, tokenize
from robomem.planning.rules.towers import with_levels

# After these verbs "in the bowl" may be a destination; after the others it only describes.
_MOVES = frozenset({"put", "drop", "stack", "cover", "fill", "leave", "ensure", "same"})
_NEED_NO_THING = frozenset({"repeat", "undo", "tidy", "unstack"})
_PARTICLES = PARTICLES | {"order", "recalled", "reversed", "matching", "assorted", "away"}


def parse(instruction: str, names: Names) -> list[Command]:
    """Parse an instruction into commands, in the order of saying, or raise `CannotError`."""
    check_mood(instruction, names)
    said: list[tuple[Clause, list[Command]]] = []
    verb, skill, watched = "put", None, False
    for clause in split_clauses(reworded(instruction, tokenize(instruction, names)), names):
        if clause.verb in ("watch", "otherwise", *CONDITIONS):
            watched |= clause.verb == "watch"
            said.append((clause, _watched_thing(clause) if clause.verb == "watch" else []))
            continue
        follows = any(commands for _, commands in said)
        parsed = _ClauseParser(clause, clause.verb or verb, follows).parse()
        skill = skill_for(clause.tokens[0].typed) if clause.verb == PERFORM else skill
        for command in parsed:
            command.skill = skill if command.verb == PERFORM else None
            if watched and "order" in command.particles:
                command.particles.add("recalled")
        said.append((clause, parsed))
        # A clause with no verb has the last one's, unless that one forbade something.
        last = parsed[-1]
        verb = "put" if last.negated or last.verb in ("leave", "repeat", "undo", "tidy") else last.verb
    attach_conditions(said)
    return [command for _, commands in said for command in commands]


def _watched_thing(clause: Clause) -> list[Command]:
    """Return a command for what is watched, so that after "watch the red block", "it" is that block."""
    tokens = [token for token in clause.tokens[1:] if token.word not in ("of", "on", "the")]
    color = tokens.pop(0).word if tokens and tokens[0].word in COLOR_WORDS else ""
    if not tokens or tokens[0].word not in NOUNS or NOUNS[tokens[0].word][1]:
        return []
    noun = tokens[0].typed
    return [Command("watch", quote(clause.tokens), things=[Phrase(f"the {noun}", noun=noun, color=color)])]


class _ClauseParser:
    """Reads things, links and counts from left to right. A thing after a destination starts a new command."""

    def __init__(self, clause: Clause, verb: str, follows: bool) -> None:
        self._clause = clause
        self._verb = verb
        self._follows = follows
        self._cursor = Cursor(with_levels(clause.tokens) if verb == "stack" else clause.tokens, verb)
        self._cursor.at = int(bool(clause.verb))
        self._commands: list[Command] = []
        self._excepting = False
        self._begin(clause.lead)

    def parse(self) -> list[Command]:
        cursor = self._cursor
        while cursor.peek():
            joints = set()
            while joint := cursor.take_from(SEPARATORS):
                joints.add(joint)
            self._parse_part(joints)
        for command in self._commands:
            self._complete(command)
        goals = [relation for relation in self._commands[-1].tail[1:] if relation.is_goal]
        for command in self._commands[:-1]:
            command.shared = goals
        return _order_by_adverbs(self._commands)

    def _begin(self, joints: set[str]) -> None:
        clause = self._clause
        self._command = Command(self._verb, quote(clause.tokens), "not" in clause.lead, turn=clause.turn)
        self._commands.append(self._command)
        self._excepting = False
        if joints & {"too", "plus"}:
            self._command.particles.add("too")
        continues = len(self._commands) > 1 or (self._follows and not clause.verb)
        if continues and joints & {"then", ".", "before", "after"}:
            self._command.particles.add("likewise")

    def _parse_part(self, joints: set[str]) -> None:
        cursor, command = self._cursor, self._command
        forbids = command.negated or command.verb == "leave" or self._excepting
        if "or" in joints and not forbids:
            raise CannotError(f'I cannot choose between the two sides of "or" in "{command.text}".')
        if not cursor.peek() or (command.verb == "ensure" and cursor.take("is")):
            return
        if command.verb == "ensure" and not command.tail and cursor.take("vacant"):
            command.verb = "empty"
        elif command.verb == "swap" and command.things and cursor.take("with", "for"):
            self._parse_thing({"and"})
        elif command.things and cursor.take("level"):
            command.things[-1].level = cursor.take(cursor.peek())
        elif starts_count(cursor):
            self._parse_count()
        elif cursor.take("except", "not") or ("but" in joints and starts_phrase(cursor)):
            self._parse_exception()
        elif cursor.peek() in ("from", "out") and self._parse_source():
            return
        elif cursor.peek() in PLACE_LINKS or cursor.peek() in GOAL_LINKS or cursor.peek() == "with":
            self._parse_link(joints)
        elif cursor.peek() in _PARTICLES and not (cursor.peek() == "matching" and not command.things):
            if cursor.peek() in (*RETURNS, "down", "out") and joints & {"and", "then"} and command.things:
                self._begin_with_same_things()
            elif cursor.peek() in ("back", "away") and not joints:
                _describe_by_tail(command)
            self._command.particles.add(cursor.take_from(_PARTICLES))
        elif starts_phrase(cursor) and command.verb not in ("repeat", "undo"):
            self._parse_thing(joints)
        else:
            raise cursor.stuck()

    def _parse_count(self) -> None:
        cursor = self._cursor
        if self._command.times is not None:
            raise cursor.stuck()
        number = cursor.take(cursor.peek())
        self._command.times = 1 if number == "one" else int(number)
        if cursor.take("more") or (cursor.take("times") and cursor.take("more")):
            self._command.particles.add("more")
        cursor.take("times")

    def _parse_exception(self) -> None:
        cursor = self._cursor
        if self._command.tail and cursor.take_from(HOLDER_LINKS | {"into", "onto", "to"}):
            parse_phrase(cursor)  # "in the bowl, not on the tray" adds nothing
        elif self._command.things or self._command.verb == "tidy":
            self._excepting = True
            self._command.excepted.append(parse_phrase(cursor))
        else:
            raise cursor.stuck()

    def _parse_source(self) -> bool:
        cursor, command = self._cursor, self._command
        word = cursor.take("from", "out")
        command.particles.add("out")
        if word == "out" and not (command.things and starts_phrase(cursor)):
            cursor.at -= 1
            return False
        cursor.take("under")
        source = PhraseRelation("from", parse_phrase(cursor))
        phrases = command.excepted[-1:] if self._excepting and command.tail else command.things
        sourceless = [p for p in phrases if all(relation.link != "from" for relation in p.relations)]
        if phrases and not sourceless:
            raise CannotError(f'"{command.text}" names two places to take from; name the things of each.')
        for phrase in sourceless:
            phrase.relations.append(source)
        self._excepting &= bool(command.tail)
        return True

    def _parse_link(self, joints: set[str]) -> None:
        cursor = self._cursor
        if joints & {"and", "then"} and self._command.tail:
            self._begin_with_same_things()
        command = self._command
        word = cursor.peek()
        if not command.things or (word == "with" and command.verb not in ("cover", "fill")):
            raise cursor.stuck()
        cursor.at += 1
        if cursor.take("side"):
            command.particles.add("side")
        if cursor.peek() == "to" and cursor.peek(1) == "there":
            cursor.at += 1
        ends = cursor.peek() in ("", *SEPARATORS, *PARTICLES)
        phrase = Phrase("it", pronoun="it") if ends and word == "in" else parse_phrase(cursor)
        cursor.take("was")
        relation = PhraseRelation(GOAL_LINKS.get(word, word), phrase, is_goal=word not in PLACE_LINKS)
        if word == "with" and command.verb != "cover":  # "fill the bowl with" names the destination first
            if len(command.things) > 1 or command.tail:
                raise CannotError(f'I cannot follow "with" in "{command.text}".')
            command.tail, command.things = [PhraseRelation("in", command.things[0], is_goal=True)], [phrase]
            command.particles.add("with")
        elif self._excepting and command.tail and not relation.is_goal:
            command.excepted[-1].relations.append(relation)
        elif relation.is_goal or command.verb in _MOVES:
            command.tail.append(relation)
            self._excepting = False
            if len(command.tail) > MAX_NESTING:
                raise CannotError(f'"{command.text}" names more than {MAX_NESTING} places for one thing.')
        else:
            (command.excepted if self._excepting else command.things)[-1].relations.append(relation)

    def _parse_thing(self, joints: set[str]) -> None:
        cursor, command = self._cursor, self._command
        if command.things and not joints and not opens_list_item(cursor):
            raise cursor.stuck()
        phrase = parse_phrase(cursor)
        has_link = cursor.peek() in PLACE_LINKS or cursor.peek() in GOAL_LINKS
        moves_on = bool(joints & {"then", "."})
        if self._excepting and not moves_on and not (command.tail and has_link):
            command.excepted.append(phrase)
            return
        if "with" in command.particles and not has_link:
            command.things.append(phrase)
            return
        is_whole = command.tail or command.times is not None or (moves_on and "likewise" in command.particles)
        if command.things and is_whole:
            self._begin(joints)
        self._command.things.append(phrase)

    def _begin_with_same_things(self) -> None:
        self._begin(set())
        self._command.things.append(Phrase("it", pronoun="same"))

    def _complete(self, command: Command) -> None:
        if command.verb == "ensure":
            command.verb = "put"
        if "away" in command.particles and command.verb in ("take", "lift", "remove"):
            command.particles = command.particles - {"away"} | {"out"}
        if "away" in command.particles:
            if command.verb not in ("put", "tidy") or command.tail or command.verb_typed in THROWING:
                raise CannotError(f'I cannot follow "{command.text}"; say "put it away", or name the place.')
            command.verb = "tidy"
        if command.verb == "drop" and not (command.things or command.particles):
            command.things.append(Phrase("what is held", is_thing=True, history="held"))
        if command.verb == "uncover" and not command.things:
            command.things.append(Phrase("what is hidden", is_thing=True, hidden=True))
        if command.verb == "swap" and [phrase.pronoun for phrase in command.things] == ["them"]:
            command.things[0].count, command.things[0].definite = 2, True
        if _lists_the_blocks(command):
            del command.things[0]
        for phrase in command.things if command.particles & RETURNS else ():
            phrase.history = phrase.history or ("moved" if phrase.nth else "")  # "put the first one back"
        if not command.things and command.verb not in _NEED_NO_THING:
            if not command.particles & {"down", *RETURNS}:
                raise CannotError(f'"{command.text}" does not say which thing is meant.')
            command.things.append(Phrase("it", pronoun="same", plural=command.verb == "swap"))
        if "assorted" in command.particles and "order" not in command.particles:
            raise CannotError(f'I cannot follow "of each colour" in "{command.text}"; list the colours.')
        for phrases in (command.things, command.excepted):
            _share_nouns(phrases)
        for phrase in command.excepted:
            if (
                phrase.noun in COLOR_WORDS and command.things and command.things[0].noun
            ):  # "the blocks except the orange"
                phrase.rival = replace(command.things[0], color=phrase.noun)


def _describe_by_tail(command: Command) -> None:
    """Read the command's place as where its thing is now, as in "put the block in the bowl back"."""
    if len(command.tail) == 1 and not (command.things[-1].pronoun or command.tail[0].phrase.is_table):
        command.things[-1].relations.append(command.tail.pop()._replace(is_goal=False))


def _lists_the_blocks(command: Command) -> bool:
    """Whether the colours say which blocks are meant, as in "stack the blocks red, green, blue"."""
    if len(command.things) < 3 or command.particles & {"first", "last"}:
        return False
    first, *listed = command.things
    is_open = first.plural and not (first.color or first.is_described or first.text.startswith("all"))
    are_colors = all(phrase.color and not phrase.noun for phrase in listed)
    is_full = len(listed) == first.count if first.count else len(listed) > 2 or not listed[-1].level
    return is_open and shape_word(first.noun) == "block" and are_colors and is_full


def _share_nouns(phrases: list[Phrase]) -> None:
    """Give a phrase with no noun that of the next one, as in "the red and blue blocks"."""
    for phrase, following in reversed(list(pairwise(phrases))):
        if phrase.noun in COLOR_WORDS and following.color:
            phrase.rival = replace(following, color=phrase.noun)
        following.plural &= {phrase.side, following.side} != LEVELS  # "the top and bottom blocks"
        is_open = not (phrase.noun or phrase.is_thing or phrase.is_table)
        if is_open and (
            (phrase.color and not phrase.echoes and following.color) or (phrase.forms and following.forms)
        ):
            phrase.noun, phrase.is_thing, phrase.echoes = following.noun, following.is_thing, following.echoes
            phrase.plural |= following.plural and following.count is None


def _order_by_adverbs(commands: list[Command]) -> list[Command]:
    """Sort commands by "first" and "last", as in "red in the bowl and blue on the tray first"."""
    return sorted(commands, key=lambda c: ("last" in c.particles) - ("first" in c.particles))
