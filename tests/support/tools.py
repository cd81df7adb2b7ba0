import shutil

import pytest

COMPILERS = {"java": "javac", "go": "go", "rust": "rustc", "csharp": "dotnet"}


def program(name):
    """The path of a program that a test needs; the test skips if it is absent."""
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")
