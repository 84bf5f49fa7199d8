"""Decides which cluster a module talks to, from its options and the K8S_AUTH_* variables."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import AUTH_ARG_SPEC

from .._core.libraries import library
from .._core.problems import Failure, ValidationError, invalid, suggest
from .._core.secrets import SecretiveModule
from .._model.names import PLATFORM_OPTION
from .._model.objects import Object
from .._model.resources import HOSTED_CLUSTER, SECRET
from .client import DEFAULT_RETRY_TIMEOUT, ApiError, Client
from .transport import HttpTransport

CONNECTION_OPTIONS: dict[str, dict[str, Any]] = {
    **AUTH_ARG_SPEC,
    # kubernetes.core 6.2 marks it no_log, which blanks words such as "admin" in results. We hide only its secrets.
    "kubeconfig": {"type": "raw"},
    "retry_timeout": {"type": "int", "default": DEFAULT_RETRY_TIMEOUT},
}
CLUSTER_OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"type": "str", "required": True},
    "namespace": {"type": "str", "default": "clusters"},
    "platform": PLATFORM_OPTION,
    "kubeconfig": {"type": "raw"},
    "context": {"type": "str"},
}
HOSTED_CLUSTER_OPTION: dict[str, dict[str, Any]] = {"hosted_cluster": {"type": "dict", "options": CLUSTER_OPTIONS}}

# Where a task names a kubeconfig, the environment may say how to get there, but not where to go or as whom.
_ROUTING = ("proxy", "no_proxy", "proxy_headers")


def kube_module(argument_spec: Mapping[str, Any], **settings: Any) -> AnsibleModule:
    """A module that supports check mode and takes the connection options."""
    return SecretiveModule(argument_spec={**CONNECTION_OPTIONS, **argument_spec}, supports_check_mode=True, **settings)


def connect(params: Mapping[str, Any]) -> Client:
    """The cluster that the options address; with `hosted_cluster`, that cluster's guest."""
    management = connect_management(params)
    cluster = params.get("hosted_cluster")
    if not cluster or cluster.get("platform") == "standalone":
        return management
    return connect_guest(management, read_hosted_cluster(management, cluster), params)


def required_cluster(params: Mapping[str, Any]) -> Mapping[str, Any]:
    if not params.get("hosted_cluster"):
        remediation = "Name the HostedCluster, as in cnf_cluster: {name: demo, namespace: clusters}"
        raise ValidationError([invalid("hosted_cluster", None, "is required", remediation)])
    return params["hosted_cluster"]


def connect_management(params: Mapping[str, Any]) -> Client:
    return Client(HttpTransport(_options(params)), params.get("retry_timeout", DEFAULT_RETRY_TIMEOUT))


def read_hosted_cluster(management: Client, cluster: Mapping[str, Any], where: str = "hosted_cluster") -> Object:
    found = management.get(HOSTED_CLUSTER, cluster["name"], cluster["namespace"])
    if found:
        return found
    try:
        others = [other["metadata"]["name"] for other in management.find(HOSTED_CLUSTER, cluster["namespace"])]
    except ApiError:
        others = []
    reason = f"{management.transport.host} has no such HostedCluster in the namespace '{cluster['namespace']}'"
    remediation = (
        "Check the namespace, and that the kubeconfig is the management cluster's. Or set platform: standalone"
    )
    raise ValidationError(
        [invalid(f"{where}.name", cluster["name"], reason, suggest(cluster["name"], others) if others else remediation)]
    )


def connect_guest(management: Client, hosted_cluster: Object, params: Mapping[str, Any]) -> Client:
    """Uses the HostedCluster's own kubeconfig, which stays in this process."""
    name, namespace = hosted_cluster["metadata"]["name"], hosted_cluster["metadata"]["namespace"]
    secret_name = hosted_cluster.get("status", {}).get("kubeconfig", {}).get("name")
    secret = management.get(SECRET, secret_name, namespace) if secret_name else None
    if not secret or "kubeconfig" not in secret.get("data", {}):
        raise Failure(f"The HostedCluster {namespace}/{name} has no kubeconfig yet. Wait until it is Available.")
    yaml = library("yaml")
    try:
        kubeconfig = dict(yaml.safe_load(base64.b64decode(secret["data"]["kubeconfig"])))
    except (yaml.YAMLError, ValueError, TypeError):
        raise Failure(f"The Secret {namespace}/{secret_name} does not hold a kubeconfig.") from None
    routing = {key: value for key, value in _options(params).items() if key in _ROUTING}
    routing["proxy"] = management.transport.named_proxy
    return Client(HttpTransport({**routing, "kubeconfig": kubeconfig}), management.retry_timeout)


def _options(params: Mapping[str, Any]) -> dict[str, Any]:
    cluster = params.get("hosted_cluster") or {}
    given = {name: cluster.get(name) or params.get(name) for name in CONNECTION_OPTIONS}
    inherited = _ROUTING if given["kubeconfig"] else CONNECTION_OPTIONS
    options = {name: _from_environment(name) if name in inherited else None for name in CONNECTION_OPTIONS}
    if given["context"]:
        options.update(host=None, api_key=None, username=None, password=None)
    return {name: options[name] if value is None else value for name, value in given.items()}


def _from_environment(name: str) -> Any:
    rule = CONNECTION_OPTIONS[name]
    if "options" in rule:
        return {key: os.environ.get(f"K8S_AUTH_{name}_{key}".upper()) for key in rule["options"]}
    values = (os.environ.get(f"K8S_AUTH_{spelling.upper()}") for spelling in (name, *rule.get("aliases", ())))
    value = next(filter(None, values), None)
    if value and rule.get("type") == "bool":
        return value.lower() not in ("0", "false", "no")
    if value and rule.get("type") == "list":
        return [item for item in value.split(",") if item]
    return value
