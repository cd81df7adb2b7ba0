"""Flash, and work for one prediction, on emulated chips, beside emlearn and m2cgen."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import treecompile as tc
from benchmarks import datasets
from benchmarks.harness import DOCS, Table
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.targets.c.device.devices import DEVICES
from treecompile.targets.c.device.firmware import Calls, Firmware

TRAINING_ROWS = 20_000
ORDINARY_ROWS, HARD_ROWS = 2000, 200
SLOW_ROWS = 200  # code that takes many times as long is given fewer ordinary rows
FORESTS = {
    "10 trees of depth 6": {"n_estimators": 10, "max_depth": 6},
    "20 trees of 250 leaves": {"n_estimators": 20, "max_leaf_nodes": 250},
}
HEADER = ["Model", "Chip", "Code", "Flash", "Mean", "Worst", "Speed", "Size", "Labels changed"]
NOTE = (
    "Speed and size are relative to the first row of each chip. Labels changed are in ordinary "
    "rows / with missing values / on thresholds."
)

# This gives a peer's code the one entry point that is measured.
ADAPTER = """
#include <stdint.h>
typedef float model_value;
#define MODEL_N_FEATURES {n_features}
#define MODEL_N_OUTPUTS {n_outputs}
int model_classify(const {input_type} *x) {{ {body} }}
"""
M2CGEN_BODY = """
    double in[MODEL_N_FEATURES], out[2];
    for (int i = 0; i < MODEL_N_FEATURES; i++)
        in[i] = x[i];
    score(in, out);
    return out[1] > out[0];
