# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _misspelt
short_description: Private to the collection's roles
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Names the near misses of a role's variables. Do not use it elsewhere; it may change in any release.
options:
  _terms:
    description: The role's short name.
    type: list
    elements: str
    required: true
"""

RETURN = r"""
_value:
  description: A message for each.
  type: list
  elements: str
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._role_variables import misspelt


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[str]:
        return [str(problem) for role in terms for problem in misspelt(role, variables)]
