"""The options that the OpenStack modules share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.openstack.cloud.plugins.module_utils.openstack import openstack_full_argument_spec

from .._core.secrets import SecretiveModule
from .._model.names import PLATFORM_OPTION
from .session import DEFAULT_RETRY_TIMEOUT, LOGIN_OPTIONS

_UPSTREAM = openstack_full_argument_spec()
_OPTIONS: dict[str, dict[str, Any]] = {
    **{name: _UPSTREAM[name] for name in ("cloud", *LOGIN_OPTIONS)},
    # Upstream's no_log would blank names such as "admin" in results. SecretiveModule hides the secrets alone.
    "auth": {**_UPSTREAM["auth"], "no_log": False},
    # Upstream's default, public, would override the interface in clouds.yaml.
    "interface": {**_UPSTREAM["interface"], "default": None},
    "admin_cloud": {"type": "raw"},
    "cluster": {
        "type": "dict",
        "required": True,
        "options": {
            "name": {"type": "str", "required": True},
            "namespace": {"type": "str", "default": "clusters"},
            "platform": PLATFORM_OPTION,
        },
    },
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "purge": {"type": "bool", "default": False},
    "keep": {"type": "list", "elements": "str", "default": []},
    "retry_timeout": {"type": "int", "default": DEFAULT_RETRY_TIMEOUT},
}


def cloud_module(argument_spec: Mapping[str, Any]) -> AnsibleModule:
    return SecretiveModule(
        argument_spec={**_OPTIONS, **argument_spec}, required_one_of=[("cloud", "auth")], supports_check_mode=True
    )
