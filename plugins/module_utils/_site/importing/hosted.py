"""A hosted cluster's NodePools as pools of a site."""

from __future__ import annotations

from ..._core.documents import load_documents
from ..._core.problems import ValidationError
from ..._model.objects import Object, condition, is_terminating, name_of
from ..._model.profile.fields import written
from ..._platform.hosted.cluster import Hosted
from ..._platform.hosted.ports import DISABLED, POLICY, ports_of
from ..._platform.hosted.state import REFERENCE_LISTS, PoolsState
from ..._platform.ownership import PoolAnnotation
from .found import FoundPool, LeftOut, Port, taints_of, unless_default

_KNOWN = (
    *("arch", "autoScaling", "clusterName", "management", "nodeDrainTimeout", "nodeLabels", "pausedUntil"),
    *("platform", "release", "replicas", "taints", *REFERENCE_LISTS.values()),
)


def hosted_pools(platform: Hosted, left: LeftOut) -> list[FoundPool]:
    state, found = PoolsState.read(platform.cluster), []
    for name, pool in sorted(state.pools.items()):
        if pool["spec"]["clusterName"] != state.cluster.name:
            continue
        if reason := _why_not(state, pool):
            left.add(f"NodePool {name}", reason)
        else:
            found.append(_pool(state, pool, platform.node_selector(name), left))
    return found


def _why_not(state: PoolsState, pool: Object) -> str | None:
    spec = pool["spec"]
    if is_terminating(pool):
        return "it is being deleted"
    if not written(spec, "platform.openstack.flavor"):
        return "it is not on OpenStack"
    if PoolAnnotation.read(pool):
        return None
    for kind in ("ValidTuningConfig", "ValidMachineConfig"):
        if condition(pool, kind).get("status") == "False":
            return f"HyperShift rejects its config, so a deploy would fail: see its condition {kind}"
    if name_of(pool) == state.cluster.name and not (ports_of(pool) or any(map(spec.get, REFERENCE_LISTS.values()))):
        return "it is the pool that came with the cluster, and has no tuning and no additional port"
    return None


def _pool(state: PoolsState, pool: Object, selector: dict[str, str], left: LeftOut) -> FoundPool:
    name, spec, ours = name_of(pool), pool["spec"], PoolAnnotation.read(pool)
    machine, management, subject = spec["platform"]["openstack"], spec["management"], f"NodePool {name}"
    entry = {
        "name": name,
        "replicas": None if spec.get("autoScaling") else spec.get("replicas") or 0,
        "autoscaling": spec.get("autoScaling") and {end: spec["autoScaling"].get(end) for end in ("min", "max")},
        "flavor": machine["flavor"],
        "rollout": _rollout(management, subject, left),
        "labels": spec.get("nodeLabels"),
        "taints": taints_of(spec.get("taints")),
        "image": machine.get("imageName"),
        "release_image": spec["release"]["image"],
        "availability_zone": machine.get("availabilityZone"),
        "upgrade_type": management["upgradeType"],
        "auto_repair": management.get("autoRepair") or None,
        "node_drain_timeout": spec.get("nodeDrainTimeout"),
        "adopt": not (ours and ours.created) or None,
    }
    usual = {"release_image": state.cluster.hosted["spec"]["release"]["image"], "upgrade_type": "Replace"}
    found = FoundPool(
        unless_default(entry, node_drain_timeout="0s", **usual), ours, state.nodes.get(name, []), selector
    )
    left.fields(subject, spec, _KNOWN, "spec.")
    left.fields(subject, machine, ("flavor", "imageName", "availabilityZone", "additionalPorts"), "platform.openstack.")
    for index, port in enumerate(ports_of(pool)):
        network = written(port, "network.id") or written(port, "network.filter.name")
        found.ports.append(Port(network, port.get("vnicType") or "normal", port.get(POLICY) == DISABLED))
        left.fields(subject, port, ("network", "vnicType", POLICY), f"additionalPorts[{index}].")
    stored = state.tunings(pool)
    tuning = stored.get("tuning") or stored.get("config")
    found.tuning, found.held = tuning.manifest if tuning else None, state.held(name)
    _list_other_documents(state, pool, [found.tuning, *(held.item for held in found.held)], left)
    return found


def _rollout(management: Object, subject: str, left: LeftOut) -> Object:
    if management["upgradeType"] == "InPlace":
        limits, usual = {"max_unavailable": written(management, "inPlace.maxUnavailable")}, {"max_unavailable": 1}
    else:
        stored = written(management, "replace.rollingUpdate") or {}
        limits = {"max_surge": stored.get("maxSurge", 1), "max_unavailable": stored.get("maxUnavailable", 0)}
        usual = {"max_surge": 1, "max_unavailable": int(not limits["max_surge"])}
    if written(management, "replace.strategy") == "OnDelete" or any(isinstance(one, str) for one in limits.values()):
        left.add(subject, "a site's rollout has no percentages, and no strategy OnDelete")
        return {}
    return unless_default(limits, **usual)


def _list_other_documents(state: PoolsState, pool: Object, read: list[Object | None], left: LeftOut) -> None:
    for key, references in REFERENCE_LISTS.items():
        for name in (reference["name"] for reference in pool["spec"].get(references) or []):
            subject = f"The ConfigMap {name} of the pool {name_of(pool)}"
            try:
                documents = load_documents(written(state.config_maps.get(name), f"data.{key}") or "", name)
            except ValidationError:
                documents = []
            if not documents:
                left.add(subject, f"it is missing, or has no valid YAML under the key {key}")
            for document in (one for one in documents if one not in read):
                kind, title = written(document, "kind"), written(document, "metadata.name")
                left.add(subject, f"a site has no key for its {kind or 'document'} {title or 'without a name'}")
