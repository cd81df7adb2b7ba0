"""The Go target: one file, which is a package for Go 1.18 or later."""

from ..target import Target
from ..typed import PackagedOptions


class GoOptions(PackagedOptions):
    target = "go"


TARGET = Target("Go", GoOptions, (".go",))
