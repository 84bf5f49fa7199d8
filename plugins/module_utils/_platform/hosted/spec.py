"""Edits a NodePool towards a target. What means the same stays as it is spelt, and so does what is not ours."""

from __future__ import annotations

import math

from ..._core.durations import duration_seconds
from ..._model.objects import Object, new_object, set_or_drop
from ..._model.profile.fields import written
from ..._model.resources import NODE_POOL
from ..labels import put_labels, put_taints, taint_id
from ..ownership import PoolAnnotation, claim
from ..target import Target
from .ports import edited_ports, port_network, ports_of
from .state import REFERENCE_LISTS


def empty_pool(target: Target, cluster: str, namespace: str, release_image: str | None) -> Object:
    spec = {
        "clusterName": cluster,
        "replicas": 0,
        "release": {"image": release_image},
        "management": {"upgradeType": target.pool.upgrade_type or "Replace"},
        "platform": {"type": "OpenStack", "openstack": {}},
    }
    pool = new_object(NODE_POOL, target.name, namespace, spec=spec)
    claim(pool, PoolAnnotation(created=True))
    return pool


def edit_pool(item: Object, target: Target) -> None:
    """Everything but the size and the references to ConfigMaps. An option that the site leaves out is left alone."""
    pool, spec = target.pool, item["spec"]
    annotation = PoolAnnotation.read(item) or PoolAnnotation()
    machine = spec["platform"].setdefault("openstack", {})
    for holder, key, value in (
        (machine, "flavor", target.flavor_spec.name),
        (machine, "imageName", pool.image),
        (machine, "availabilityZone", pool.availability_zone),
        (spec["release"], "image", pool.release_image),
        (spec["management"], "autoRepair", pool.auto_repair),
    ):
        if value is not None:
            holder[key] = value
    _edit_rollout(spec["management"], pool.rollout)
    drain = pool.node_drain_timeout
    if drain and duration_seconds(drain) != duration_seconds(spec.get("nodeDrainTimeout")):
        spec["nodeDrainTimeout"] = drain
    set_or_drop(machine, "additionalPorts", edited_ports(ports_of(item), target, annotation))
    # What leaves the spec stays in the annotation until it has left the present nodes too.
    labels, taints = spec.get("nodeLabels") or {}, spec.get("taints") or []
    new_labels = [key for key, value in pool.labels.items() if labels.get(key) != value]
    new_taints = [taint_id(taint) for taint in pool.taints if taint not in taints]
    annotation.labels, annotation.taints = (
        sorted({*annotation.labels, *new_labels}),
        sorted({*annotation.taints, *new_taints}),
    )
    set_or_drop(spec, "nodeLabels", put_labels(labels, pool.labels, annotation.labels))
    set_or_drop(spec, "taints", put_taints(taints, pool.taints, annotation.taints))
    claim(item, annotation)


def _edit_rollout(management: Object, rollout: Object | None) -> None:
    """HyperShift only copies these to the MachineDeployment, so an edit starts no rollout.

    Both numbers are sent: the default of maxUnavailable is 0, and Cluster API refuses that beside a surge of 0.
    """
    if rollout is None:
        return
    surge, unavailable = rollout["max_surge"], rollout["max_unavailable"]
    if management["upgradeType"] == "Replace":
        limits = {"maxSurge": surge, "maxUnavailable": int(not surge) if unavailable is None else unavailable}
        management["replace"] = {"strategy": "RollingUpdate", "rollingUpdate": limits}
    elif unavailable is not None:
        management["inPlace"] = {"maxUnavailable": max(unavailable, 1)}  # a node cannot be updated without a drain


def surge_of(target: Target, replicas: int) -> int:
    """The servers that a rollout of so many nodes adds for a while. A percentage rounds up."""
    if target.in_place:
        return 0
    if target.pool.rollout:
        return min(target.pool.rollout["max_surge"], replicas)
    replace = written(target.live, "spec.management.replace") or {}
    surge = 0 if replace.get("strategy") == "OnDelete" else written(replace, "rollingUpdate.maxSurge")
    if isinstance(surge, str):
        surge = math.ceil(replicas * int(surge.removesuffix("%")) / 100)
    return min(1 if surge is None else surge, replicas)


def edit_references(item: Object, add: list[tuple[str, str]], remove: list[str]) -> None:
    """Each of `add` is a data key and a ConfigMap's name."""
    for key, references in REFERENCE_LISTS.items():
        kept = [entry for entry in item["spec"].get(references) or [] if entry["name"] not in remove]
        kept += [{"name": name} for where, name in dict.fromkeys(add) if where == key and {"name": name} not in kept]
        set_or_drop(item["spec"], references, kept)


def size_of(item: Object) -> Object:
    spec = item["spec"]
    return {"autoScaling": spec["autoScaling"]} if spec.get("autoScaling") else {"replicas": spec.get("replicas") or 0}


def wanted_size(target: Target) -> Object:
    autoscaling = target.pool.autoscaling
    return {"autoScaling": dict(autoscaling)} if autoscaling else {"replicas": target.pool.replicas}


def bounds(size: Object) -> tuple[int, int]:
    scaling = size.get("autoScaling")
    return (scaling["min"], scaling["max"]) if scaling else (size["replicas"], size["replicas"])


def set_size(item: Object, size: Object) -> None:
    if size_of(item) != size:
        item["spec"] = {key: value for key, value in item["spec"].items() if key not in ("replicas", "autoScaling")}
        item["spec"].update(size)


def machine_ports(item: Object) -> list[str]:
    """The additional ports, each as `network (vnic type)`."""
    return [f"{port_network(port)} ({port.get('vnicType') or 'normal'})" for port in ports_of(item)]
