"""A table gives the same frame however it was saved, or a refusal that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tables import describe_column
from treecompile import DataError, FileError, OptionError, TreecompileError
from treecompile.tables import ReadOptions, read_table
from treecompile.tables.sources import open_table

ROWS = [
    ["town", "size", "count", "note"],
    ["São Paulo", "1.5", "1200", "a, b"],
    ["Oslo", "-2.25", "7", 'say "hi"'],
    ["Oslo", "", "31", "two\nlines"],
    ["None", "1000.125", "4", ""],
]
EXPECTED = {
    "town": ["São Paulo", "Oslo", "Oslo", "None"],
    "size": [1.5, -2.25, None, 1000.125],
    "count": [1200, 7, 31, 4],
    "note": ["a, b", 'say "hi"', "two\nlines", None],
}


def written(rows=ROWS, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def cells(frame):
    return {name: [None if pd.isna(cell) else cell for cell in frame[name]] for name in frame}


def reformatted(formats):
    return [[formats.get(cell, cell) for cell in row] for row in ROWS]


COMMAS = {"1.5": "1,5", "-2.25": "-2,25", "1000.125": "1000,125"}
SAVED = {
    "plain": written(),
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "bars": written(delimiter="|"),
    "crlf": written(lineterminator="\r\n"),
    "cr": written(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "bom": "\ufeff" + written(quoting=csv.QUOTE_ALL),
    "no last line end": written().rstrip("\n"),
    "spaces": written(delimiter="\x1f", quoting=csv.QUOTE_ALL).replace("\x1f", " , "),
    "spaces around names": written([[f" {name} " for name in ROWS[0]], *ROWS[1:]]),
    "empty rows": written([[], *ROWS[:2], [], [""] * 4, [" "], *ROWS[2:], [""] * 4, []]),
    "unnamed empty columns": written([["", *row, "", ""] for row in ROWS]),
    "delimiter ends rows": written([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "delimiter ends header": written([[*ROWS[0], ""], *ROWS[1:]]),
    "title": "Towns, 2024\n\n" + written(),
    "padded title": "Towns,,,\nby,me,,\n,,,\n" + written(),
    "comments": "# from a, b, c, d\n# v2\n" + written(),
    "sep line": "sep=;\n" + written(delimiter=";"),
    "totals": written([*ROWS, ["Total", "999.375", "1242", ""]]),
    "formatted totals": written([*reformatted({"1200": "$1,200"}), ["Total", "", "$1,242", ""]]),
    "decimal commas": written(reformatted(COMMAS), delimiter=";"),
    "quoted decimal commas": written(reformatted(COMMAS)),
    "thousands points": written(reformatted(COMMAS | {"1200": "1.200"}), delimiter=";"),
    "thousands commas": written(reformatted({"1200": "1,200", "1000.125": "1,000.125"})),
    "accounts": written(reformatted({"1.5": "$1.50", "-2.25": "($2.25)", "1200": "1 200"})),
    "gzip": gzip.compress(written().encode()),
    "bzip2": bz2.compress(written().encode()),
    "fast bzip2": bz2.compress(written().encode(), compresslevel=1),
    "xz": lzma.compress(written().encode()),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_cells(read, form):
    assert cells(read(SAVED[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read, encoding):
    with pytest.raises(DataError, match="encoding='cp1252'"):
        read(written().encode(encoding))
    assert cells(read(written().encode(encoding), encoding=encoding)) == EXPECTED


@pytest.mark.slow
def test_stdin_may_be_compressed_and_options_load_no_pandas():
    script = (
        "import sys, treecompile as tc, treecompile.cli.table_options\n"
        "assert 'pandas' not in sys.modules\n"
        "print(tc.read_table('-')['count'].sum(), sys.stdin.closed)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=SAVED["gzip"], capture_output=True)
    assert (done.stdout.split(), done.stderr) == ([b"1242", b"False"], b"")


def test_columns_apart_by_spaces(read):
    assert cells(read(" 1.5   2  a\n10.5  30  b\n 7  8  9\n", header=False, delimiter=" ")) == {
        "column_1": [1.5, 10.5, 7],
        "column_2": [2, 30, 8],
        "column_3": ["a", "b", "9"],
    }
    assert cells(read("x  y  z\n 1  2  3\n")) == {"x": [1], "y": [2], "z": [3]}
    assert cells(read("x y z\na b 1\nc d 2\n")) == {"x": ["a", "c"], "y": ["b", "d"], "z": [1, 2]}
    assert cells(read("address\n1 High Street\n2 Low Road\n"))["address"][1] == "2 Low Road"


@pytest.mark.parametrize("delimiter", " ,")
def test_rows_with_names_as_r_writes_them(read, delimiter):
    found = read('"x";"y"\n"1";2.5;"a b"\n"2";3;"c"\n'.replace(";", delimiter))
    assert cells(found) == {"Unnamed: 0": [1, 2], "x": [2.5, 3], "y": ["a b", "c"]}


@pytest.mark.parametrize("content", ["a,b\n1,2\n3,4\n", "a,b\nx,y\nz,y\n"])
def test_joined_files_are_refused_at_the_second_header(read, content):
    with pytest.raises(DataError, match="row 3 repeats the header"):
        read(content * 2)


def test_parquet_keeps_its_types(tmp_path):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(EXPECTED).astype({"town": "category", "count": "Int32"})
    more = {"price": [Decimal("0.10")] * 4, "flag": [True, None, False, True], "tags": [[1]] * 4}
    frame.assign(**more, day=pd.Timestamp("2024-01-31")).to_parquet(tmp_path / "table")
    found = read_table(tmp_path / "table")
    assert cells(found[list(EXPECTED)]) == EXPECTED
    assert found["price"].tolist() == [0.1] * 4
    assert describe_column("flag", found["flag"]).type == "boolean"
    assert describe_column("day", found["day"]) == "date"


def test_a_workbook_with_a_cover_sheet_a_title_and_codes(tmp_path, notes):
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Towns")
    for row in [["Towns"], [], [*EXPECTED, "zone"], *zip(*EXPECTED.values(), [7] * 4, strict=True)]:
        sheet.append(row)
    for cell in sheet["E"]:
        cell.number_format = "000"
    workbook.save(path := tmp_path / "book.xlsx")
    assert cells(read_table(path, notify=notes.append)) == EXPECTED | {"zone": ["007"] * 4}
    assert "'Towns'; sheet" in notes[0]
    with pytest.raises(DataError, match="did you mean 'Towns'"):
        read_table(path, sheet="towns")


@pytest.fixture
def book(tmp_path):
    def save_rows(*rows):
        workbook = pytest.importorskip("openpyxl").Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.active["D3"].number_format = "0.0"  # saved with no value, like a formula
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save_rows


def test_a_formula_with_no_saved_result_is_not_taken_for_missing(book):
    with pytest.raises(DataError, match="cell B3 has a formula with no saved result"):
        read_table(book(["x", "twice"], [1, 2], [2, "=2*A3"]))


@pytest.mark.parametrize(("text", "value"), [("1,5", 1.5), ("1.5", 1.5), ("1,500", 1500)])
def test_numbers_saved_as_text_leave_a_workbooks_own_numbers_alone(book, text, value):
    frame = read_table(book(["own", "typed", "both"], [1.234, text, text], [2.345, text, 7.125]))
    assert cells(frame) == {"own": [1.234, 2.345], "typed": [value] * 2, "both": [value, 7.125]}


def test_a_missing_token_with_a_decimal_comma(read):
    found = read("x;y\n1,5;a\n-99,9;b\n-99,90;b\n", missing=["-99,9"])["x"]
    clean = read("x,y\n1.5,a\n-99.9,b\n-99.90,b\n", missing=["-99.9"])["x"]
    assert found.isna().tolist() == [False, True, True]
    assert describe_column("x", found) == describe_column("x", clean)


def test_a_late_decimal_comma_puts_the_points_of_other_columns_in_doubt(read, tiny_blocks):
    content = "price\tsize\n" + "1.500\t2\n" * 30 + "1.500\t2,5\n"
    with pytest.raises(DataError, match=r"pass decimal='\.'"):
        read(content)
    assert read(content, decimal=",").iloc[-1].tolist() == [1500, 2.5]


def test_a_name_that_many_columns_have_gets_a_short_refusal(read):
    with pytest.raises(DataError, match=r"columns 1, 2, 3, 4, 5, \.\.\.\)"):
        read("x," * 99 + "x\n" + "1," * 99 + "1\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,a \n1,2,3\n", r"'a' is a duplicate \(columns 1, 3\)"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells, but the table has 3"),
        ("a,b,c\n1,2,3,4\n4,5\n6,7,8\n6,7,8\n", "line 2 has 4 cells"),
        ('a,b\n"x\ny",1\n\nz,2,3\nz,2\n', "line 5 has 3 cells"),
        ("a,b,c\nx,1,2,3\ny,4,5,6\n", "line 2 has 4 cells"),
        ('a,b\nx,1\n"y,2\nz,3\n"w",4\n', "line 3 has a quoted cell"),
        ("1.5,2,x\n2.5,3,x\n", "header=False"),
        ("a,b\n1,\0\n", "NUL"),
        ("a,\tb\n1,\tx\n2,\ty\n", r"separated by ',\\t'"),
        ("a\t;b\n1\t;x\n2\t;y\n", r"separated by '\\t;'"),
        (SAVED["gzip"][:-12], "cut short"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as xlsx"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(DataError, match=f"table.csv.*{message}"):
        read(content)


def test_a_header_alone_is_refused(read):
    with pytest.raises(DataError, match="no rows"):
        read("a,b\n")


def test_a_ragged_line_is_counted_across_blocks(read, tiny_blocks):
    with pytest.raises(DataError, match="line 63 has 1 cell"):
        read("a,b\n" + 'x,1\n"y\nz",2\n' * 20 + "\nx\n")


def test_a_missing_file_and_bad_options(tmp_path):
    with pytest.raises(FileError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    for options in {"encoding": "rot13"}, {"delimiter": "::"}, {"decimal": ";"}, {"sep": ";"}:
        with pytest.raises(OptionError, match=next(iter(options))):
            read_table(tmp_path, **options)


def test_no_header(read):
    bare = written(ROWS[1:])
    assert list(read(bare, header=False)) == ["column_1", "column_2", "column_3", "column_4"]
    assert cells(read(bare, header=False, columns=ROWS[0])) == EXPECTED
    assert cells(read(bare, columns=ROWS[0])) == EXPECTED
    assert cells(read(written(), columns=list("abcd")))["c"] == EXPECTED["count"]
    with pytest.raises(DataError, match="3 names, but the table has 4"):
        read(bare, header=False, columns=list("abc"))


@pytest.mark.parametrize("header", ["0,1,2", ",0,1", "town,2019,2020", "5,3,label"])
def test_numbers_can_be_names(read, header):
    assert len(read(f"{header}\n4,5,6\n7,8,9\n")) == 2


def test_skip_rows_says_where_the_header_is(read):
    assert cells(read("a,b\n5,3\n1,2\n", skip_rows=1)) == {"5": [1], "3": [2]}


def test_a_blank_line_in_one_column_is_a_missing_cell(save):
    with open_table(save("x\n1\n\n3\n\n"), ReadOptions()) as table:
        (batch,) = table.batches(True)
    assert cells(batch.read(["x"], ())) == {"x": [1, None, 3, None]}


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=30))
def test_numbers_are_the_exact_doubles(read, values):
    for decimal in ".,":
        for last in "0", "?", "$0":  # the C parser's way and ours
            lines = [f"{value!r};{value:.25e}".replace(".", decimal) for value in values]
            frame = read("\n".join(["a;b", *lines, f"{last};{last}"]), decimal=decimal)
            assert frame["a"].tolist()[:-1] == frame["b"].tolist()[:-1] == values


def test_long_fractions_are_the_exact_doubles(read):
    values = np.random.default_rng(0).normal(size=3000).tolist()
    assert read("a,b\n" + "".join(f"{value!r},1\n" for value in values))["a"].tolist() == values


_cell = st.text(alphabet=' ,;"\n\r\t0.xé\\#', max_size=4)


@settings(max_examples=100)
@given(
    st.lists(st.tuples(_cell, _cell, _cell), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_comes_back_across_blocks(save, tiny_blocks, rows, delimiter, quoting):
    rows = [("p", "q", "r")] * 3 + rows
    text = written(["abc", *rows], delimiter=delimiter, quoting=quoting, lineterminator="\r\n")
    with open_table(save(text), ReadOptions()) as table:
        batches = [cells(batch.read("abc", "abc")) for batch in table.batches(True)]
    found = [row for batch in batches for row in zip(*batch.values(), strict=True)]
    assert found == [tuple(cell or None for cell in row) for row in rows]


@settings(max_examples=150)
@given(st.sampled_from(list(SAVED)), st.randoms(use_true_random=True))
def test_a_damaged_table_is_read_or_refused(read, form, random):
    content = bytearray(SAVED[form] if isinstance(SAVED[form], bytes) else SAVED[form].encode())
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(content) + 1)
        content[at : at + random.choice([0, 1, 9, 99])] = random.choices(b' ,;"\n\r0.-e', k=1)
    try:
        frame = read(bytes(content))
        described = [describe_column(name, frame[name]) for name in frame]
    except TreecompileError as error:
        assert len(str(error)) < 500
    else:
        assert len(described) == len(set(frame.columns))


@pytest.mark.parametrize(
    ("library", "save_as"), [("pyarrow", "to_parquet"), ("openpyxl", "to_excel")]
)
def test_a_binary_file_cut_short_is_refused(read, library, save_as):
    pytest.importorskip(library)
    getattr(pd.DataFrame(EXPECTED), save_as)(whole := io.BytesIO())
    with pytest.raises(DataError, match=r"damaged|not a readable"):
        read(whole.getvalue()[:-40])


def test_tables_as_published(corpus):
    beer = read_table(corpus / "as-published/Consumo_cerveja.csv")
    assert beer.iloc[0].tolist() == ["2015-01-01", 27.3, 23.9, 32.5, 0, 0, 25461]
    assert len(beer) == 365
    students = read_table(corpus / "as-published/student-mat.csv")
    assert (students.shape, students["G1"][0]) == ((395, 33), 5)
    assert read_table(corpus / "as-published/heart.csv").columns[0] == "age"
    heart = read_table(corpus / "tables/heart.csv")
    bare = read_table(corpus / "tables/processed.cleveland.data", columns=list(heart))
    assert cells(bare) == cells(heart)


@pytest.mark.parametrize(
    "keywords",
    [{"header": 0}, {"sheet": 0}, {"skip_rows": "1"}, {"columns": pd.Index(["a", "b"])}],
    ids=lambda keywords: next(iter(keywords)),
)
def test_a_keyword_of_the_wrong_type_is_named(read, keywords):
    with pytest.raises(OptionError, match=f"^{next(iter(keywords))} must be"):
        read("x,y\n1,2\n", **keywords)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("first", ["1", "-inf"])
def test_an_infinite_cell_is_not_a_total(read, first):
    table = read(f"plan,ratio\nBasic,{first}\nPlus,inf\nTotal,inf\n")
    assert table["plan"].tolist() == ["Basic", "Plus", "Total"]
