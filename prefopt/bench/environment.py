"""The versions and hardware that a run was measured on."""

import contextlib
import hashlib
import importlib.metadata
import os
import platform
import re
from pathlib import Path
from typing import Any

import psutil

_PACKAGES = (
    "prefopt",
    "numpy",
    "scipy",
    "networkx",
    "pyomo",
    "highspy",
    "ortools",
    "python-sat",
    "numba",
    "cvxpy",
    "clarabel",
)


def describe() -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    processor = platform.processor()
    with contextlib.suppress(OSError):
        if named := re.search(r"model name\s*:\s*(.*)", Path("/proc/cpuinfo").read_text()):
            processor = named[1]
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": processor,
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "versions": versions,
        "source": _source_digest(),
    }


def version_in(environment: dict[str, Any] | None) -> str | None:
    """prefopt's version, with the digest of its source where that was recorded.

    >>> version_in({"versions": {"prefopt": "0.1.0"}, "source": "1a2b3c4d"})
    '0.1.0+1a2b3c4d'
    """
    if environment is None:
        return None
    return "+".join(filter(None, [environment["versions"].get("prefopt"), environment.get("source")]))


def _source_digest() -> str:
    """Two commits, or an edited checkout, can have the same version number."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:8]
