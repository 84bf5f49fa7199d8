"""The pull secret for OpenShift's internal registry.

openshift-controller-manager appends it to an account's imagePullSecrets some time after the account exists, and again
whenever it is taken out (pkg/internalregistry/controllers/service_account_controller.go). A pod copies that list once,
when it is created, and only if it has none of its own.
"""

from __future__ import annotations

from ..._kube.client import Client
from ..._model.objects import Object, annotations_of
from ..._model.pods import all_containers
from ..._model.resources import SERVICE_ACCOUNT
from ..._model.workload.templates import account_of, dig

_SECRET_NAME = "openshift.io/internal-registry-pull-secret-ref"


def needs_pull_secret(spec: Object) -> bool:
    """The registry's Service and its default Route both have its namespace in their host names."""
    hosts = (str(container.get("image")).partition("/")[0] for container in all_containers(spec))
    return not spec.get("imagePullSecrets") and any("openshift-image-registry." in host for host in hosts)


def pull_secret(guest: Client, namespace: str, account: str) -> Object | None:
    return _entry(guest.get(SERVICE_ACCOUNT, account, namespace))


def missed_pull_secret(guest: Client, spec: Object, pod: Object) -> bool:
    """Whether a pod that has not started was created before its account had the secret."""
    if dig(pod, "status", "phase") != "Pending" or not needs_pull_secret(spec):
        return False
    secret = pull_secret(guest, pod["metadata"]["namespace"], account_of(spec))
    return bool(secret and secret not in pod["spec"].get("imagePullSecrets", []))


def keeping_pull_secret(account: Object, live: Object) -> Object:
    """An apply replaces the whole list, so without the secret the account would differ on every run."""
    secret, own = _entry(live), account.get("imagePullSecrets")
    if secret and isinstance(own, list) and secret not in own:
        return {**account, "imagePullSecrets": [*own, secret]}
    return account


def _entry(account: Object | None) -> Object | None:
    secret = {"name": annotations_of(account).get(_SECRET_NAME)} if account else None
    return secret if account and secret in account.get("imagePullSecrets", []) else None
