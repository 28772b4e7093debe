"""Finds the skills' definitions: the built-in ones, and those of plugins."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from robomem import plugins
from robomem.config.executor import BUILT_IN_SKILLS
from robomem.errors import RobomemError
from robomem.records.predicates import PREDICATES

if TYPE_CHECKING:
    from robomem.skills.definition import SkillDefinition


@cache
def definitions() -> Mapping[str, "SkillDefinition"]:
    """Return the definitions of all skills, by kind."""
    found = {
        kind: getattr(import_module(f"robomem.skills.kinds.{kind}"), kind.title())()
        for kind in BUILT_IN_SKILLS
    }
    for kind in plugins.names(plugins.SKILLS):
        added = plugins.load(plugins.SKILLS, kind)()
        if kind in found or getattr(added, "kind", None) != kind:
            raise RobomemError(f"the skill plugin '{kind}' must have a new name, and that name as its `kind`")
        if added.predicate in {*PREDICATES, *(other.predicate for other in found.values())} - {""}:
            raise RobomemError(f"the skill plugin '{kind}' must give its predicate a new name")
        found[kind] = added
    return found


def by_predicate() -> Mapping[str, "SkillDefinition"]:
    """Return the skills that have a predicate of their own, by that predicate."""
    return {one.predicate: one for one in definitions().values() if one.predicate}


def needs_grounding(kind: str) -> bool:
    """Whether the observer must find the skill's poses.

    True of an unknown kind, which the observer refuses.
    """
    return kind not in definitions() or definitions()[kind].is_aimed
