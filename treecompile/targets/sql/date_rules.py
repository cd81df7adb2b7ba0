"""How each dialect holds a date and takes it apart. A pattern's `{x}` is the date."""

from collections.abc import Mapping
from typing import NamedTuple

from ...model.operations import DATE_PARTS


class DateRules(NamedTuple):
    type: str
    """The type of a timestamp with no zone. If it is empty, dates are full ISO 8601 text."""
    parts: Mapping[str, str]
    """A pattern for each date part. Any other part is computed from microseconds since 1970."""
    seconds: str = ""  # whole seconds since 1970, rounded down
    fraction: str = ""  # the microseconds within the second
    literal: str = "TIMESTAMP {x}"
    is_other_type: str = ""  # tests a column whose type was not declared
    in_utc: str | None = None  # for a column with a time zone
    is_invalid: str | None = None  # for an engine that has dates outside the calendar
    length: str = "LENGTH"
    substring: str = "SUBSTR"


def _extract(**others: str) -> dict[str, str]:
    return {part: f"EXTRACT({part.upper()} FROM {{x}})" for part in DATE_PARTS} | others


_PLACES = {"year": "1, 4", "month": "6, 2", "day": "9, 2", "hour": "12, 2", "minute": "15, 2"}
_AS_TEXT = DateRules(
    "",
    {part: f"SUBSTR({{x}}, {place})" for part, place in (_PLACES | {"second": "18, 2"}).items()},
    fraction="SUBSTR({x}, 21, 6)",
    literal="{x}",
)
_POSTGRES = DateRules(
    "TIMESTAMP",
    _extract(weekday="EXTRACT(ISODOW FROM {x}) - 1", day_of_year="EXTRACT(DOY FROM {x})"),
    "EXTRACT(EPOCH FROM DATE_TRUNC('second', {x}))",
    "CAST(EXTRACT(MICROSECONDS FROM {x}) AS BIGINT) % 1000000",
    is_other_type="pg_typeof({x})::TEXT !~ '^(date|timestamp without time zone)$'",
    in_utc="{x} AT TIME ZONE 'UTC'",
    is_invalid="NOT isfinite({x})",
)

DATE_RULES = {
    # The three engines share no function on dates, but each prints a date in ISO 8601.
    "standard": _AS_TEXT,
    "sqlite": _AS_TEXT._replace(
        # It would round a fraction to milliseconds, and so could reach the next day.
        parts={
            **_AS_TEXT.parts,
            "weekday": "(strftime('%w', SUBSTR({x}, 1, 10)) + 6) % 7",
            "day_of_year": "strftime('%j', SUBSTR({x}, 1, 10))",
        },
        seconds="strftime('%s', SUBSTR({x}, 1, 19))",
    ),
    "clickhouse": _AS_TEXT,  # its own types move a date outside 1900 to 2299 into those years
    "postgres": _POSTGRES,
    "duckdb": _POSTGRES._replace(is_other_type="typeof({x}) NOT SIMILAR TO 'DATE|TIMESTAMP(_.*)?'"),
    "mysql": DateRules(
        "DATETIME(6)",
        _extract(weekday="WEEKDAY({x})", day_of_year="DAYOFYEAR({x})"),
        "TO_SECONDS({x}) - 62167219200",
        "MICROSECOND({x})",
        is_other_type="CHARSET({x}) <> 'binary' OR CONCAT({x}) NOT LIKE '____-__-__%'",
        is_invalid="CONCAT({x}) LIKE '%-00%'",
    ),
    "spark": DateRules(
        "TIMESTAMP_NTZ",
        _extract(weekday="weekday({x})", day_of_year="dayofyear({x})"),
        "86400L * unix_date(CAST({x} AS DATE)) + 3600 * hour({x}) + 60 * minute({x}) + second({x})",
        "EXTRACT(SECOND FROM {x}) % 1 * 1000000",
        "TIMESTAMP_NTZ {x}",
        "typeof({x}) NOT RLIKE '^(date|timestamp)'",
    ),
    "bigquery": DateRules(
        "DATETIME",
        _extract(
            weekday="MOD(EXTRACT(DAYOFWEEK FROM {x}) + 5, 7)",
            day_of_year="EXTRACT(DAYOFYEAR FROM {x})",
        ),
        "UNIX_SECONDS(TIMESTAMP({x}, 'UTC'))",
        "EXTRACT(MICROSECOND FROM {x})",
        "DATETIME {x}",
        "TYPEOF({x}) NOT IN ('DATE', 'DATETIME', 'TIMESTAMP')",
    ),
    "trino": DateRules(
        "TIMESTAMP(9)",
        _extract(weekday="day_of_week({x}) - 1", day_of_year="day_of_year({x})"),
        "date_diff('second', TIMESTAMP '1970-01-01', date_trunc('second', {x}))",
        "SUBSTR(CAST({x} AS VARCHAR), 21, 6)",
        is_other_type="NOT regexp_like(typeof({x}), '^(date|timestamp[()0-9]*)$')",
        in_utc="{x} AT TIME ZONE 'UTC'",
    ),
    "snowflake": DateRules(
        "TIMESTAMP_NTZ",
        _extract(weekday="DAYOFWEEKISO({x}) - 1", day_of_year="DAYOFYEAR({x})"),
        "DATE_PART(EPOCH_SECOND, DATE_TRUNC('second', {x}))",
        "FLOOR(DATE_PART(NANOSECOND, {x}) / 1000)",
        "{x}::TIMESTAMP_NTZ",
        "TYPEOF(TO_VARIANT({x})) NOT IN ('DATE', 'TIMESTAMP_NTZ')",
        "CONVERT_TIMEZONE('UTC', {x})",
    ),
    "sqlserver": DateRules(
        "DATETIME2",
        {part: f"DATEPART({part.upper().replace('_', '')}, {{x}})" for part in DATE_PARTS}
        | {"weekday": "DATEDIFF(DAY, '0001-01-01', {x}) % 7"},  # DATEPART depends on a setting
        "DATEDIFF_BIG(SECOND, '1970-01-01', {x})",
        "DATEPART(MICROSECOND, {x})",
        "CAST({x} AS DATETIME2)",
        "CAST(SQL_VARIANT_PROPERTY({x}, 'BaseType') AS SYSNAME) "
        "NOT IN ('date', 'datetime', 'datetime2', 'smalldatetime')",
        "SWITCHOFFSET({x}, '+00:00')",
        length="LEN",
        substring="SUBSTRING",
    ),
}
