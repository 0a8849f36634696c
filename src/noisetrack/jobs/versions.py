"""The versions of the code that made a report."""

import json
import platform
import re
import shutil
import subprocess
from importlib import metadata

from noisetrack.jobs.paths import WORKFLOW_DIRECTORY


def describe_revision() -> str:
    """Return noisetrack's version, with its commit if it runs from a clone or was installed from a git URL."""
    distribution = metadata.distribution("noisetrack")
    if (WORKFLOW_DIRECTORY / ".git").exists() and (git := shutil.which("git")):
        command = [git, "describe", "--always", "--abbrev=12", "--exclude=*", "--dirty= with local changes"]
        process = subprocess.run(command, cwd=WORKFLOW_DIRECTORY, capture_output=True, text=True, check=False)
        commit = process.stdout.strip()
    else:
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        commit = origin.get("vcs_info", {}).get("commit_id", "")[:12]
    return f"{distribution.version} (commit {commit})" if commit else distribution.version


def list_library_versions() -> dict[str, str]:
    """Return the versions of Python and of noisetrack's required libraries."""
    requirements = [line for line in metadata.requires("noisetrack") or () if ";" not in line]
    names = [re.split(r"[^\w.-]", line)[0] for line in requirements]
    system = f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    return {"Python": system} | {name: metadata.version(name) for name in names}
