"""The emulated chips, and the programs that build and run code for each."""

import shutil
from dataclasses import dataclass

from ....support.errors import ToolError
from ....support.options import named


@dataclass(frozen=True)
class Device:
    name: str
    family: str
    """The name of its template under device/."""
    toolchain: str
    flags: tuple[str, ...]
    link_flags: tuple[str, ...]
    emulator: str
    command: tuple[str, ...]
    """The emulator's command, without the path of the image."""
    packages: str
    """The Debian packages that hold its programs."""
    flash: int
    ram: int
    work: str
    """What the device's timer measures."""
    work_per_tick: float = 1

    def program(self, name: str) -> str:
        """Return the path of one of the device's programs, or say how to install it."""
        if path := shutil.which(name):
            return path
        device = named("device", self.name)
        raise ToolError(f"{device} needs {name}: on Debian, install {self.packages}", "device")


# QEMU then takes 2**7 ns an instruction, so that a timer counts instructions.
_QEMU = ("qemu-system-arm", "-nographic", "-nic", "none", "-semihosting", "-icount", "shift=7")
_NS_PER_INSTRUCTION = 2**7
_FLASH, _RAM = 4 * 2**20, 256 * 2**10  # Each board that QEMU emulates has this much.


def _cortex(name: str, flags: tuple[str, ...], board: tuple[str, ...], megahertz: int) -> Device:
    return Device(
        name,
        family="cortex_m",
        toolchain="arm-none-eabi-",
        flags=(f"-mcpu={name}", "-mthumb", *flags),
        link_flags=("-nostartfiles", "--specs=nano.specs", "--specs=nosys.specs", "-Tlink.ld"),
        emulator="QEMU",
        command=(*_QEMU, *board, "-kernel"),
        packages="gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm",
        flash=_FLASH,
        ram=_RAM,
        work="instructions",
        work_per_tick=1000 / megahertz / _NS_PER_INSTRUCTION,
    )


_ENLARGED_MICROBIT = (
    *("-M", "microbit"),
    *("-global", f"nrf51-soc.flash-size={_FLASH}"),
    *("-global", f"nrf51-soc.sram-size={_RAM}"),
)

_RISCV_MEMORY = {"flash": 2**31, "flash_size": _FLASH, "ram": 2**31 + _FLASH, "ram_size": _RAM}

DEVICES = {
    device.name: device
    for device in (
        _cortex("cortex-m0", (), _ENLARGED_MICROBIT, 16),
        _cortex("cortex-m4", ("-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"), ("-M", "mps2-an386"), 25),
        Device(
            "avr",
            family="avr",
            toolchain="avr-",
            flags=("-mmcu=atmega2560",),
            link_flags=(),
            emulator="simavr",
            command=("simavr", "-m", "atmega2560", "-f", "16000000"),
            packages="gcc-avr, avr-libc and simavr",
            flash=256 * 2**10,
            ram=8 * 2**10,
            work="cycles",
        ),
        Device(
            "riscv32",
            family="riscv",
            toolchain="riscv64-unknown-elf-",
            flags=("-march=rv32imc", "-mabi=ilp32", "--specs=picolibc.specs"),  # as an ESP32-C3
            link_flags=tuple(f"-Wl,--defsym=__{key}={x}" for key, x in _RISCV_MEMORY.items()),
            emulator="QEMU",
            command=(
                *("qemu-system-riscv32", "-nographic", "-nic", "none", "-icount", "shift=0"),
                *("-M", "virt", "-bios", "none", "-kernel"),
            ),
            packages="gcc-riscv64-unknown-elf, picolibc-riscv64-unknown-elf and qemu-system-misc",
            flash=_FLASH,
            ram=_RAM,
            work="instructions",
        ),
    )
}
