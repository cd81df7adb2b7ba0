"""CatBoost exports a model as JSON for us, but it must not crash this process in doing so."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...support.errors import ModelError, UnsupportedError, import_extra
from ...support.files import read_file
from . import export_script

_HEADER_BYTES = 8
_SECONDS, _SECONDS_PER_MEGABYTE = 60, 5


def object_to_json(fitted: Any) -> bytes:
    if reason := export_script.export_obstacle(fitted):
        raise UnsupportedError(reason)
    with TemporaryDirectory() as folder:
        fitted.save_model(str(path := Path(folder, "model.json")), format="json")
        return read_file(path)


def binary_to_json(content: bytes) -> bytes:
    """CatBoost converts a .cbm file, in a subprocess because a damaged one can crash it."""
    if len(content) < _HEADER_BYTES + int.from_bytes(content[4:_HEADER_BYTES], "little"):
        raise ModelError("the CatBoost model is cut short")
    if find_spec("catboost") is None:
        import_extra("catboost", "catboost", "a .cbm file, unlike CatBoost's JSON,")
    with TemporaryDirectory() as folder:
        source, result = Path(folder, "model.cbm"), Path(folder, "model.json")
        source.write_bytes(content)
        try:
            # -P keeps the modules beside the script from hiding those that CatBoost imports.
            status = subprocess.run(
                [sys.executable, "-P", export_script.__file__, source, result],
                capture_output=True,
                timeout=_SECONDS + _SECONDS_PER_MEGABYTE * len(content) / 1e6,
            ).returncode
        except subprocess.TimeoutExpired as error:
            raise ModelError("CatBoost did not finish reading the model: it is damaged") from error
        if status == export_script.REFUSED and result.exists():
            raise UnsupportedError(result.read_text())
        if status:
            raise ModelError(
                "CatBoost cannot read the model: it is damaged, or from a newer release"
            )
        return read_file(result)
