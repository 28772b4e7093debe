"""Checks a name that is either built in or an installed plugin's."""

from pydantic import AfterValidator

from robomem import plugins
from robomem.files import suggest


def installed(what: str, built_in: tuple[str, ...], group: str) -> AfterValidator:
    """Make a validator that takes a built-in name, or that of a plugin in the entry point group."""

    def check(name: str) -> str:
        if name not in built_in and name not in (others := plugins.names(group)):
            raise ValueError(f"there is no {what} '{name}'; {suggest(name, (*built_in, *others))}")
        return name

    return AfterValidator(check)
