# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _change_list
short_description: Private to the collection's playbooks
version_added: 1.1.0
author: The cnf.tuning maintainers
description:
  - Groups a run's changes by action and kind. Do not use it elsewhere; it may change in any release.
options:
  _input:
    description: The C(changes) that modules returned.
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

from ..module_utils._core.preview import change_list


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"_change_list": change_list}
