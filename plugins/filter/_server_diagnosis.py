# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _server_diagnosis
short_description: Private to the collection's roles
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Names the faults of pools' servers and ports. Do not use it elsewhere; it may change in any release.
positional: ports, pools
options:
  _input:
    description: The result of M(openstack.cloud.server_info).
    type: dict
    required: true
  ports:
    description: The result of M(openstack.cloud.port_info).
    type: dict
    required: true
  pools:
    description: The pools' names.
    type: list
    elements: str
    required: true
"""

RETURN = r"""
_value:
  description: Lines for a person to read.
  type: list
  elements: str
"""

from collections.abc import Callable
from typing import Any

from ..plugin_utils._diagnosis import server_diagnosis


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"_server_diagnosis": server_diagnosis}
