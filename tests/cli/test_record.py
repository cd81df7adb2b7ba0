"""The comment that names a generated file's model and options, and the commands that read it."""

import re
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treecompile as tc
from tests.support.golden import ROOT
from tests.support.models import random_model
from treecompile.model.json_writer import fingerprint
from treecompile.targets import TARGETS, generate, parse_options, recorded_options
from treecompile.targets.record import Record

MODEL = tc.load(ROOT / "examples/penguins/model.json")
BUILDS = {
    "python": "--name birds --reasons -o birds.py",
    "sql": "--dialect sqlite --table a.b --keep id --types bill_depth_mm=TEXT -o birds.txt",
    "c": "--name birds --optimize size --leaf-bits 16 -o birds.c",
    "javascript": "--optimize size -o birds.mjs",
    "java": "--name birds --package org.zoo -o birds.java",
    "go": "--name birds --package main --reasons -o birds.go",
    "rust": "--optimize size -o birds.rs",
    "csharp": "--name birds --package Zoo.Models -o birds.cs",
}


@pytest.fixture(autouse=True)
def models(tmp_path):
    shutil.copy(ROOT / "examples/penguins/model.json", tmp_path)
    forest = replace(MODEL.forest, threshold=MODEL.forest.threshold + 1e-9)
    replace(MODEL, forest=forest).save(tmp_path / "retrained.json")


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_a_file_is_verified_and_checked_without_its_options(cli, tmp_path, target):
    *options, _, name = BUILDS[target].split()
    build = ["--target", target, *options, "-o", name]
    assert cli("build", "model.json", *build, "--check").status == 1
    assert cli("build", "model.json", *build).status == 0
    assert cli("verify", "model.json", "--code", name).status == 0
    assert tc.verify(MODEL, target, code=name).ok
    assert cli("build", "model.json", *build, "--check").status == 0

    stale = cli("build", "retrained.json", *build, "--check")
    assert (stale.status, fingerprint(MODEL) in stale.err) == (1, True)
    stale = cli("build", "model.json", "--target", target, "-o", name, "--check")
    assert (stale.status, f"built with {options[0]} {options[1]}" in stale.err) == (1, True)
    for file in tmp_path.glob("birds.*"):
        content = file.read_bytes()
        file.write_bytes(content + b" ")
        stale = cli("build", "model.json", "-o", name, "--check")
        assert (stale.status, file.name in stale.err) == (1, True)
        assert file.read_bytes() == content + b" "
        file.unlink()
        assert cli("build", "model.json", "-o", name, "--check").status == 1
        file.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
        assert cli("build", "model.json", "-o", name, "--check").status == 0


def test_a_file_without_a_record_is_verified_with_the_options_given(cli, tmp_path):
    code = tc.build(MODEL, "c", name="birds").partition("\n")[2]
    (tmp_path / "old.c").write_text(code)
    assert cli("verify", "model.json", "--code", "old.c").status == 1
    assert cli("verify", "model.json", "--code", "old.c", "--name", "birds").status == 0
    assert cli("build", "model.json", "-o", "old.c", "--check").status == 1


@given(st.text(min_size=1), st.lists(st.text(), unique=True, max_size=20))
def test_any_text_is_inert_and_reads_back(table, keep):
    keep += ["*/ \n-- {{ x }} ${y} %s :z ? ; ' \\ \" \u202e \U0001f427 \udc80", "--reasons"]
    options = parse_options("sql", table=table, keep=keep, types={keep[-2]: "DECIMAL(5, 2)"})
    comment = Record.of(MODEL, options).comment("--")
    assert all(line.startswith("-- ") for line in comment.splitlines())
    assert re.fullmatch(r'([\w \n.,=+()"-]|\\U[0-9a-f]{4})*', comment.replace(":", "", 1))
    assert recorded_options(Record.read(f"SELECT (\n{comment}SELECT --table x")) == options


def test_an_empty_list_reads_back():
    options = parse_options("sql", keep=[])
    assert recorded_options(Record.read(generate(MODEL, options).source)) == options


def test_a_url_is_neither_recorded_nor_obeyed(cli, tmp_path):
    options = parse_options("sql", running=True, url="sqlite:///secret.db")
    assert "secret" not in Record.of(MODEL, options).comment("--")
    code = tc.build(MODEL, "sql")
    for edit, cause in ("--url secret", "--url"), ("--name", "--name"), ("--as cube", "'cube'"):
        (tmp_path / "edited.sql").write_text(code.replace("--target sql", f"--target sql {edit}"))
        result = cli("verify", "model.json", "--code", "edited.sql")
        assert (result.status, cause in result.err) == (2, True)


@pytest.mark.parametrize("seed", range(5))
def test_the_fingerprint_survives_saving_and_follows_every_array(tmp_path, seed):
    model = random_model(seed, 3, leaves=12, classes=2)
    model.save(tmp_path / "saved.json")
    assert fingerprint(tc.load(tmp_path / "saved.json")) == fingerprint(model)
    forest = model.forest
    changes = {"missing_left": ~forest.missing_left, "leaf_values": forest.leaf_values + 1e-12}
    others = [replace(model, forest=replace(forest, **{key: x})) for key, x in changes.items()]
    others += [replace(model, classes=model.classes[::-1]), model]
    assert len(set(map(fingerprint, others))) == len(others)


def test_only_a_header_that_treecompile_wrote_is_replaced(cli, tmp_path):
    released = "/* Predicts species.\n * Generated by treecompile. C99 or C++.\n */\n"
    for text, status in (released, 0), ("/* Wraps the code Generated by treecompile. */\n", 2):
        (tmp_path / "config.h").write_text(text)
        assert cli("build", "model.json", "--target", "c", "-o", "config.c").status == status
        assert ((tmp_path / "config.h").read_text() == text) == bool(status)
