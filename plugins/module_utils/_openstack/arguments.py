"""The options that the OpenStack modules share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._core.secrets import SecretiveModule
from .session import DEFAULT_RETRY_TIMEOUT

_OPTIONS: dict[str, dict[str, Any]] = {
    "cloud": {"type": "raw", "required": True},
    "admin_cloud": {"type": "raw"},
    "cluster": {
        "type": "dict",
        "required": True,
        "options": {"name": {"type": "str", "required": True}, "namespace": {"type": "str", "default": "clusters"}},
    },
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "purge": {"type": "bool", "default": False},
    "keep": {"type": "list", "elements": "str", "default": []},
    "retry_timeout": {"type": "int", "default": DEFAULT_RETRY_TIMEOUT},
}


def cloud_module(argument_spec: Mapping[str, Any]) -> AnsibleModule:
    return SecretiveModule(argument_spec={**_OPTIONS, **argument_spec}, supports_check_mode=True)
