"""The Python target: one module that needs only the standard library."""

from ..target import BuildOptions, Target


class PythonOptions(BuildOptions):
    target = "python"


TARGET = Target(
    "Python", PythonOptions, (".py",), comment="#", is_default=True, has_contributions=True
)
