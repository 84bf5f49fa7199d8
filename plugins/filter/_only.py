# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _only
short_description: Private to the collection's roles
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Narrows a role's list to what C(cnf_only_pools) chose. Do not use it elsewhere; it may change in any release.
positional: names, key
options:
  _input:
    description: Mappings, or bare names.
    type: list
    elements: raw
    required: true
  names:
    description: The names to keep, or none to keep all.
    type: raw
    required: true
  key:
    description: The key under which a mapping has that name.
    type: str
    default: name
"""

RETURN = r"""
_value:
  description: The entries that are kept.
  type: list
  elements: raw
"""

from collections.abc import Callable, Mapping
from typing import Any


def only(entries: Any, names: list[str] | None, key: str = "name") -> Any:
    if names is None:
        return entries
    return [entry for entry in entries if str(entry[key] if isinstance(entry, Mapping) else entry) in names]


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"_only": only}
