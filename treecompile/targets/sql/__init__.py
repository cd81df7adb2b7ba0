"""The SQL target."""

from .statement import generate_sql

__all__ = ["generate_sql"]
