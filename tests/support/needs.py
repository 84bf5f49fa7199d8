"""Skips a test whose tool or shared data is missing; under CI=true, fails it instead."""

import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
SHARED = CHECKOUT.parent / "shared"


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
