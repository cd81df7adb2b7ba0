"""How each engine reads a cell, and how it tells that a column has an unexpected type.

A pattern may use `{x}`, the column; `{text}`, its text; and `{word}`, that text trimmed and in
lower case. Most tests of a type cost nothing, because the engine settles them when it plans.
"""

from typing import NamedTuple

from ...model.grammar import DECIMAL

_NUMBER = f"(?i)^ *({DECIMAL}|[+-]?inf(inity)?) *"
_WHOLE = "^(0|-?[1-9][0-9]*)$"
_END = "(?s)(?!.)"  # in PCRE, ICU and Java, $ also matches before a last line break
_WORDS_AS_DIGITS = "REPLACE(REPLACE({word}, 'false', '0'), 'true', '1')"


class ReadingRules(NamedTuple):
    # Numbers
    number: str | None = None  # a double that fails on text, where a CAST does not
    number_or_null: str | None = None  # that double or NULL for NaN, if quicker from `{cell}`
    is_text: str | None = None  # a check for text, where no conversion fails on it
    is_not_sqlite: str | None = None  # only `standard` has it; it is true on DuckDB and PostgreSQL
    widen: str | None = None  # a double from an integer or a float32, where a CAST will not do
    from_decimal: str | None = None
    # Some drivers return the float32 nearest to 0.1 as 0.1, although a CAST gives 0.10000000149.
    from_float32: str | None = None
    is_float32: str = ""

    # Categories and booleans
    is_not_text: str = ""
    is_not_whole: str = "LTRIM({text}, '-0123456789') <> ''"
    is_escaped: str | None = None  # true for bytes that the engine does not decode in a cast
    is_unclear_boolean: str | None = None  # where `is_not_text` is too costly for every boolean
    lower: str = "LOWER({x})"
    # A CHAR(n) column pads its text with spaces. The model may have its categories either way.
    trim_end: str | None = "RTRIM({x}, ' ')"  # None where the driver returns no padding
    unpadded: str | None = None  # where the dialect's text keeps the padding
    padded: str | None = None  # where it drops the padding
    keeps_padding: str | None = None  # a check in place of `unpadded`
    loses_padding: str | None = None  # a check in place of `padded`

    # Numbers in a column that is declared as text
    is_decimal: str = ""
    text_to_double: str | None = None  # where a CAST will not do
    word_to_double: str | None = None  # reads every word but NaN, where a CAST cannot read `inf`

    # Failing
    enforces_types: bool = True
    has_booleans: bool = True  # if not, a BOOLEAN column can hold any small integer
    fails_in_branch: bool = False  # each check needs its own failing branch
    runs_every_branch: bool = False  # a CASE computes branches that a row does not reach


SQLITE = ReadingRules(
    number="+CAST({x} AS REAL)",  # the + spares each later use a conversion
    is_text="+{x} >= ''",  # all text sorts after the numbers, and + prevents a conversion
    is_not_text="typeof({x}) <> 'text'",
    trim_end=None,
    # A comparison converts text that is a decimal, but it also skips tabs and line breaks.
    is_decimal="{x} = CAST({x} AS NUMERIC) AND {x} NOT GLOB '*[^ -z]*'",
    word_to_double=f"CAST(REPLACE({_WORDS_AS_DIGITS}, 'inf', '9e999') AS REAL)",
    enforces_types=False,
    has_booleans=False,
)

DUCKDB = ReadingRules(
    number="CAST(+{x} AS DOUBLE)",
    number_or_null="IF(isnan({cell}), NULL, CAST({cell} AS DOUBLE))",
    is_not_text="typeof({x}) NOT SIMILAR TO '(VARCHAR|ENUM).*'",
    is_not_whole=f"{{text}} NOT SIMILAR TO '{_WHOLE}'",
    is_escaped="typeof({x}) = 'BLOB'",
    trim_end=None,
    is_decimal=f"regexp_matches({{text}}, '{_NUMBER}$')",
)

POSTGRES = ReadingRules(
    number="CAST(+{x} AS FLOAT8)",
    from_float32="{x}::TEXT::FLOAT8",
    is_float32="COALESCE(0.1, {x}) > 0.1",  # COALESCE rounds 0.1 to the column's type
    is_not_text="pg_typeof({x})::TEXT ~ '^(smallint|integer|bigint|numeric|real|double|boolean)'",
    is_not_whole=f"{{text}} !~ '{_WHOLE}'",
    padded="textin(bpcharout({x}::BPCHAR))",
    is_decimal=f"{{text}} ~ '{_NUMBER}$'",
)

# The three engines share no regular expressions, and no function that names a type.
STANDARD = ReadingRules(
    is_text="+{x} <> {x} + 0",  # true for SQLite's text, and a type error on the other two
    is_not_sqlite="0 = '0'",
    from_float32="CAST({text} AS FLOAT8)",
    is_float32="COALESCE(1e-1, {x}) > 0.1",  # only PostgreSQL rounds 1e-1 to the column's type
    # A numeric type takes the sign off +0. In SQLite, every number sorts before that text.
    is_not_text="(CAST(COALESCE(NULLIF({x}, {x}), '+0') AS TEXT) <> '+0' "
    "OR (COALESCE({x}, NULL) < '+0') <> ({text} < '+0'))",
    is_not_whole="(LTRIM({text}, '-0123456789') <> '' OR {text} = '-0')",
    is_escaped="1 / 2 > 0 /* only on DuckDB */\nAND REPLACE({text}, '\\x', '') <> {text}",
    is_unclear_boolean="({text} || '' IN ('NaN', 'nan', '-0', '-0.0') "
    "OR RTRIM(REPLACE({text}, '.00', '.?'), '0') IN ('.?', '0.?', '1.?'))",
    loses_padding="{x} LIKE '% ' AND {text} NOT LIKE '% '",
    is_decimal="TRIM(LTRIM({word}, '+-'), '.0123456789') IN ('', 'e', 'e+', 'e-')\n"
    "AND SUBSTR(LTRIM({text}, ' +-.'), 1, 1) BETWEEN '0' AND '9'\n"
    "AND {text} NOT LIKE '%.%.%' AND {word} NOT LIKE '%e%.%'\n"
    "AND REPLACE(REPLACE(REPLACE({word}, '+', '-'), 'e-', 'e'), 'e', '-') || '-' NOT LIKE '%--%'",
    word_to_double=f"CAST(REPLACE({_WORDS_AS_DIGITS},\n"
    "    'inf', CASE WHEN '1' = 1 THEN 'inf' ELSE '9e999' END) AS FLOAT8)",
    enforces_types=False,
    has_booleans=False,
)

