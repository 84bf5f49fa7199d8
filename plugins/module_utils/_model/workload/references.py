"""Finds the objects that a pod names. The API server admits a pod without them, which then never starts."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..pods import all_containers
from ..profile.fields import listed
from ..resources import ATTACHMENT, CONFIG_MAP, RUNTIME_CLASS, SECRET, SERVICE_ACCOUNT, Resource
from .templates import Template, account_of, dig

NETWORKS = "k8s.v1.cni.cncf.io/networks"
_CLAIM = Resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
_PRIORITY_CLASS = Resource("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", namespaced=False)


@dataclass(frozen=True)
class Reference:
    """A pod starts without one that is not `required`."""

    resource: Resource
    namespace: str | None
    name: str
    key: str | None = None
    required: bool = True

    @property
    def target(self) -> str:
        return f"{self.resource.kind} {f'{self.namespace}/' if self.namespace else ''}{self.name}"


def mounted_and_read(template: Template, namespace: str) -> Iterator[Reference]:
    """The volumes, variables and pull secrets, less those that are marked optional."""
    containers = all_containers(template.spec)
    mounted = {mount.get("name") for container in containers for mount in listed(container, "volumeMounts")}
    claims = [dig(claim, "metadata", "name") for claim in listed(template.owner.get("spec"), "volumeClaimTemplates")]

    def named(resource: Resource, source: Any, required: bool = True) -> Iterator[Reference]:
        name = dig(source, "name") or dig(source, "secretName") or dig(source, "claimName")
        if isinstance(name, str) and not source.get("optional"):
            for key in [item.get("key") for item in listed(source, "items")] or [source.get("key")]:
                yield Reference(resource, namespace, name, key and str(key), required)

    # A StatefulSet puts its own claim in place of a volume of the same name.
    for volume in (volume for volume in listed(template.spec, "volumes") if volume.get("name") not in claims):
        yield from named(_CLAIM, volume.get("persistentVolumeClaim"))
        for source in (volume, *listed(volume.get("projected"), "sources")):
            # The kubelet sets up only the volumes that a container mounts.
            yield from named(CONFIG_MAP, source.get("configMap"), volume.get("name") in mounted)
            yield from named(SECRET, source.get("secret"), volume.get("name") in mounted)
    for container in containers:
        for source in (*listed(container, "envFrom"), *(one.get("valueFrom", {}) for one in listed(container, "env"))):
            yield from named(CONFIG_MAP, dig(source, "configMapRef") or dig(source, "configMapKeyRef"))
            yield from named(SECRET, dig(source, "secretRef") or dig(source, "secretKeyRef"))
    for source in listed(template.spec, "imagePullSecrets"):
        yield from named(SECRET, source, required=False)


def looked_up_at_admission(template: Template, namespace: str) -> Iterator[Reference]:
    yield Reference(SERVICE_ACCOUNT, namespace, account_of(template.spec))
    for resource, field in ((_PRIORITY_CLASS, "priorityClassName"), (RUNTIME_CLASS, "runtimeClassName")):
        if template.spec.get(field):
            yield Reference(resource, None, str(template.spec[field]))


def attachments(template: Template, namespace: str) -> list[Reference]:
    """As Multus reads the annotation (pkg/k8sclient/k8sclient.go). Raises ValueError for what it cannot read."""
    text = template.annotations.get(NETWORKS, "")
    if any(sign in text for sign in '[{"'):
        entries = json.loads(text)
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise ValueError("it is not a list of objects")
        # Go matches JSON's keys in any letter case.
        folded = [{key.lower(): str(value or "") for key, value in entry.items()} for entry in entries]
        names = [(entry.get("namespace", ""), entry.get("name", "")) for entry in folded]
    else:
        names = [entry.partition("@")[0].rpartition("/")[::2] for entry in text.split(",") if text]
    if not all(name.strip() for _home, name in names):
        raise ValueError("an entry has no name")
    return [Reference(ATTACHMENT, home.strip() or namespace, name.strip()) for home, name in names]
