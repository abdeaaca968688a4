"""The versions and hardware that a run was measured on."""

import contextlib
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
    }
