"""A pool's MachineSet, modelled on the cluster's own workers.

The provider makes the ports as the cluster's project. A port gets the machine's security groups unless it has
`portSecurity: false`, and a trunk if the machine has one (machine-api-provider-openstack, pkg/machine/convert.go).
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterable, Mapping

from ..._model.networks import NetworkSpec
from ..._model.objects import Object, is_ours, labels_of, name_of, new_object, set_or_drop
from ..._model.profile.fields import written
from ..cloud import is_unfiltered
from ..labels import put_labels, put_taints
from ..ownership import PoolAnnotation, TuningAnnotation, claim
from ..target import Target
from .cluster import MACHINE_NAMESPACE, MACHINE_SET, MAPI, ROLE_PREFIX

SET_LABEL = MAPI + "cluster-api-machineset"
DELETE_ANNOTATION = MAPI + "delete-machine"
# What a MachineAutoscaler sets, and the cluster autoscaler reads.
BOUND_ANNOTATIONS = {end: f"{MAPI}cluster-api-autoscaler-node-group-{end}-size" for end in ("min", "max")}


def provider_of(holder: Object) -> Object:
    """Of a Machine, or of a MachineSet's template."""
    return written(holder, "spec.providerSpec.value") or {}


def node_labels(holder: Object) -> dict[str, str]:
    return written(holder, "spec.metadata.labels") or {}


def worker_model(machine_sets: Iterable[Object], zone: str | None) -> Object | None:
    """The installer makes one set for each zone. A root volume's type and zone go with it, so that zone's is taken."""
    workers = [
        one
        for one in sorted(machine_sets, key=name_of)
        if labels_of(one["spec"]["template"]).get(MAPI + "cluster-api-machine-role") == "worker"
        if provider_of(one["spec"]["template"]).get("kind") == "OpenstackProviderSpec" and not is_ours(one)
    ]
    return min(
        workers,
        default=None,
        key=lambda one: (
            provider_of(one["spec"]["template"]).get("availabilityZone") != zone,
            bool(node_labels(one["spec"]["template"])),
        ),
    )


def new_machine_set(model: Object, cluster: str, pool: str) -> Object:
    """`cluster` is the infrastructure's name."""
    name, provider = f"{cluster}-{pool}", copy.deepcopy(provider_of(model["spec"]["template"]))
    for key in ("serverGroupID", "primarySubnet", "floatingIP"):
        provider.pop(key, None)
    # With the pool's own Secret a server boots into the pool's config. A copied server group would share its quota.
    provider.update(userDataSecret={"name": f"{pool}-user-data-managed"}, serverGroupName=name, configDrive=True)
    selector = {MAPI + "cluster-api-cluster": cluster, SET_LABEL: name}
    template = {
        "metadata": {"labels": {**selector, **{f"{MAPI}cluster-api-machine-{key}": pool for key in ("role", "type")}}},
        "spec": {"metadata": {"labels": {ROLE_PREFIX + pool: ""}}, "providerSpec": {"value": provider}},
    }
    spec = {"replicas": 0, "selector": {"matchLabels": selector}, "template": template}
    made = new_object(MACHINE_SET, name, MACHINE_NAMESPACE, spec=spec)
    made["metadata"]["labels"][MAPI + "cluster-api-cluster"] = cluster
    claim(made, TuningAnnotation(pool, created=True))
    return made


def edit_machine_set(item: Object, target: Target, ours: PoolAnnotation) -> None:
    """Everything but its size. `ours` has what we put into the pool before."""
    pool, template = target.pool, item["spec"]["template"]
    provider = provider_of(template)
    provider["flavor"] = target.flavor_spec.name
    if pool.image:
        holder, key = (provider["rootVolume"], "sourceUUID") if provider.get("rootVolume") else (provider, "image")
        holder[key] = pool.image
    if pool.availability_zone:
        provider["availabilityZone"] = pool.availability_zone
    set_or_drop(provider, "ports", _ports(provider, target, ours))
    edit_node_settings(template, pool.labels, pool.taints, ours)
    claim(item, TuningAnnotation.read(item) or TuningAnnotation(pool.name))
    for end, key in BOUND_ANNOTATIONS.items():
        set_or_drop(item["metadata"]["annotations"], key, pool.autoscaling and str(pool.autoscaling[end]))


