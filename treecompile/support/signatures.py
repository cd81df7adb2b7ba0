"""Recognising a file by its content, so that a message can say what a wrong file is."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import IO, Any

START_BYTES = 4096
"""The number of bytes that identify a file, unless it is compressed or a zip archive."""

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


class FileKind(StrEnum):
    """Each value completes the sentence "this is ..."."""

    PARQUET = "a Parquet table"
    XLSX = "an xlsx workbook"
    OLD_EXCEL = "an old or encrypted Excel file"
    OTHER_WORKBOOK = "an xlsb or OpenDocument workbook"
    SQLITE = "an SQLite database"
    DUCKDB = "a DuckDB database"
    ACCESS = "an Access database"
    ARROW = "an Arrow or Feather table"
    ORC = "an ORC table"
    AVRO = "an Avro file"
    HDF5 = "an HDF5 file"
    NUMPY = "a NumPy file"
    MATLAB = "a MATLAB file"
    SAS = "a SAS data set"
    SPSS = "an SPSS data set"
    STATA = "a Stata data set"
    R = "an R .rds or .RData file"
    PDF = "a PDF document"
    IMAGE = "an image"
    ZIP = "a zip archive"
    OTHER_ARCHIVE = "a tar, 7z or RAR archive"
    ZSTANDARD = "a Zstandard-compressed file"
    PICKLE = "a pickle or joblib file"
    SKOPS = "a skops model"
    CATBOOST = "a CatBoost model"
    LIGHTGBM = "a LightGBM model"
    ONNX = "an ONNX model"
    UBJSON = "an XGBoost model in UBJSON"
    XGBOOST_BINARY = "an XGBoost model in the old binary format"
    MOJO = "an H2O MOJO"
    PMML = "a PMML model"
    SPARK = "a Spark ML model folder"
    MLFLOW = "an MLflow model folder"
    GIT_LFS = "a Git LFS pointer"
    HTML = "an HTML page"
    XML = "an XML document"
    JSON = "a JSON document"

    @property
    def is_text(self) -> bool:
        return self in (FileKind.HTML, FileKind.XML, FileKind.JSON)


_TEXT = rb"(?:\xef\xbb\xbf)?\s*"
# The first match wins. No pattern may match the header of an ordinary table.
_SIGNATURES = {
    # It starts with any float, so it is recognised by the length and the name of its objective.
    FileKind.XGBOOST_BINARY: rb"(?:binf)?.{136}[\x04-\x40]\0{7}[a-z]+:[a-z]|binf.{4}.{3}\0",
    FileKind.PARQUET: rb"PAR1\x15",
    FileKind.ZIP: rb"PK\x03\x04",
    FileKind.OLD_EXCEL: rb"\xd0\xcf\x11\xe0",
    FileKind.SQLITE: rb"SQLite format 3\0",
    FileKind.DUCKDB: rb".{8}DUCK.\0\0",
    FileKind.ACCESS: rb"\0\x01\0\0Standard ",
    FileKind.ARROW: rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff",
    FileKind.ORC: rb"ORC(?:[\0-\x08\x0b-\x0c\x0e-\x1f]|\n[\0-\x08\x0b-\x1f])",
    FileKind.AVRO: rb"Obj\x01",
    FileKind.HDF5: rb"\x89HDF\r\n",
    FileKind.NUMPY: rb"\x93NUMPY",
    FileKind.MATLAB: rb"MATLAB \d\.\d MAT-file",
    FileKind.SAS: rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    FileKind.SPSS: rb"\$FL[23]@\(#\)",
    FileKind.STATA: rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\0",
    FileKind.R: rb"(?:RDX[23]\n)?X\n\0\0\0[\x02\x03]",
    FileKind.PDF: rb"%PDF-\d",
    FileKind.IMAGE: rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    FileKind.OTHER_ARCHIVE: rb".{257}ustar(?:\0|  \0)|7z\xbc\xaf|Rar!\x1a",
    FileKind.ZSTANDARD: rb"\x28\xb5\x2f\xfd",
    FileKind.PICKLE: rb"\x80[\x02-\x05]",
    FileKind.CATBOOST: rb"CBM1.{3}\0",
    FileKind.LIGHTGBM: _TEXT + rb"tree\s+(?:version|num_class)=",
    # Protocol Buffers have no signature, but ONNX writes its version first, as field 1.
    FileKind.ONNX: rb"\x08[\x01-\x7f][\x12\x1a\x22\x28\x32\x3a\x42]",
    FileKind.UBJSON: rb"\{(?:[LlI]\0|[Ui][\x01-\x08])",
    FileKind.GIT_LFS: rb"version https://git-lfs",
    FileKind.PMML: _TEXT + rb"(?:<[?!].*)?<(?:\w+:)?PMML\s",
    FileKind.HTML: _TEXT + rb"(?i:<!doctype html|<html[\s>])",
    FileKind.XML: _TEXT + rb"<\?xml\s",
    FileKind.JSON: _TEXT + rb'(?:\[\s*)?\{\s*"[^"]*"\s*:',
}
_ZIP_MEMBERS = {
    FileKind.XLSX: r"xl/workbook\.xml",
    FileKind.OTHER_WORKBOOK: r"xl/workbook\.bin|content\.xml",
    FileKind.MOJO: r"model\.ini",
    FileKind.SKOPS: r"schema\.json",
    FileKind.NUMPY: r".*\.npy",
    FileKind.SPARK: r"(.*/)?metadata/part-00000.*",
}
_FOLDER_MEMBERS = {
    FileKind.MLFLOW: "MLmodel",
    FileKind.SPARK: "metadata/part-00000*",
    FileKind.MOJO: "model.ini",
}


def decompressor(start: bytes) -> Callable[[IO[bytes]], Any] | None:
    """Return the function that opens gzip, bzip2 or xz content that starts so, or else None."""
    return next((open for magic, open in _DECOMPRESSORS.items() if re.match(magic, start)), None)


def identify_file(content: bytes) -> FileKind | None:
    """Identify a file by its bytes, also when they are compressed. Return None if it is unknown."""
    start = content[:START_BYTES]
    if decompress := decompressor(start):
        with suppress(Exception):  # each decompressor has errors of its own
            start = decompress(io.BytesIO(content)).read(START_BYTES)
    kinds = (kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, start, re.DOTALL))
    kind = next(kinds, None)
    if kind is FileKind.ZIP:
        with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member_kind, pattern in _ZIP_MEMBERS.items():
                if any(re.fullmatch(pattern, name) for name in archive.namelist()):
                    return member_kind
    return kind


def identify_folder(path: Path) -> FileKind | None:
    return next((kind for kind, name in _FOLDER_MEMBERS.items() if any(path.glob(name))), None)