"""


class Code(NamedTuple):
    name: str
    source: str
    ordinary_rows: int = ORDINARY_ROWS
    is_exact: bool = False


class Result(NamedTuple):
    model: str
    chip: str
    code: str
    flash: int
    mean: float
    worst: int
    changed: list[float]


@cache
def flights() -> tuple[np.ndarray, np.ndarray]:
    """Every cell of this table is a whole number that fits int16."""
    features, delay = datasets.table("flights")
    return features.to_numpy(), delay.to_numpy()


def fit(estimator, minutes: Sequence[int] = (0,)):
    """Fit the estimator to classes of delay, which part at these minutes."""
    X, delay = (each[:TRAINING_ROWS] for each in flights())
    return estimator.fit(X, np.digitize(delay, minutes, right=True))


@cache
def forest(name: str, minutes: Sequence[int] = (0,)):
    from sklearn.ensemble import RandomForestClassifier

    return fit(RandomForestClassifier(random_state=0, **FORESTS[name]), minutes)


def adapter(fitted, input_type: str, body: str) -> str:
    shape = {"n_features": fitted.n_features_in_, "n_outputs": len(fitted.classes_)}
    return ADAPTER.format(body=body, input_type=input_type, **shape)


def emlearn_code(fitted, input_type: str, leaf_bits: int) -> str:
    import emlearn

    converted = emlearn.convert(fitted, dtype=input_type, leaf_bits=leaf_bits)
    body = "return peer_predict(x, MODEL_N_FEATURES);"
    return converted.save(name="peer") + adapter(fitted, input_type, body)


def m2cgen_code(fitted, input_type: str) -> str:
    import m2cgen

    return m2cgen.export_to_c(fitted) + adapter(fitted, input_type, M2CGEN_BODY)


def ours(model: tc.Model, layout: str, inputs: str | None, max_flash: str | None = None) -> Code:
    source = tc.build(model, "c", optimize=layout, inputs=inputs, max_flash=max_flash)
    name = f"{layout} in {max_flash}" if max_flash else layout
    return Code(name, source, SLOW_ROWS if layout == "size" else ORDINARY_ROWS, is_exact=True)


def rounded(model: tc.Model) -> Code:
    source = tc.build(model, "c", optimize="latency", inputs="int16", leaf_bits=8)
    return Code("latency, 8-bit leaves", source)


def always_tied(code: Code) -> Code:
    """Send every row down the path of an exact tie, which real rows too seldom take to measure."""
    source, count = re.subn(r"top - votes\[k\] <= margin", "top >= margin", code.source)
    assert count == 1
    return Code(f"{code.name}, as if tied", source, ordinary_rows=20, is_exact=True)


def rows_to_try(model: tc.Model, input_type: str) -> list[np.ndarray]:
    """Return ordinary rows, some with missing values, and rows on thresholds or beside them."""
    rng = np.random.default_rng(0)
    ordinary = flights()[0][TRAINING_ROWS:][:ORDINARY_ROWS]
    some = ordinary[:HARD_ROWS]
    whole_numbers = range(-32767, 32768) if input_type == "int16_t" else None
    probes = probe_rows(Regions(model.forest, model.features, True, whole_numbers), 4000)
    complete = probes[(np.abs(probes) < 1e30).all(axis=1)]
    with_missing = np.where(rng.random(some.shape) < 0.2, np.nan, some)
    return [ordinary, with_missing, rng.permutation(complete)[:HARD_ROWS]]


def compare(
    title: str, fitted, input_type: str, chips: Sequence[str], codes: Sequence[Code]
) -> Iterator[Result]:
    ordinary, *hard = rows_to_try(tc.convert(fitted), input_type)
    calls = Calls("model", input_type, "float", ordinary.shape[1], len(fitted.classes_))
    for chip in chips:
        for name, source, count, is_exact in codes:
            kinds = [ordinary[:count], *hard]
            rows = np.vstack(kinds)
            inputs = np.nan_to_num(rows, nan=-32768) if input_type == "int16_t" else rows
            with tempfile.TemporaryDirectory() as folder:
                firmware = Firmware(DEVICES[chip], source, calls, Path(folder))
                flash = firmware.footprint("classify").flash
                is_changed = firmware.classify(inputs) != fitted.predict(rows)
            if is_changed.any() and is_exact:
                raise SystemExit(f"{name} changes labels of {title} on {chip}")
            changed = [x.mean() for x in np.split(is_changed, [count, count + len(hard[0])])]
            mean = float(np.mean(firmware.work[:count]))
            yield Result(title, chip, name, flash, mean, max(firmware.work), changed)


def table_rows(results: Sequence[Result]) -> list[list[str]]:
    rows, firsts = [], {}
    for each in results:
        first = firsts.setdefault((each.model, each.chip), each)
        figures = [f"{number:,.0f}" for number in (each.flash, each.mean, each.worst)]
        ratios = [f"{first.mean / each.mean:.2f}x", f"{each.flash / first.flash:.2f}x"]
        changed = " / ".join(f"{share:.1%}" if share else "0" for share in each.changed)
        rows.append([each.model, each.chip, each.code, *figures, *ratios, changed])
    return rows


@dataclass(frozen=True)
class PicturedTable(Table):
    """This table also draws flash against work, in docs/benchmarks/edge.svg."""

    results: Sequence[Result] = ()

    def write(self) -> None:
        super().write()
        import matplotlib
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 6), layout="constrained")
        for grid_row, model in zip(figure.subplots(2, 2), FORESTS, strict=True):
            for axes, chip in zip(grid_row, ["avr", "cortex-m0"], strict=True):
                draw(axes, [x for x in self.results if (x.model, x.chip) == (model, chip)])
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": self.name}):
            figure.savefig(DOCS / "benchmarks" / "edge.svg", metadata={"Date": None})


def draw(axes, results: Sequence[Result]) -> None:
    peer, *others = results
    others = sorted((x for x in others if "," not in x.code), key=lambda each: each.flash)
    axes.plot([x.flash / 1024 for x in others], [x.mean for x in others], "o-", color="#0072b2")
    axes.plot(peer.flash / 1024, peer.mean, "s", color="#707070")
    for each in peer, *others:
        label = f"emlearn: {each.changed[0]:.1%} of\nlabels changed" if each is peer else each.code
        is_below = each is peer or each is others[-1]
        place = {"xytext": (4, -7), "ha": "right", "va": "top"} if is_below else {"xytext": (6, 5)}
        axes.annotate(
            label, (each.flash / 1024, each.mean), textcoords="offset points", fontsize=8, **place
        )
    axes.set(xlabel="Flash, KB", ylabel=f"Mean {DEVICES[peer.chip].work}", yscale="log")
    axes.set_title(f"{peer.model}, {peer.chip}", fontsize=10)
    axes.set_xlim(0, 1.2 * max(each.flash for each in results) / 1024)
    axes.margins(y=0.15)
    axes.spines[["top", "right"]].set_visible(False)


def run() -> Iterator[Table]:
    results = []
    for name, budgets in zip(FORESTS, [("7K", "10K"), ("64K", "100K")], strict=True):
        model = tc.convert(forest(name))
        codes = [Code("emlearn, default", emlearn_code(forest(name), "int16_t", 0))]
        codes += [ours(model, "latency", "int16", each) for each in (None, *budgets[::-1])]
        codes += [rounded(model), ours(model, "size", "int16")]
        results += compare(name, forest(name), "int16_t", ["avr", "cortex-m0"], codes)
        results += compare(name, forest(name), "int16_t", ["riscv32"], [*codes[:2], codes[-1]])
    yield PicturedTable("edge-int16", HEADER, table_rows(results), NOTE, results)
