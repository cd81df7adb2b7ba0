"""Exiting on a signal by an exception, so that temporary files and processes are removed.

A library's C code can swallow that exception or replace it with its own error. So the signal is
also recorded, and is checked again between batches and before an output file is replaced.
"""

import signal
import sys

_STOPPING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # no system has all of these
_received: list[int] = []


def watch_for_interruption() -> None:
    for number in signal.Signals:
        if number.name in _STOPPING and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _on_signal)
    sys.unraisablehook = _report_unraisable


def stop_if_interrupted() -> None:
    if _received:
        sys.exit(128 + _received[0])


def _on_signal(number: int, _frame: object) -> None:
    _received.append(number)
    if not isinstance(sys.exception(), SystemExit):  # a second signal must not stop the cleanup
        stop_if_interrupted()


def _report_unraisable(arguments: "sys.UnraisableHookArgs") -> None:
    """Stay silent after a signal. In a destructor, Python would print the exit and go on."""
    if not _received:
        sys.__unraisablehook__(arguments)
