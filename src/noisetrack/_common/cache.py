"""The user's cache directory, where numba, Matplotlib and Snakemake also write."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path


@cache
def ensure_writable_cache() -> Path:
    """Return noisetrack's cache directory. If the user's is not writable, point XDG_CACHE_HOME at a temporary one."""
    directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "noisetrack")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError:
        directory = Path(tempfile.mkdtemp(prefix="noisetrack-cache-"))
        atexit.register(shutil.rmtree, directory, ignore_errors=True)
        os.environ["XDG_CACHE_HOME"] = str(directory)
        os.environ.setdefault("MPLCONFIGDIR", str(directory))
    return directory
