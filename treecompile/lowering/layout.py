"""The forms that generated trees can take."""

from enum import StrEnum


class Layout(StrEnum):
    AUTO = "auto"
    """READABLE for one tree, and SPEED for an ensemble."""
    READABLE = "readable"
    SPEED = "speed"
    SIZE = "size"
    LATENCY = "latency"
    """Only C has this layout."""
