"""This module opens .skops files, and the pickle or joblib files that the user trusts."""

import io
import warnings
import zipfile
from typing import Any

from ...support.errors import (
    ModelError,
    ToolError,
    TreecompileError,
    UnsupportedError,
    import_extra,
)
from ...support.options import named
from ...support.wording import printable
from ..documents import first_line


def open_sklearn(content: bytes, trust_pickle: bool) -> Any:
    """Load the fitted object in a file. With `trust_pickle`, the file may run any code."""
    is_skops = content.startswith(b"PK")
    if not (is_skops or trust_pickle):
        raise UnsupportedError(
            "this looks like a pickle or joblib file, and loading one runs whatever code it holds: "
            f"pass {named('trust_pickle', True)} if you trust its source, or save it with skops",
            "trust_pickle",
        )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            if is_skops:
                return _open_skops(content, trust_pickle)
            # joblib reads plain pickles too, and undoes its own compression.
            return import_extra("joblib", "sklearn", "reading a pickle").load(io.BytesIO(content))
        except TreecompileError:
            raise
        except ImportError as error:
            raise ToolError(
                f"the saved model needs {printable(str(error.name))}, which is not installed"
            ) from error
        except Exception as error:  # rebuilding an object can fail in any way at all
            raise ModelError(_explain(error, caught)) from error


def _open_skops(content: bytes, trust_all: bool) -> Any:
    skops = import_extra("skops.io", "sklearn", "reading a .skops file")
    from .audit import audit, read_schema

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        schema = read_schema(archive)
        untrusted = skops.get_untrusted_types(data=content)
        if not trust_all:
            audit(archive, schema, untrusted)
    return skops.loads(content, trusted=untrusted)


def _explain(error: Exception, caught: list[warnings.WarningMessage]) -> str:
    for warning in caught:
        if version := getattr(warning.message, "original_sklearn_version", None):
            return (
                f"the model was saved by scikit-learn {printable(str(version))}, and the installed "
                "one cannot load it: import it where that version is installed"
            )
    reason = first_line(error) or type(error).__name__
    return f"the saved model is damaged, or needs other versions of its libraries: {reason}"
