"""Shares the role's work out among a play's hosts, so that a cluster gets one write however many of them run it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ansible.module_utils.common.validation import check_type_bool, check_type_list

# The fact in which the role's tasks leave a host's entry for the module's `hosts`.
_NOTE = "_pacemaker_utilization_host"


def turn(
    host: str,
    play_hosts: Sequence[str],
    alive: Sequence[str],
    hostvars: Mapping[str, Mapping[str, Any]],
    members: Sequence[str] | str,
    from_facts: Any,
    settings: Sequence[Any],
) -> dict[str, Any]:
    """Whether `host` gives its facts, writes or reads, and the `hosts` that a write takes.

    `alive` are the hosts of the play that have not failed, `members` those of this host's cluster, and `settings` the
    role's other variables that can call for a write.
    """
    named, from_facts = _names(members), check_type_bool(from_facts)
    cluster = [name for name in play_hosts if name in named]
    # The last host acts for the cluster: under `serial`, all the others have given their facts by its turn.
    acts = [name for name in cluster if name in alive][-1:] == [host]
    sets = from_facts or any(value not in (None, "", []) for value in settings)
    return {
        "gives_facts": from_facts and host in cluster,
        "writes": acts and sets,
        "reads": acts and not sets,
        "hosts": _entries(cluster, alive, hostvars) if acts and from_facts else [],
    }


def _names(members: Sequence[str] | str) -> set[str]:
    """Ansible accepts `a,b` for a list, but hands a role the text."""
    return {name.strip() for name in check_type_list(members)} if isinstance(members, str) else set(members)


def _entries(cluster: list[str], alive: Sequence[str], hostvars: Mapping[str, Mapping[str, Any]]) -> list[Any]:
    """A host that has failed is listed without facts, for the module to refuse."""
    entries = (hostvars[name].get(_NOTE) if name in alive else {"name": name, "facts": {}} for name in cluster)
    return [entry for entry in entries if entry]
