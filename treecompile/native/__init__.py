"""The generated C, compiled and loaded into this process."""

from .compiled import CompiledModel, compile

__all__ = ["CompiledModel", "compile"]
