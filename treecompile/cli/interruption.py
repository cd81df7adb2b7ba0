"""Leaving on Ctrl-C or SIGTERM by an exception, so that drafts and child processes are cleaned up.

A library's C code can swallow that exception or turn it into an error of its own, so the signal is
also remembered, and acted on again between batches and before a result takes its place.
"""

import signal
import sys

_received: list[int] = []


def watch_for_interruption() -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _on_signal)


def stop_if_interrupted() -> None:
    if _received:
        sys.exit(128 + _received[0])


def _on_signal(number: int, _frame: object) -> None:
    _received.append(number)
    stop_if_interrupted()
