"""Text from users, files and models, made safe for a terminal."""


def printable(text: str) -> str:
    """Control characters are shown and not obeyed."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