MYSQL = ReadingRules(
    is_text="COERCIBILITY(COALESCE({x}, 0)) < 5",  # true for text, bytes and dates
    from_float32="CAST(CONCAT({x}) AS DOUBLE)",
    is_float32="{x} = CAST({x} AS FLOAT) AND {x} <> FLOOR({x}) AND {x} <> CONCAT({x})",
    is_not_text="CHARSET({x}) = 'binary'",
    is_not_whole=f"{{text}} NOT REGEXP '{_WHOLE}'",
    lower="CAST(LOWER({x}) AS BINARY)",  # the default collation ignores accents
    # Its CAST gives the largest double for any number beyond that.
    is_decimal=f"{{text}} REGEXP '^ *{DECIMAL} *{_END}' "
    "AND (ABS(CAST({text} AS DOUBLE)) < 1.79769e308 OR {text} LIKE '%1.79769%308%')",
    text_to_double="CAST({text} AS DOUBLE)",  # an ENUM itself would give its index
    trim_end=None,
    has_booleans=False,
    fails_in_branch=True,
)

CLICKHOUSE = ReadingRules(
    # It converts a decimal exactly only from its text. Its CAST fails on NULL.
    number="if(toTypeName({x}) LIKE '%Decimal%', toFloat64OrNull({text}), toFloat64({x} * 1))",
    widen="toFloat64({x})",
    from_decimal="toFloat64OrNull({text})",
    is_not_text="NOT match(toTypeName({x}), 'String|Enum')",
    is_not_whole=f"NOT match({{text}}, '{_WHOLE}')",
    is_decimal=f"match({{text}}, '{_NUMBER}$')",
    trim_end=None,
    text_to_double="toFloat64OrNull({word})",
    runs_every_branch=True,
)

SPARK = ReadingRules(
    is_text="typeof({x}) RLIKE '^(string|binary|date|time|interval)'",
    is_not_text="typeof({x}) NOT LIKE 'string%'",
    is_not_whole=f"{{text}} NOT RLIKE '{_WHOLE}'",
    is_decimal=f"{{text}} RLIKE '{_NUMBER}{_END}'",
    trim_end="RTRIM({x})",
    fails_in_branch=True,
)

BIGQUERY = ReadingRules(
    number="CAST(+{x} AS FLOAT64)",
    is_not_text="TYPEOF({x}) <> 'STRING'",
    is_not_whole=f"NOT REGEXP_CONTAINS({{text}}, '{_WHOLE}')",
    is_decimal=f"REGEXP_CONTAINS({{text}}, '{_NUMBER}$')",
)

TRINO = ReadingRules(
    number="CAST({x} * 1 AS DOUBLE)",
    from_float32="CAST(CAST({x} AS JSON) AS DOUBLE)",
    is_float32="typeof({x}) = 'real'",
    is_not_text="typeof({x}) NOT LIKE '%char%'",
    is_not_whole=f"NOT regexp_like({{text}}, '{_WHOLE}')",
    unpadded="IF(typeof({x}) LIKE 'char%', rtrim({text}, ' '), {text})",
    is_decimal=f"regexp_like({{text}}, '{_NUMBER}\\z')",
    text_to_double="CAST(replace(replace({word}, 'inity'), 'inf', 'Infinity') AS DOUBLE)",
)

SNOWFLAKE = ReadingRules(
    is_text="IS_VARCHAR(TO_VARIANT({x}))",
    is_not_text="NOT IS_VARCHAR(TO_VARIANT({x}))",
    is_decimal=f"REGEXP_LIKE(COLLATE({{word}}, ''), '{DECIMAL}|[+-]?inf(inity)?')",
    text_to_double="CAST(REPLACE({word}, 'inity') AS DOUBLE)",
)

SQLSERVER = ReadingRules(
    is_text="SQL_VARIANT_PROPERTY({x}, 'Collation') IS NOT NULL",
    # ISNULL converts ' 0' to the column's type. The leading space survives only in a text type.
    is_not_text="CAST(ISNULL(NULLIF({x}, {x}), ' 0') AS NVARCHAR(60)) NOT LIKE ' %'",
    is_not_whole="{text} LIKE '%[^-0123456789]%'",
    trim_end="RTRIM({x})",
    keeps_padding="{text} LIKE '% '",
    # Its CAST also takes a sign or a point alone, and d for e.
    is_decimal="{word} COLLATE Latin1_General_BIN2 NOT LIKE '%[^-+.e0-9]%' "
    "AND {word} LIKE '%[0-9]%' AND {word} NOT LIKE '%[-+e]' AND {word} NOT LIKE 'e%'",
)
