"""Compiling and running generated C#. It calls the compiler itself, as `dotnet build` is slow."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...support.errors import ToolError
from ..job import Job, Outcome
from ..processes import execute, find_tool, patience
from ..rendering import render
from ..typed.names import class_name
from ..typed.runner import Driver, run_compiled, write_sources

ENVIRONMENT = {
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",  # Without it, .NET needs the ICU library.
    "DOTNET_EnableDiagnostics": "0",
    "DOTNET_TieredPGO": "0",
}
_OLDEST = 8
_ASSEMBLIES = """Collections Console Linq Memory Numerics.Vectors Runtime Runtime.InteropServices
    Text.Encoding.Extensions Text.Json Text.RegularExpressions""".split()  # noqa: SIM905


def run(job: Job[Any]) -> list[Outcome]:
    return run_compiled([job], compile_jobs)


def compile_jobs(jobs: Sequence[Job[Any]], folder: Path) -> Driver:
    names = [(job.options.package, class_name(job.options.name)) for job in jobs]
    classes = [".".join(filter(None, name)) for name in names]
    sources = {f"m{at}.cs": job.code for at, job in enumerate(jobs)}
    sources["main.cs"] = render("csharp/driver.cs.j2", jobs=jobs, classes=classes)
    return Driver(compile_program(sources, folder, patience(*jobs)), ENVIRONMENT)


def compile_program(
    sources: Mapping[str, str], folder: Path, seconds: float, *flags: str
) -> list[str | Path]:
    """Compile these files with the newest SDK, and return the command that runs them."""
    dotnet = find_tool("dotnet", "C#", "the .NET SDK")
    listed = execute([dotnet, "--list-sdks"], seconds, folder).decode()
    sdks = re.findall(r"^((\d+)\S*) \[(.*)\]", listed, re.MULTILINE)
    if not sdks or int(sdks[-1][1]) < _OLDEST:
        raise ToolError(f"running C# needs the .NET SDK {_OLDEST} or later: install it")
    version, major, home = sdks[-1]
    packs = Path(home).parent.glob(f"packs/Microsoft.NETCore.App.Ref/{major}.*/ref/net*")
    if (pack := max(packs, default=None)) is None:
        raise ToolError(f"the .NET SDK {version} lacks its targeting pack: install it")

    framework = {"name": "Microsoft.NETCore.App", "version": f"{major}.0.0"}
    settings = json.dumps({"runtimeOptions": {"framework": framework}})
    write_sources({**sources, "driver.runtimeconfig.json": settings}, folder)
    csc = [dotnet, str(Path(home, version, "Roslyn/bincore/csc.dll")), "-nologo", "-noconfig"]
    references = [f"-r:{pack}/System.{name}.dll" for name in _ASSEMBLIES]
    command = [*csc, *references, "-out:driver.dll", *flags, *sources]
    execute(command, seconds, folder, environment=ENVIRONMENT)
    return [dotnet, "driver.dll"]
