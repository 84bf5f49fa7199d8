"""Skips a test whose tool or shared data is missing; under CI=true, fails it instead. Says how much to run."""

import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
SHARED = CHECKOUT.parent / "shared"
ALL_EDITS = bool(os.environ.get("CNF_ALL_EDITS"))

slow = pytest.mark.skipif(not ALL_EDITS, reason="is slow; CNF_ALL_EDITS=1 runs it")


def sample(cases, step):
    """One case in `step`, or all of them with CNF_ALL_EDITS=1."""
    return list(cases)[:: 1 if ALL_EDITS else step]


def missing(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what} is missing, and CI requires it", pytrace=False)
    pytest.skip(f"{what} is missing", allow_module_level=True)


def shared(path):
    """A file or folder of the shared data beside the checkout."""
    if not (SHARED / path).exists():
        missing(f"../shared/{path}")
    return SHARED / path


def tool(name):
    return shutil.which(name) or missing(name)
