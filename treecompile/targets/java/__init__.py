"""The Java target: one class for Java 8 or later."""

from ..target import Target
from ..typed import PackagedOptions


class JavaOptions(PackagedOptions):
    target = "java"


TARGET = Target("Java", JavaOptions, (".java",))
