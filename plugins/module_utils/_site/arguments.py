"""The module options that carry a site's variables. Lists are raw, so that our checks can report all their errors."""

from __future__ import annotations

from typing import Any

from .._kube.connection import HOSTED_CLUSTER_OPTION

POOLS_ARGUMENTS: dict[str, dict[str, Any]] = {"networks": {"type": "raw"}, "pools": {"type": "raw"}}
OPENSTACK_ARGUMENT: dict[str, dict[str, Any]] = {
    "openstack": {
        "type": "dict",
        "options": {"cloud": {"type": "raw", "required": True}, "admin_cloud": {"type": "raw"}},
    }
}
SITE_ARGUMENTS: dict[str, dict[str, Any]] = {
    **POOLS_ARGUMENTS,
    "sriov": {"type": "raw"},
    "projects": {"type": "raw"},
    "resource_override": {"type": "raw"},
    "workloads": {"type": "raw"},
    "acceptance": {"type": "raw"},
    "rules": {"type": "raw"},
    "rendered": {"type": "dict"},
    "site_timeout": {"type": "raw", "default": 0},
    "variables": {"type": "list", "elements": "str", "default": []},
}
PURPOSE_ARGUMENTS: dict[str, dict[str, Any]] = {
    "purpose": {"type": "str", "choices": ["deploy", "verify", "teardown"], "default": "deploy"},
    "role_variables": {"type": "dict"},
}
CHECK_ARGUMENTS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    **OPENSTACK_ARGUMENT,
    **SITE_ARGUMENTS,
    **PURPOSE_ARGUMENTS,
    "allow_disruption": {"type": "bool", "default": False},
    "preview": {"type": "bool", "default": False},
    "tags": {"type": "list", "elements": "str"},
    "skip_tags": {"type": "list", "elements": "str", "default": []},
    "only_pools": {"type": "list", "elements": "str"},
    "prune": {"type": "bool", "default": False},
}
REPORT_ARGUMENT: dict[str, dict[str, Any]] = {"report": {"type": "dict", "default": {}}}
