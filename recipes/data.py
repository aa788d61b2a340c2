"""Finds the data sets, which are not part of the repository."""

import csv
import os
from pathlib import Path


def data_path(*parts: str) -> Path:
    """Return a file or folder under HUELEX_DATA, or stop the script if it is missing."""
    root = os.environ.get("HUELEX_DATA")
    if not root:
        raise SystemExit("Set HUELEX_DATA to the folder that holds naming/ and traffic/.")
    path = Path(root, *parts)
    if not path.exists():
        raise SystemExit(f"{path} is missing. HUELEX_DATA must hold naming/ and traffic/.")
    return path


def read_rows(*parts: str) -> list[dict[str, str]]:
    """Read a CSV file under HUELEX_DATA, one dictionary for each row."""
    with data_path(*parts).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
