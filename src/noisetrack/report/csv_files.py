"""DataFrames as CSV files."""

from pathlib import Path

import pandas as pd

from noisetrack._common.files import replace_atomically


def write_csv(path: Path, table: pd.DataFrame, float_format: str = "%.2f") -> None:
    """Write `table` atomically, with gzip if `path` ends in .gz. The same table always gives the same bytes."""
    compression = {"method": "gzip", "mtime": 0, "filename": ""} if path.suffix == ".gz" else None
    with replace_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        table.to_csv(file, index=False, float_format=float_format, lineterminator="\n", compression=compression)


def read_csv(path: Path) -> pd.DataFrame:
    """Read a table that `write_csv` wrote. A noise or method named 'NA' or '1' stays text."""
    return pd.read_csv(path, dtype={"noise": str, "method": str}, keep_default_na=False)


def read_text_table(path: Path) -> pd.DataFrame:
    """Read a table with every cell as it is written, so that an SNR or a setting's value keeps its spelling."""
    return pd.read_csv(path, dtype=str, keep_default_na=False)
