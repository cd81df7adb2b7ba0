"""Cross-compiling C code, and running it on an emulated microcontroller."""

import tempfile
from pathlib import Path

import numpy as np

from ....support.errors import ExecutionError, OptionError
from ....support.options import checked, choice, named
from ....support.wording import counted
from ...job import Job, Outcome
from .. import COptions
from ..jobs import declared_by, encode_rows, header_constants, include_flags
from .devices import DEVICES
from .firmware import Calls, Firmware

_BATCH_ROWS = 32  # Only this many rows also go through predict_batch, since emulation is slow.


def run(job: Job[COptions]) -> list[Outcome]:
    model, options, name = job.model, job.options, job.options.name
    device = DEVICES[checked("device", choice(DEVICES), options.device)]
    if options.reasons or options.top:
        problem = f"{named('device')} does not check reasons"
        raise OptionError(f"{problem}: verify those without it", "device")
    calls = Calls(name, options.input_type, options.value_type, len(model.columns), model.n_outputs)
    # The cross compiler checks the constants, so that nothing has to be read back from the device.
    # The first two are the row's shape, which Firmware checks.
    constants = header_constants(job)
    checks = [f"typedef char {x}_must_be_{y}[{x} == {y} ? 1 : -1];\n" for x, y in constants.items()]
    code, declared = "\n".join([job.code, *checks[2:]]), declared_by(job, constants)
    with tempfile.TemporaryDirectory(prefix="treecompile-") as folder:
        firmware = Firmware(device, code, calls, Path(folder), include_flags(job))
        rows, errors = encode_rows(job, firmware.encode)
        if options.self_test and (failures := firmware.self_test()):
            raise ExecutionError(
                f"{name}_self_test fails on {counted(failures, 'row')} on {device.name}"
            )

        # A program that only classifies links less, so each function has its own figures.
        outcomes: list[Outcome] = []
        for function in ["classify", "predict"] if model.classes else ["predict"]:
            firmware.stack, firmware.work = 0, []
            classes = firmware.classify(rows).astype(np.int64) if function == "classify" else None
            outputs = firmware.predict(rows) if classes is None else None
            flash, ram = firmware.footprint(function)
            # `build` estimates the code for any chip, and this measures it for one.
            if not outcomes and options.max_flash and flash > options.max_flash:
                raise ExecutionError(
                    f"{name}_{function} takes {flash:,} bytes of flash on {device.name}, "
                    f"but {named('max_flash')} is {options.max_flash:,}"
                )
            title = (
                f"{name}_{function} on {device.name} under {device.emulator} "
                f"({flash:,} bytes of flash, {ram:,} of static RAM, {firmware.stack:,} of stack; "
                f"{_describe_work(firmware, job.data_rows)})"
            )
            outcomes.append(Outcome(title, outputs, classes, errors=errors, declared=declared))

        if count := min(len(rows), _BATCH_ROWS) // 2 * 2:
            outputs = np.full((len(rows), model.n_outputs), np.nan)
            outputs[:count] = firmware.predict_pairs(rows[:count])
            answered = np.arange(len(rows)) < count
            outcomes.append(Outcome(f"{name}_predict_batch", outputs, answered=answered))
        return outcomes


def _describe_work(firmware: Firmware, data_rows: int) -> str:
    """Probes favour rare paths, so take the mean over the user's rows if there are any."""
    mean = np.mean(firmware.work[: data_rows or None])
    rows = "the data" if data_rows else "the probes"
    return f"mean {mean:,.0f} {firmware.device.work} on {rows}, worst {max(firmware.work):,}"
