# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _tags
short_description: Private to the collection's playbooks
version_added: 1.1.0
author: The cnf.tuning maintainers
description:
  - Says which of the command line's tags are meant for the playbook.
  - Do not use it elsewhere; it may change in any release.
options:
  _terms:
    description: Whether the tags select the playbook as a whole, as a tag on its C(import_playbook) does.
    type: list
    elements: bool
    required: true
"""

RETURN = r"""
_value:
  description: One mapping, with C(tags), unless all are chosen, and C(skip_tags).
  type: list
  elements: dict
"""

import os
import re
from typing import Any

from ansible import context
from ansible.plugins.lookup import LookupBase

from ..module_utils._core.problems import closest
from ..module_utils._core.tags import TAGS

_ANSIBLES_OWN = {"all", "always", "never", "tagged", "untagged"}
_OURS = re.compile(r"(cnf\.tuning\.)?(deploy|verify|teardown)_cnf(\.yml)?")
_ALIKE = 0.75


class LookupModule(LookupBase):
    def run(self, terms: list[bool], variables: Any = None, **kwargs: Any) -> list[dict[str, Any]]:
        """Beside other people's plays a tag that we do not know is theirs. Otherwise the preflight refuses it.

        Molecule and pipelines skip tags of their own in every playbook, so there only a near miss is refused.
        """
        alone = all(_OURS.fullmatch(os.path.basename(name)) for name in context.CLIARGS.get("args", ()))
        run, skip = (set(variables[f"ansible_{kind}_tags"]) for kind in ("run", "skip"))
        tags = sorted(run - _ANSIBLES_OWN if alone else run & TAGS.keys())
        skipped = sorted(tag for tag in skip if tag in TAGS or (alone and closest(tag, TAGS, _ALIKE)))
        whole = terms[0] or run & {"all", "tagged"}
        return [{"skip_tags": skipped, **({} if whole else {"tags": tags})}]
