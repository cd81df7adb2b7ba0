import shutil

import pytest


def program(name):
    """The path of a program that a test needs; the test skips if it is absent."""
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")
