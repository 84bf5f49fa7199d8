# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _pacemaker_turn
short_description: Private to the role pacemaker_utilization
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Tells the role which of a play's hosts acts for the cluster. Do not use it elsewhere; it may change in any release.
options:
  _input:
    description: The host's inventory name.
    type: str
    required: true
"""

RETURN = r"""
_value:
  description: What the host has to do.
  type: dict
"""

from collections.abc import Callable
from typing import Any

from ..module_utils._pacemaker.election import turn


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"_pacemaker_turn": turn}
