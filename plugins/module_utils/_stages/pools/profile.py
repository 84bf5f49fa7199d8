"""The work of the perfprofile module."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..._core.options import check_options
from ..._core.problems import Failure, ValidationError, invalid
from ..._core.task import Params, Task
from ..._kube.client import Client
from ..._kube.connection import CLUSTER_OPTIONS, connect_management
from ..._model.flavor_rules import check_flavor
from ..._model.names import check_name
from ..._model.objects import name_of
from ..._model.profile.build import Tuning, build_tuning, runtime_class
from ..._model.profile.capacity import left_for_pods
from ..._model.profile.cpu_map import cpu_map
from ..._model.profile.importing import Imported, import_profile
from ..._model.profile.kernel_args import expected_args, parse_release
from ..._model.resources import NODE_POOL, PERFORMANCE_PROFILE
from ..._platform.hosted.config_map import new_config_map, plan_config_map, plan_config_map_removal
from ..._platform.profiles import Stored
from ..._platform.standalone.profile import plan_resource, plan_resource_removal

_FLAVOR_OPTIONS: dict[str, dict[str, Any]] = {
    "vcpus": {"type": "int", "required": True},
    "ram": {"type": "int", "required": True},
    "extra_specs": {"type": "dict", "default": {}},
}
# The other keys of a flavor as Nova and openstack.cloud return it.
_NOVA_KEYS = (
    *("description", "disk", "ephemeral", "id", "is_disabled", "is_public", "links", "location", "name"),
    *("original_name", "rxtx_factor", "swap"),
)
_USUAL_NAMESPACE = CLUSTER_OPTIONS["namespace"]["default"]


def manage_profile(task: Task, params: Params) -> dict[str, Any]:
    if params["standalone"]:
        for option in ("namespace", "config_map_name", "kubelet_only"):
            if params[option]:
                task.problems.error(option, params[option], "is for a HyperShift ConfigMap, not for standalone: true")
    if params["state"] == "absent":
        return _remove(task, params)
    # Input is judged before the cluster is asked what it is.
    standalone = _is_standalone(task, params, None)
    tuning = _build(task, params, standalone is not False)
    if params["state"] == "rendered":
        place = None if standalone else _place(task, params, tuning.imported, name_of(tuning.manifest))
        return _result(
            task, params, tuning, Stored(tuning.manifest, new_config_map(tuning, *place) if place else None, [])
        )
    client = connect_management(params)
    if _is_standalone(task, params, client):
        stored = plan_resource(task, client, params["adopt"], tuning.manifest)
    else:
        tuning = _build(task, params, standalone=False) if standalone is None else tuning
        stored = plan_config_map(
            task, client, params["adopt"], tuning, *_place(task, params, tuning.imported, name_of(tuning.manifest))
        )
    if task.may_write():
        task.plan.apply()
    return _result(task, params, tuning, stored)


def _remove(task: Task, params: Params) -> dict[str, Any]:
    imported = import_profile(params, "", task.problems)
    name = params["name"] or (imported and imported.name) or params["config_map_name"]
    if not name:
        raise ValidationError([invalid("name", None, "is required")])
    place = _place(task, params, imported, str(name))
    client = connect_management(params)
    if _is_standalone(task, params, client):
        plan_resource_removal(task, client, params["adopt"], str(name))
    else:
        plan_config_map_removal(task, client, params["adopt"], *place)
    if task.may_write():
        task.plan.apply()
    return {}


def _build(task: Task, params: Params, standalone: bool) -> Tuning:
    flavor = params["flavor"]
    if flavor is not None:
        own = {key: value for key, value in flavor.items() if key not in _NOVA_KEYS}
        # A flavor with no sizes has the rest of the input checked without hardware.
        flavor = check_options(_FLAVOR_OPTIONS, own, "flavor", task.problems) or {"vcpus": None}
        if flavor["vcpus"] is not None:
            check_flavor(flavor, "flavor", task.problems)
    name = params["config_map_name"]
    tuning = build_tuning(params, "", task.problems, name=name, flavor=flavor, standalone=standalone)
    task.problems.raise_errors()
    if tuning is None:
        raise ValidationError([invalid("flavor", None, "needs vcpus and ram, so that the CPUs can be planned")])
    return tuning


def _is_standalone(task: Task, params: Params, client: Client | None) -> bool | None:
    """None if only the cluster can tell, and there is no client to ask it with."""
    for_pools = params["namespace"] or params["config_map_name"] or params["kubelet_only"]
    if params["standalone"] is not None or for_pools or params["state"] == "rendered":
        return bool(params["standalone"])
    if client is None:
        return None
    for resource in (NODE_POOL, PERFORMANCE_PROFILE):
        if client.discover(resource.api_version, resource.kind):
            return resource is PERFORMANCE_PROFILE
    raise Failure(
        f"{client.transport.host} has neither NodePools nor PerformanceProfiles. "
        "Address a HyperShift management cluster or a standalone OpenShift cluster."
    )


def _place(task: Task, params: Params, imported: Imported | None, profile_name: str) -> tuple[str, str]:
    """The ConfigMap's name and namespace."""
    name = params["config_map_name"] or params["name"] or (imported and imported.config_map("name")) or profile_name
    namespace = params["namespace"] or (imported and imported.config_map("namespace")) or _USUAL_NAMESPACE
    check_name(name, "config_map_name" if params["config_map_name"] else "name", task.problems, dots=True, longest=253)
    check_name(namespace, "namespace", task.problems)
    task.problems.raise_errors()
    return name, namespace


def _result(task: Task, params: Params, tuning: Tuning, stored: Stored) -> dict[str, Any]:
    topology, profile = tuning.topology, stored.manifest if tuning.profile else None
    release, vendor = parse_release(params["release"]), params["cpu_vendor"]
    plan = {"profile": profile, "kubelet": tuning.kubelet, "topology": topology.as_dict() if topology else None}
    return {
        **plan,
        "config_map": stored.config_map,
        "kernel_args": expected_args(profile, topology, release, vendor) if profile else [],
        "runtime_class": runtime_class(profile) if profile else None,
        "cpu_map": cpu_map(plan),
        "left_for_pods": left_for_pods(plan),
        "differences": [asdict(difference) for difference in stored.differences],
        "unchecked": [] if topology and topology.memory_mib else ["memory"] if topology else ["cpus", "numa", "memory"],
    }
