import os
from pathlib import Path

ROOT = Path(__file__).parents[2]


def assert_current(path, text):
    """Hold a checked-in file to what is generated today. UPDATE_GOLDEN=1 rewrites it."""
    path = ROOT / path
    if os.environ.get("UPDATE_GOLDEN"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    assert path.read_text(encoding="utf-8") == text, f"{path} is stale: rerun with UPDATE_GOLDEN=1"
