"""Records the standing rules that an operator states and withdraws, in a task or outside one."""

from collections.abc import Mapping

from robomem.errors import RobomemError
from robomem.records.decisions import STATE_RULE, WITHDRAW_RULES
from robomem.records.past import RULE_STATED, RULE_WITHDRAWN, Rule
from robomem.supervision.journal import Journal
from robomem.supervision.peers import Peers

_MAX_CHARACTERS = 2000
_OPERATOR = "operator"


class Rulebook:
    def __init__(self, peers: Peers, journal: Journal) -> None:
        self._peers = peers
        self._journal = journal

    def follow(self, memo: Mapping[str, str], author: str = "") -> bool:
        """Withdraw and state what a decision's memo says. Return whether it says anything of rules."""
        withdrawn = memo.get(WITHDRAW_RULES, "").split()
        for rule in self._peers.past().rules if withdrawn else ():
            if rule.rule_id in withdrawn:
                self._withdraw(rule, author)
        for text in memo.get(STATE_RULE, "").splitlines():
            self._state(text, author)
        return bool(memo.keys() & {STATE_RULE, WITHDRAW_RULES})

    def remember(self, text: str, author: str) -> str:
        """State a rule, and return what was done, in words."""
        text = " ".join(text.split())
        if not text:
            raise RobomemError("'remember' needs a rule, such as: red things go in the bowl")
        if len(text) > _MAX_CHARACTERS:
            raise RobomemError(f"the rule is longer than {_MAX_CHARACTERS:,} characters; split it")
        self._state(text, author)
        ids = [rule.rule_id for rule in self._peers.past().rules if rule.text == text]
        return f"Remembered as {ids[-1]}." if ids else "Remembered."

    def forget(self, said: str, author: str) -> str:
        """Withdraw the rule with this id, number or text, and return what was done, in words."""
        rules, words = self._peers.past().rules, _plain(said)
        found = [
            rule
            for rule in rules
            if words in (_plain(rule.rule_id), rule.rule_id.removeprefix("rule_"), _plain(rule.text))
        ]
        if not found:
            ids = ", ".join(rule.rule_id for rule in rules) or "none"
            raise RobomemError(f"there is no rule '{said[:80]}'; the rules in force are: {ids}")
        for rule in found:
            self._withdraw(rule, author)
        return f"Withdrew {', '.join(rule.rule_id for rule in found)}."

    def _state(self, text: str, author: str) -> None:
        """Record a rule, unless it is the newest already, as when a task is resumed."""
        if text not in [rule.text for rule in self._peers.past().rules[-1:]]:
            self._record(RULE_STATED, f"Rule stated: {text}", author, text=text)

    def _withdraw(self, rule: Rule, author: str) -> None:
        self._record(RULE_WITHDRAWN, f"Rule withdrawn: {rule.text}", author, rule_id=rule.rule_id)

    def _record(self, event_type: str, summary: str, author: str, **said: str) -> None:
        metadata = {**said, "author": author or _OPERATOR}
        self._journal.record(event_type, summary, actor=_OPERATOR, source=_OPERATOR, metadata=metadata)


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").strip(" .!").split())
