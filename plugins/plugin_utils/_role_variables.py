"""Finds the roles' variables among a host's, and the misspelt ones, which Ansible itself would ignore."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import SafeLoader

from ..module_utils._core.problems import Finding, invalid

_ROLES = Path(__file__).parents[2] / "roles"
_ALIKE = 0.8


def _read(role: str, path: str) -> Any:
    return yaml.load((_ROLES / role / path).read_bytes(), SafeLoader)


def _options(role: str) -> dict[str, dict[str, Any]]:
    return _read(role, "meta/argument_specs.yml")["argument_specs"]["main"]["options"]


def given_values(
    roles: Iterable[str], variables: Mapping[str, Any], template: Callable[[Any], Any], problems: list[Finding]
) -> dict[str, Any]:
    """Those that are set, converted as the role will convert them. What is inside a mapping is left to its stage."""
    given = {}
    for name, rule in ((name, rule) for role in roles for name, rule in _options(role).items() if name in variables):
        outline = {key: rule[key] for key in ("type", "elements", "choices") if key in rule}
        checked = ArgumentSpecValidator({name: outline}).validate({name: template(variables[name])})
        problems += [invalid(name, None, message) for message in checked.error_messages]
        if not checked.error_messages:
            given[name] = checked.validated_parameters[name]
    return given


def misspelt(role: str, variables: Mapping[str, Any]) -> Iterator[Finding]:
    """Users' own variables often start like ours, so a near miss counts only if ours is not set and none uses it."""
    options, defaults, words = _options(role), _read(role, "defaults/main.yml"), role.count("_") + 1
    for name in map(str, variables):
        *start, rest = name.lower().split("_", words)
        if name in options or not _alike("_".join(start), role):
            continue
        meant = max(options, key=lambda option: SequenceMatcher(None, name.lower(), option).ratio())
        is_set = meant in variables and variables[meant] != defaults.get(meant)
        if _alike(rest, meant[len(role) + 1 :]) and not is_set and not _is_used(name, role, variables):
            yield invalid(
                name, None, f"is not a variable of the role {role}", f"Write '{meant}' if that is what you meant"
            )


def _alike(word: str, ours: str) -> bool:
    return SequenceMatcher(None, word, ours).ratio() >= _ALIKE or word[:-1] + "ies" == ours


def _is_used(name: str, role: str, variables: Mapping[str, Any]) -> bool:
    """As in `cnf_workloads: [{pool: "{{ workload_pool }}"}]`. The values are not templated yet."""
    ours = (other for other in variables if other != name and str(other).startswith(("cnf_", f"{role}_")))
    return any(re.search(rf"\b{re.escape(name)}\b", str(variables[other])) for other in ours)
