"""Cross-compiling C code, measuring it, and calling it under an emulator."""

import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....support.errors import ExecutionError, UnsupportedError
from ....support.files import write_file
from ....support.options import named
from ...rendering import render
from ..compiler import first_error, run_program
from ..literals import numpy_type
from .devices import Device

_FLAGS = ("-std=c99", "-Os", "-ffunction-sections", "-fdata-sections")
_MARGIN_BYTES = 2048  # This much flash is kept for alignment, and for reading far addresses.
_PATIENCE_SECONDS = 20.0


class Calls(NamedTuple):
    """The interface that the code is expected to have."""

    name: str
    input_type: str
    value_type: str
    """The C type of the outputs."""
    n_columns: int
    n_outputs: int


class Footprint(NamedTuple):
    """The memory that a program takes, in bytes."""

    flash: int
    ram: int


class Firmware:
    """Code compiled for a device, in a folder of its own."""

    def __init__(
        self, device: Device, code: str, calls: Calls, folder: Path, flags: Sequence[str] = ()
    ) -> None:
        self.device, self.calls, self.folder = device, calls, folder
        self.stack = 0
        """The most bytes that any call so far has used."""
        self.work: list[int] = []
        """The instructions or cycles of each call so far."""
        self._longest_text = 0
        device.program(device.command[0])
        write_file(folder / "model.c", code + self._render("shape.c.j2"))
        write_file(folder / "link.ld", self._render("link.ld.j2"))
        self._compile(*flags, "-c", "model.c")

    def footprint(self, function: str) -> Footprint:
        """Return what a program that calls "classify" or "predict" takes beyond an empty one."""
        full, empty = (self._link("caller.c.j2", function=each) for each in (function, None))
        return Footprint(full.flash - empty.flash, full.ram - empty.ram)

    def classify(self, rows: NDArray[Any]) -> NDArray[np.int16]:
        return np.frombuffer(self._call([b"C" + row for row in self._packed(rows)], 2), "<i2")

    def predict(self, rows: NDArray[Any]) -> NDArray[Any]:
        commands = [b"P" + row for row in self._packed(rows)]
        return self._values(commands, self.calls.n_outputs, self.calls.value_type)

    def predict_pairs(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Score the rows through `predict_batch`, two in each call."""
        commands = [b"B" + x for x in self._packed(rows.reshape(-1, 2 * self.calls.n_columns))]
        outputs = self._values(commands, 2 * self.calls.n_outputs, self.calls.value_type)
        return outputs.reshape(len(rows), -1)

    def encode(self, column: int, cells: list[str | None]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return each cell's value, and whether it was refused. The byte 0xff stands for NULL."""
        texts = [b"\xff" if cell is None else cell.encode() for cell in cells]
        self._longest_text = max(map(len, texts))
        commands = [b"T" + struct.pack("<H", column) + text + b"\0" for text in texts]
        answers = self._values(commands, 2, self.calls.input_type)
        return answers[:, 0], answers[:, 1]

    def self_test(self) -> int:
        return int.from_bytes(self._call([b"S"], 2), "little")

    def _packed(self, rows: NDArray[Any]) -> list[bytes]:
        return [row.tobytes() for row in rows.astype(numpy_type(self.calls.input_type))]

    def _values(self, commands: list[bytes], count: int, c_type: str) -> NDArray[Any]:
        answers = self._call(commands, count * numpy_type(c_type).itemsize)
        return np.frombuffer(answers, numpy_type(c_type)).reshape(-1, count).astype(np.float64)

    def _call(self, commands: list[bytes], answer_size: int) -> bytes:
        """Run commands of one kind. Each is answered by its result and the timer's count."""
        answers = []
        # Each image holds as many commands as the flash has room for.
        room = self.device.flash - self._link_harness(commands[:1]).flash - _MARGIN_BYTES
        count = max(room // max(map(len, commands)), 1)
        for script in (commands[at : at + count] for at in range(0, len(commands), count)):
            reply = self._emulate(script)
            if len(reply) != len(script) * (answer_size + 4) + 4:
                raise ExecutionError(f"the code crashed on {self.device.name}")
            records = np.frombuffer(reply[:-4], f"V{answer_size},<u4")
            answers.append(records["f0"].tobytes())
            self.work += np.rint(records["f1"] * self.device.work_per_tick).astype(int).tolist()
            self.stack = max(self.stack, int.from_bytes(reply[-4:], "little"))
        return b"".join(answers)

    def _link_harness(self, script: list[bytes]) -> Footprint:
        commands = b"".join(script)  # zeros end them, and keep the code that follows aligned
        (self.folder / "script.bin").write_bytes(commands + bytes(4 - len(commands) % 4))
        return self._link("harness.c.j2", command=chr(script[0][0]), longest=self._longest_text)

    def _emulate(self, script: list[bytes]) -> bytes:
        device = self.device
        self._link_harness(script)
        command = [device.program(device.command[0]), *device.command[1:], "image.elf"]
        # This is many times what the emulator takes to read every byte of the code.
        seconds_per_call = 0.01 + (self.folder / "model.o").stat().st_size * 2e-6
        seconds = _PATIENCE_SECONDS + len(script) * seconds_per_call
        _, output = run_program(command, self.folder, seconds)
        return bytes.fromhex("".join(re.findall(r"<((?:[0-9a-f]{2})+)>", output)))

    def _link(self, template: str, **context: object) -> Footprint:
        write_file(self.folder / "main.c", self._render(template, **context))
        link = (*self.device.link_flags, "-Wl,--gc-sections")
        self._compile(*link, "model.o", "main.c", "-lm", "-o", "image.elf")
        size = self.device.program(self.device.toolchain + "size")
        _, table = run_program([size, "image.elf"], self.folder)
        text, data, bss = map(int, table.splitlines()[1].split()[:3])
        return Footprint(text + data, data + bss)

    def _compile(self, *arguments: str) -> None:
        device = self.device
        compiler = device.program(device.toolchain + "gcc")
        status, output = run_program([compiler, *device.flags, *_FLAGS, *arguments], self.folder)
        if status == 0:
            return
        if re.search(r"will not fit in region|is not within region|overflowed by", output):
            raise UnsupportedError(
                f"the code does not fit the emulated {device.name}, which has {device.flash:,} "
                f"bytes of flash and {device.ram:,} of RAM: "
                f"use {named('optimize', 'size')}, or a smaller model"
            )
        cause = first_error(status, output)
        if "checks that verify appends" in cause:
            calls = self.calls
            cause = (
                f"it does not take {calls.n_columns} columns of {calls.input_type} and give "
                f"{calls.n_outputs} outputs of {calls.value_type}"
            )
        raise ExecutionError(f"the C code does not compile for {device.name}: {cause}")

    def _render(self, template: str, **context: object) -> str:
        name = self.calls.name
        shared = {"device": self.device, "calls": self.calls, "name": name, "NAME": name.upper()}
        return render(f"device/{template}", **shared, **context)
