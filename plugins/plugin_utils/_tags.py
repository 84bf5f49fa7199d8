"""Says which of the command line's tags are meant for one of our playbooks."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ..module_utils._core.problems import closest
from ..module_utils._core.tags import TAGS

_ANSIBLES_OWN = {"all", "always", "never", "tagged", "untagged"}
_OURS = re.compile(r"(cnf\.tuning\.)?(deploy|verify|teardown)_cnf(\.yml)?")
_ALIKE = 0.75


def choose_tags(playbooks: Iterable[str], run: set[str], skip: set[str], inherited: set[str]) -> dict[str, list[str]]:
    """`skip_tags`, and `tags` unless the whole playbook is chosen, as by a tag `inherited` from its import_playbook.

    Beside other people's plays a tag that we do not know is theirs. Otherwise the preflight refuses it. Molecule and
    pipelines skip tags of their own in every playbook, so there only a near miss is refused.
    """
    alone = all(_OURS.fullmatch(os.path.basename(name)) for name in playbooks)
    tags = sorted(run - _ANSIBLES_OWN if alone else run & TAGS.keys())
    skipped = sorted(tag for tag in skip if tag in TAGS or (alone and closest(tag, TAGS, _ALIKE)))
    whole = run & {"all", "tagged", "untagged", *(inherited - {"always"})}
    return {"skip_tags": skipped, **({} if whole else {"tags": tags})}
