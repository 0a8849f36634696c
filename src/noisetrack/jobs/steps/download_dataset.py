"""Fetch and verify recorded data."""

from pathlib import Path

from noisetrack._common.files import write_text
from noisetrack.data.download import download_source
from noisetrack.data.sources import DOWNLOADS


def download_dataset(*, receipt: Path, dataset: str, data_directory: Path) -> None:
    for source in DOWNLOADS[dataset]:
        download_source(source, data_directory)
    write_text(receipt, "".join(f"{source.digest}  {source.relative_path}\n" for source in DOWNLOADS[dataset]))