def edit_node_settings(holder: Object, labels: Mapping[str, str], taints: list[Object], ours: PoolAnnotation) -> None:
    """In a Machine or a template, what the machine API copies to a node whenever either changes."""
    spec = holder["spec"]
    spec["metadata"] = {**(spec.get("metadata") or {}), "labels": put_labels(node_labels(holder), labels, ours.labels)}
    set_or_drop(spec, "taints", put_taints(spec.get("taints") or [], taints, ours.taints))


def is_attached(entry: Object, network: NetworkSpec) -> bool:
    """An entry of `ports` or of `networks`."""
    named = entry.get("networkID") or entry.get("uuid") or written(entry, "filter.name")
    return named in (_id_of(network), network.name) and (entry.get("vnicType") or "normal") == network.vnic_type


def turns_security_off(machine_set: Object, network: NetworkSpec) -> bool:
    entries = _entries(provider_of(machine_set["spec"]["template"]))
    return all(entry.get("portSecurity") is False for entry in entries if is_attached(entry, network))


def differing(machine: Object, template: Object) -> list[str]:
    """Why a Machine has to be replaced. Upstream shows no such drift, and replaces nothing."""

    def facts(provider: Object) -> Object:
        entries = [
            [entry.get(key) for key in ("networkID", "uuid", "filter", "vnicType")] for entry in _entries(provider)
        ]
        return {
            "flavor": provider.get("flavor"),
            "image": written(provider, "rootVolume.sourceUUID") or provider.get("image"),
            "availability_zone": provider.get("availabilityZone") or None,
            "networks": entries,
            "port_security": [entry.get("portSecurity") for entry in _entries(provider)],
        }

    old, new = facts(provider_of(machine)), facts(provider_of(template))
    causes = [key for key in new if old[key] != new[key]]
    return [cause for cause in causes if cause != "port_security" or "networks" not in causes]


def networks_named(machine_set: Object) -> set[str]:
    entries = _entries(provider_of(machine_set["spec"]["template"]))
    return {name for one in entries if (name := one.get("networkID") or one.get("uuid") or written(one, "filter.name"))}


def port_count(holder: Object) -> int:
    return len(_entries(provider_of(holder)))


def _entries(provider: Object) -> list[Object]:
    return [*(provider.get("networks") or []), *(provider.get("ports") or [])]


def _id_of(network: NetworkSpec) -> str:
    """Only a preview can lack it."""
    return network.id or f"(the ID of {network.name})"


def _ports(provider: Object, target: Target, ours: PoolAnnotation) -> list[Object]:
    """Present ports keep their order and their other settings, since a difference replaces the machines."""
    unplaced, ports = list(target.pool.networks), []
    managed = {*ours.networks, *map(_id_of, unplaced)}

    def place(entry: Object) -> NetworkSpec | None:
        network = next((one for one in unplaced if is_attached(entry, one)), None)
        if network:
            unplaced.remove(network)
        return network

    def secured(port: Object, network: NetworkSpec) -> Object:
        wanted = is_unfiltered(network, target.port_rules.get(network.name))
        if wanted is False and network.port_security and port.get("portSecurity") is False:
            return {key: value for key, value in port.items() if key != "portSecurity"}
        return {**port, "portSecurity": False} if wanted else port

    for entry in provider.get("networks") or []:
        place(entry)
    for port in provider.get("ports") or []:
        if network := place(port):
            ports.append(secured(port, network))
        elif port.get("networkID") not in managed:
            ports.append(port)
    # The provider reuses a port of the same name, so no two may have one suffix.
    suffixes = (f"cnf-{number}" for number in itertools.count())
    free = (suffix for suffix in suffixes if suffix not in (port.get("nameSuffix") for port in ports))
    for network in unplaced:
        port = {"networkID": _id_of(network), "nameSuffix": next(free), "vnicType": network.vnic_type, "trunk": False}
        ports.append(secured(port, network))
    return ports
