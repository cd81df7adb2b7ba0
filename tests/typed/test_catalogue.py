"""Each language compiles the whole catalogue at once, then runs it and lints it."""

import subprocess
from functools import cache
from importlib import import_module

import pytest

from tests.support.tools import COMPILERS, program
from tests.typed.catalogue import catalogue
from treecompile.lowering import masks
from treecompile.targets import TARGETS, generate, parse_options
from treecompile.targets.csharp.runner import ENVIRONMENT, compile_program
from treecompile.targets.typed import printer
from treecompile.targets.typed.names import class_name
from treecompile.targets.typed.runner import run_compiled, write_sources
from treecompile.verification.trial import Trial

pytestmark = pytest.mark.xdist_group("typed catalogue")


@cache
def sources(target):
    """Return each case's options and code. The masks are used even where a walk is quicker."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(masks, "_TESTS_PER_TREE", 10**9)
        patch.setattr(masks, "_BLOCK_BITS", 10_000)
        built = {}
        for name, (model, given) in catalogue().items():
            patch.setattr(printer, "_FEW_SPLITS", 10**9 if name.startswith("terse") else 0)
            options = parse_options(target, name=name, **given)
            built[name] = options, generate(model, options).source
    return built


@cache
def trial(name):
    model, given = catalogue()[name]
    return Trial(model, parse_options("java", **given), None, None, 300, lambda status: None)


@pytest.mark.parametrize("target", COMPILERS)
def test_every_model_gives_the_right_answers(target):
    jobs = [trial(name).job(*built, None) for name, built in sources(target).items()]
    outcomes = run_compiled(
        jobs, import_module(f"treecompile.targets.{target}.runner").compile_jobs
    )
    reports = {
        x: trial(x).compare(target, [got]) for x, got in zip(catalogue(), outcomes, strict=True)
    }
    assert {name: str(report) for name, report in reports.items() if not report.ok} == {}


def complaints(folder, tool, *arguments, **keywords):
    done = subprocess.run([program(tool), *arguments], cwd=folder, capture_output=True, **keywords)
    said = (done.stdout + done.stderr).decode()[:6000]
    return said or done.returncode or ""


@pytest.mark.parametrize("target", COMPILERS)
def test_the_formatter_and_the_linter_find_nothing(target, tmp_path):
    (suffix,) = TARGETS[target].suffixes
    path = {"java": class_name, "go": "{0}/{0}".format}.get(target, str)
    files = {path(name) + suffix: code for name, (_, code) in sources(target).items()}
    names = write_sources(files, tmp_path)
    if target == "java":
        strict = ["-Xlint:all,-options", "-Xdoclint:all,-missing", "-encoding", "ascii"]
        assert complaints(tmp_path, "javac", "--release", "8", *strict, *names) == ""
    elif target == "go":
        (tmp_path / "go.mod").write_text("module models\n\ngo 1.18\n")
        assert complaints(tmp_path, "gofmt", "-s", "-d", ".") == ""
        assert complaints(tmp_path, "go", "vet", "./...") == ""
    elif target == "rust":
        modules = "".join(f"mod {name};\n" for name in catalogue())
        (tmp_path / "lib.rs").write_text(f"#![forbid(unsafe_code)]\n{modules}")
        assert complaints(tmp_path, "rustfmt", "--check", "--edition=2021", *names) == ""
        flags = ["--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=short"]
        assert complaints(tmp_path, "clippy-driver", *flags, "lib.rs") == ""
    else:
        strict = ["-t:library", "-warn:9999", "-warnaserror", "-doc:documentation.xml"]
        compile_program(files, tmp_path, 120, *strict)
        quiet = {"DOTNET_CLI_HOME": str(tmp_path), "DOTNET_CLI_TELEMETRY_OPTOUT": "1"}
        arguments = [
            "format",
            "whitespace",
            "--folder",
            "--include-generated",
            "--verify-no-changes",
        ]
        environment = ENVIRONMENT | quiet | {"DOTNET_NOLOGO": "1", "HOME": str(tmp_path)}
        assert complaints(tmp_path, "dotnet", *arguments, env=environment) == ""
