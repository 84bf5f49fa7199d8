"""The SR-IOV operator's settings, checked offline."""

from __future__ import annotations

from typing import Any

from .._core.options import check_options
from .._core.problems import Problems
from .operators import OLM_OPTIONS, check_operator

PACKAGE = "sriov-network-operator"

SRIOV_OPTIONS: dict[str, dict[str, Any]] = {
    **OLM_OPTIONS,
    "namespace": {"type": "str", "default": "openshift-sriov-network-operator"},
    "disable_drain": {"type": "bool"},
    "enable_injector": {"type": "bool"},
    "enable_webhook": {"type": "bool"},
    "log_level": {"type": "int", "choices": [0, 1, 2]},
}


def check_sriov(given: Any, where: str, problems: Problems) -> dict[str, Any]:
    """Every option, with `package` and `where`. After a fault these are the defaults, so that checking can go on."""
    errors_before = len(problems.errors)
    settings = check_options(SRIOV_OPTIONS, {} if given is None else given, where, problems)
    if settings is not None:
        settings.update(package=PACKAGE, where=where)
        check_operator(settings, problems)
    if settings is None or len(problems.errors) > errors_before:
        return check_sriov(None, where, problems)
    return settings
