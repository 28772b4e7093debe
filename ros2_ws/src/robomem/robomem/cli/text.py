"""Text from users, files and models, made safe for a terminal."""

from collections.abc import Iterable, Iterator, Sequence


def printable(text: str) -> str:
    """Escape the control characters in a text, so that a terminal shows them and does not obey them."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def aligned(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Return a printable line for each row, in columns. A column that is empty throughout is left out."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width).rstrip()
