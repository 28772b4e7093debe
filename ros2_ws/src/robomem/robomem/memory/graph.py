"""The active facts of one rollout, indexed so that an event costs what it touches."""

from collections.abc import Iterable, Iterator

from robomem.records import PLACEMENTS, Fact, Proposition
from robomem.records.predicates import ENCLOSURES


class _Index:
    """Facts grouped by a key, oldest first. A replay depends on that order, which reloading preserves."""

    def __init__(self) -> None:
        self._facts: dict[str | None, dict[str, Fact]] = {}

    def __getitem__(self, name: str | None) -> list[Fact]:
        return list(self._facts.get(name, {}).values())

    def add(self, name: str | None, fact: Fact) -> None:
        self._facts.setdefault(name, {})[fact.fact_id] = fact

    def remove(self, name: str | None, fact: Fact) -> None:
        del self._facts[name][fact.fact_id]
        if not self._facts[name]:
            del self._facts[name]


class FactGraph:
    def __init__(self, facts: Iterable[Fact] = (), goals: Iterable[Proposition] = ()) -> None:
        self.goals = tuple(goals)
        self._facts: dict[str, Fact] = {}
        self._by_subject, self._by_object, self._by_parent = _Index(), _Index(), _Index()
        for fact in facts:
            self.add(fact)

    def __iter__(self) -> Iterator[Fact]:
        return iter(self._facts.values())

    def __contains__(self, fact: Fact) -> bool:
        return fact.fact_id in self._facts

    def add(self, fact: Fact) -> None:
        self._facts[fact.fact_id] = fact
        for index, name in self._entries(fact):
            index.add(name, fact)

    def remove(self, fact: Fact) -> None:
        del self._facts[fact.fact_id]
        for index, name in self._entries(fact):
            index.remove(name, fact)

    def about(self, subject: str) -> list[Fact]:
        return self._by_subject[subject]

    def stating(self, proposition: Proposition) -> list[Fact]:
        """Return the facts about this proposition, direct or derived, and of any value."""
        return [
            fact
            for fact in self._by_subject[proposition.subject]
            if fact.predicate == proposition.predicate and fact.object_entity_id == proposition.object
        ]

    def belief(self, proposition: Proposition) -> Fact | None:
        """Return a fact that says that the proposition is true, or None if there is none."""
        return next((fact for fact in self.stating(proposition) if fact.value == "true"), None)

    def dependents(self, fact: Fact) -> list[Fact]:
        return self._by_parent[fact.fact_id]

    def placements_of(self, subject: str) -> list[Fact]:
        """The true, direct placements of a subject."""
        return [fact for fact in self._by_subject[subject] if _places(fact)]

    def placements_with(self, place: str) -> list[Fact]:
        """The true, direct placements whose object is `place`."""
        return self._by_object[place]

    def contents(self, container: str) -> list[str]:
        return [f.subject_entity_id for f in self._by_object[container] if f.predicate in ENCLOSURES]

    def containers(self, thing: str) -> list[str]:
        return [str(f.object_entity_id) for f in self.placements_of(thing) if f.predicate in ENCLOSURES]

    def with_contents(self, containers: Iterable[str]) -> list[str]:
        """The containers, then all that they contain or cover at any depth."""
        found = list(dict.fromkeys(containers))
        seen = set(found)
        for entity in found:
            for inner in self.contents(entity):
                if inner not in seen:
                    seen.add(inner)
                    found.append(inner)
        return found

    def _entries(self, fact: Fact) -> Iterator[tuple[_Index, str | None]]:
        yield self._by_subject, fact.subject_entity_id
        if _places(fact):
            yield self._by_object, fact.object_entity_id
        for parent_id in fact.depends_on_fact_ids:
            yield self._by_parent, parent_id


def is_placement(proposition: Proposition) -> bool:
    return proposition.predicate in PLACEMENTS and proposition.object is not None


def _places(fact: Fact) -> bool:
    is_relation = fact.predicate in PLACEMENTS and fact.object_entity_id is not None
    return is_relation and fact.value == "true" and fact.is_direct
