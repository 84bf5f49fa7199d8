"""Hides the secrets inside a kubeconfig or a cloud that is given in place.

Marking such an option `no_log` would blank each value in it, "admin" too, wherever it recurs in a result.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.validation import check_type_dict

try:
    from ansible.module_utils.secrets import register_secrets
except ImportError:  # ansible-core has it from 2.22, and from then on ignores `no_log_values`
    register_secrets = None

_HOLDERS = ("kubeconfig", "cloud", "admin_cloud")
_NEVER_ECHOED = ("auth", "workloads", "rendered", "pods", "role_variables", "checked", "results", "_parsed_yaml")
_IN_SITE = {"hosted_cluster": "cnf_cluster", "openstack": "cnf_openstack"}
_SECRET_KEY = re.compile(r"token$|password$|passcode$|secret$|-data$|^value$")


def secrets_in(value: Any, inside: bool = False) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from secrets_in(item, inside)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if isinstance(item, (list, Mapping)):
                yield from secrets_in(item, inside or key in _HOLDERS)
            elif item and ((inside and _SECRET_KEY.search(str(key))) or (key == "kubeconfig" and "\n" in str(item))):
                yield str(item)


class SecretiveModule(AnsibleModule):
    def _load_params(self) -> None:
        # Before validation, since a message about a bad option is sent with all the options.
        super()._load_params()
        self.no_log_values.update(secrets_in(self.params), secrets_in(self.params.get("auth"), inside=True))
        if register_secrets:
            register_secrets(self.no_log_values)
        self._check_mappings()

    def _check_mappings(self) -> None:
        """For `hosted_cluster: demo` Ansible's message names no option, and a number there crashes its validator."""
        for name, rule in self.argument_spec.items():
            if rule.get("type") == "dict" and "options" in rule and self.params.get(name) is not None:
                try:
                    check_type_dict(self.params[name])
                except TypeError:
                    title = f"{name} (the site's {_IN_SITE[name]})" if name in _IN_SITE else name
                    self.fail_json(f"{title}: must be a mapping. Its keys are {', '.join(rule['options'])}.")

    def _log_invocation(self) -> None:
        given: dict[str, Any] = self.params
        self.params: dict[str, Any] = self._echo()
        super()._log_invocation()
        self.params = given

    def _return_formatted(self, kwargs: dict[str, Any]) -> None:
        self.params = self._echo()
        super()._return_formatted(kwargs)

    def _echo(self) -> dict[str, Any]:
        """The options for the log and for `invocation`. Ansible may leave a short secret unmasked, so none is there.

        Manifests may hold secrets too, which are too often plain words to be blanked wherever they recur.
        """
        return {
            name: "(hidden)" if value and (name in _NEVER_ECHOED or any(secrets_in({name: value}))) else value
            for name, value in self.params.items()
        }
