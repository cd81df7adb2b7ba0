"""Printing a Program as a Rust module."""

import re
from pathlib import Path

from ...lowering.program import Program
from ..syntax import C_LIKE, Syntax
from ..target import BuildOptions, Generated
from ..typed.language import Language, helper_calls, number_literals
from ..typed.printer import print_typed

_KEYWORDS = set(
    """abstract as async await become box break const continue crate do dyn else enum extern false
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self
    static struct super trait true try type typeof unsafe unsized use virtual where while
    yield""".split()  # noqa: SIM905
)
# rustfmt breaks a line of over 100 characters, and a list of over 60. It also refills a long list.
_MAY_BE_REFLOWED = re.compile(
    r"^(?! *//)(?:.{100}|[^(\[\n]*[(\[].{59,}[)\]]|.*\[$|.*[^\x00-\x7f])", re.MULTILINE
)

RUST = Language(
    title="Rust",
    template="rust/module.rs.j2",
    syntax=Syntax(
        C_LIKE
        | helper_calls(str, "&{}")
        | {name: f"f64::{name}({{}})" for name in ("abs", "floor", "exp")}
        | {"log": "f64::ln({})", "log1p": "f64::ln_1p({})", "if": "choose({}, {}, {})"}
        | {"is_missing": "f64::is_nan({})", "is_present": "!f64::is_nan({})"},
        number_literals("f64::NAN", "f64::INFINITY", "f64::NEG_INFINITY"),
    ),
    escape=lambda each: each if each.isprintable() else f"\\u{{{ord(each):x}}}",
    keywords=_KEYWORDS,
    function=str,
    variable=str,
    field=str,
    constant=str.upper,
    private_constant=str.upper,
    most_nodes=1000,
    brackets="[]",
)


def print_program(program: Program, options: BuildOptions, path: Path | None) -> Generated:
    return print_typed(program, RUST, formatted=_formatted)


def _formatted(item: str) -> str:
    """Ask rustfmt to keep an item's lines, if they are so long that it might break them."""
    return f"#[rustfmt::skip]\n{item}" if _MAY_BE_REFLOWED.search(item) else item
