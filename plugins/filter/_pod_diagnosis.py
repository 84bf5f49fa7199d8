# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _pod_diagnosis
short_description: Private to the collection's roles
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Describes troubled pods. Do not use it elsewhere; it may change in any release.
positional: logs
options:
  _input:
    description: The results of a loop of M(kubernetes.core.k8s_info) over pods and warning events.
    type: list
    elements: dict
    required: true
  logs:
    description: The results of a loop of M(kubernetes.core.k8s_log).
    type: list
    elements: dict
"""

RETURN = r"""
_value:
  description: The C(lines) for a person to read, and the C(containers) whose logs are worth reading.
  type: dict
"""

from collections.abc import Callable
from typing import Any

from ..plugin_utils._diagnosis import pod_diagnosis


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"_pod_diagnosis": pod_diagnosis}
