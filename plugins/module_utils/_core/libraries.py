"""Imports third-party libraries when they are first needed, so that offline and node-side code runs without them."""

from __future__ import annotations

import importlib
import traceback
from typing import Any

from ansible.module_utils.basic import missing_required_lib

from .problems import Failure

_DISTRIBUTIONS = {"yaml": "PyYAML", "openstack": "openstacksdk", "websocket": "websocket-client"}


def library(name: str) -> Any:
    """The imported module, or a Failure with Ansible's usual message."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        top = name.split(".")[0]
        raise Failure(missing_required_lib(_DISTRIBUTIONS.get(top, top)), exception=traceback.format_exc()) from error
