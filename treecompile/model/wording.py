"""Small pieces of English that messages and generated comments share."""


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """ "1 tree", "2,000 trees"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def printable(text: str) -> str:
    """Text on one line, with control characters shown as escapes so that they do nothing."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def plain_number(value: float) -> str:
    """The shortest spelling that reads back as the same double, with no ".0"."""
    return repr(float(value)).removesuffix(".0")
