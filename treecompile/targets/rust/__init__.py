"""The Rust target: one module for Rust 1.80 or later, with no unsafe code."""

from ..target import BuildOptions, Target


class RustOptions(BuildOptions):
    target = "rust"


TARGET = Target("Rust", RustOptions, (".rs",))
