"""Telling a URL from a path, and keeping its password out of every message."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

# As in postgresql+psycopg://. A JDBC URL is refused as an unknown kind, and not taken for a path.
_SCHEME = re.compile(r"((?:jdbc:)?[a-z][a-z0-9]+)(?:\+\w+)?://", re.IGNORECASE)
_MESSAGE_LENGTH = 300


def is_url(source: object) -> bool:
    return isinstance(source, str) and bool(_SCHEME.match(source))


def scheme_of(url: str) -> str | None:
    return found[1].lower() if (found := _SCHEME.match(url)) else None


def public_name(url: str) -> str:
    """Return the URL without its user, its password and its settings."""
    address = re.sub(r"(?s)(?<=://)(?!/).*@", "", url, count=1).split("?")[0]
    # An @ among the settings may be a part of a password, whose rest then looks like an address.
    return _without_password(address, url) if re.search(r"(?s)\?.*@", url) else address


def data_name(source: str) -> str:
    """Name a file or a database for a page, with no folder, host or password."""
    return Path(public_name(source) if is_url(source) else source).name


def file_of(url: str) -> str:
    """Return the path in sqlite:///relative.db or duckdb:////absolute.db."""
    return re.sub(r"^[^:]*:///?", "", url)


def describe_error(error: Exception, url: str | None) -> str:
    """Return the start of a driver's message, on one line."""
    text = str(getattr(error, "message", None) or error)
    line = " ".join(re.split(r"\n(?:\n|LINE |CONTEXT:)", text)[0].split("\n"))
    return _without_password(line, url or "")[:_MESSAGE_LENGTH] or type(error).__name__


def hide_passwords(text: str, arguments: Iterable[str]) -> str:
    """Hide the passwords of any URL among the arguments, in a message that may quote them."""
    for password in filter(None, chain.from_iterable(map(_passwords, arguments))):
        for form in password, repr(password)[1:-1]:
            text = text.replace(f":{form}@", ":***@").replace(f"={form}", "=***")
    return text


def _passwords(url: str) -> list[str]:
    in_settings = re.findall(r"(?i)[?&]\w*(?:passw|token)\w*=([^&]*)", url)
    return re.findall(r"://[^:/]*:(.*)@", url, re.DOTALL) + in_settings


def _without_password(text: str, url: str) -> str:
    passwords = _passwords(url)
    # A password with a bare @ or / is split by the driver, which may then quote any piece of it.
    pieces = {piece for each in passwords for piece in (each, *re.split(r"[@/:?#&=\[\]\s]", each))}
    for secret in sorted({*pieces, *map(unquote, pieces)} - {""}, key=len, reverse=True):
        text = re.sub(re.escape(secret), "***", text, flags=re.IGNORECASE)
    return text
