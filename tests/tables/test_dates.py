"""One column of dates, as different programs save it."""

import io

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.models import stump
from treecompile.model import Column, ColumnType, Feature
from treecompile.model.dates import parse_date

DATES = pd.Series(
    pd.to_datetime(["2024-02-03 21:30", None, "2024-03-02 09:30", "2024-12-31 00:00"])
)
MODEL = stump([Feature(Column("when", ColumnType.DATE))], parse_date("2024-03-02 09:29"))
WRITERS = {
    "day_first.csv": lambda frame, path: frame.to_csv(path, date_format="%d/%m/%Y %H:%M"),
    "month_first.csv": lambda frame, path: frame.to_csv(path, date_format="%m-%d-%Y %I:%M:%S %p"),
    "names.csv": lambda frame, path: frame.to_csv(path, date_format="%a, %d %b %Y %H:%M:%S GMT"),
    "dates.xlsx": lambda frame, path: frame.to_excel(path),
    "dates.parquet": lambda frame, path: frame.to_parquet(path),
    "utc.parquet": lambda frame, path: frame.apply(lambda x: x.dt.tz_localize("UTC")).to_parquet(
        path
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_file_gives_the_same_predictions(name, cli):
    if not name.endswith(".csv"):
        pytest.importorskip("openpyxl" if name.endswith(".xlsx") else "pyarrow")
    MODEL.save("model.json")
    WRITERS[name](pd.DataFrame({"when": DATES}).rename_axis("id"), name)
    result = cli("predict", "model.json", name)
    found = pd.read_csv(io.StringIO(result.out)).prediction
    np.testing.assert_array_equal(found, MODEL.predict({"when": DATES}))
    assert found[0] != found[2]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "03/02/2024"], "'03/02/2024' in row 2, which could have the day or the"),
        (["13/01/2024", "01/13/2024"], "row 2, which is not a valid date with the day first"),
        (["2024-03-01T09:30:00+01:00"], "could mean local time or UTC"),
        (["03/02/24"], "not a date with a year of four digits"),
    ],
)
def test_what_is_ambiguous_is_refused(cells, message, cli):
    MODEL.save("model.json")
    pd.DataFrame({"when": cells}).rename_axis("id").to_csv("table.csv")
    result = cli("predict", "model.json", "table.csv")
    assert result.status == 2
    assert message in " ".join(result.err.split())


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_each_library_of_frames_gives_the_same_dates(unit):
    polars, arrow = pytest.importorskip("polars"), pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"when": np.tile(DATES.dt.as_unit(unit), 50)})
    expected = [np.nan if x is pd.NaT else x.timestamp() * 1e6 for x in frame.when]
    for each in frame, frame.apply(lambda x: x.dt.tz_localize("UTC")):
        held = each.convert_dtypes(dtype_backend="pyarrow"), each.astype("category")
        for data in each, each[:4], polars.from_pandas(each), arrow.table(each), *held:
            np.testing.assert_array_equal(MODEL.reader.encode(data)[:, 0], expected[: len(data)])
    with pytest.raises(tc.DataError, match="no time zone or in UTC"):
        MODEL.predict(frame.apply(lambda x: x.dt.tz_localize("Europe/Paris")))
