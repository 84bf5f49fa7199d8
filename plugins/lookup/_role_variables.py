# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _role_variables
short_description: Private to the collection's playbooks
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Gathers the roles' variables that are set beside a playbook. Do not use it elsewhere; it may change in any release.
options:
  _terms:
    description: The roles' short names.
    type: list
    elements: str
    required: true
"""

RETURN = r"""
_value:
  description: One mapping, with the values that are C(given) and the C(problems) with them.
  type: list
  elements: dict
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._role_variables import given_values, misspelt


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[dict[str, Any]]:
        problems = [problem for role in terms for problem in misspelt(role, variables)]
        given = given_values(terms, variables, self._templar.template, problems)
        return [{"given": given, "problems": [problem.as_problem() for problem in problems]}]
