"""This package runs generated code, and compares it with the model and its source library."""

from .report import Report, Reports
from .verifier import verify

__all__ = ["Report", "Reports", "verify"]
