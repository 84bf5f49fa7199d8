"""What openshift/installer leaves in a new cluster: pkg/asset/machines/openstack has the worker MachineSet."""

from .. import kubelet_config, names
from ..cluster import minor_of
from ..controllers.machine_config.generators import kubelet_files
from ..controllers.machine_config.server import user_data
from ..controllers.tuning.choice import DEFAULT_TUNED
from ..formats import b64
from ..kinds import (
    CLUSTER_VERSION,
    INFRASTRUCTURE,
    MACHINE_CONFIG,
    MACHINE_CONFIG_POOL,
    MACHINE_SET,
    NAMESPACE,
    SECRET,
    TUNED,
)
from ..names import MAPI, MAPI_NAMESPACE, MCO, NODE_ROLE
from ..objects import merged
from .cluster import Host

INFRA_ID = "demo-x7k2p"
WORKER_SET = f"{INFRA_ID}-worker-0"
WORKER_GROUP = f"{INFRA_ID}-worker"  # the name of the security group, and of the server group
WORKER_FLAVOR = {"name": "m1.xlarge", "vcpus": 8, "ram": 16384, "disk": 40}
API_VIP, INGRESS_VIP = "192.0.2.5", "192.0.2.7"
_SINCE = "2026-01-01T00:00:00Z"


def masters(topology="ha", **hardware):
    """Those of a compact or single-node cluster are workers too."""
    roles = ("master", "control-plane", *(() if topology == "ha" else ("worker",)))
    return [Host(f"master-{index}", roles, **hardware) for index in range(1 if topology == "single" else 3)]


def provider_spec(**changes):
    usual = {
        "apiVersion": MAPI + "v1alpha1",
        "kind": "OpenstackProviderSpec",
        "cloudName": "openstack",
        "cloudsSecret": {"name": "openstack-cloud-credentials", "namespace": MAPI_NAMESPACE},
        "flavor": WORKER_FLAVOR["name"],
        "image": "rhcos",
        "networks": [{"filter": {}, "subnets": [{"filter": {"name": "demo-machines"}}]}],
        "securityGroups": [{"filter": {}, "name": WORKER_GROUP}],
        "serverGroupName": WORKER_GROUP,
        "serverMetadata": {"Name": WORKER_GROUP, "openshiftClusterID": INFRA_ID},
        "tags": [f"openshiftClusterID={INFRA_ID}"],
        "trunk": True,
        "userDataSecret": {"name": "worker-user-data"},
    }
    return merged(usual, changes)


def machine_set(name, replicas, role="worker", taints=None, **provider):
    """`provider` is merged into the workers' providerSpec. Another role gets its label and its pool's user data."""
    cluster = {MAPI + "cluster-api-cluster": INFRA_ID}
    selected = {**cluster, MAPI + "cluster-api-machineset": name}
    labels = {**selected, MAPI + "cluster-api-machine-role": role, MAPI + "cluster-api-machine-type": role}
    machine = {"taints": taints} if taints else {}
    if role != "worker":
        machine["metadata"] = {"labels": {NODE_ROLE + role: ""}}
        provider.setdefault("userDataSecret", {"name": f"{role}-user-data-managed"})
    template = {
        "metadata": {"labels": labels},
        "spec": {**machine, "providerSpec": {"value": provider_spec(**provider)}},
    }
    spec = {"replicas": replicas, "selector": {"matchLabels": selected}, "template": template}
    return MACHINE_SET.new(name, MAPI_NAMESPACE, cluster, spec=spec)


def machine_config_pool(name, **spec):
    if name in ("master", "worker"):
        labels = {MCO + "mco-built-in": "", f"pools.operator.{MCO}{name}": ""}
        configs = {"matchLabels": {MCO + "role": name}}
    else:
        labels = {MCO + "role": name}
        configs = {"matchExpressions": [{"key": MCO + "role", "operator": "In", "values": ["worker", name]}]}
    usual = {"machineConfigSelector": configs, "nodeSelector": {"matchLabels": {NODE_ROLE + name: ""}}}
    return MACHINE_CONFIG_POOL.new(name, labels=labels, spec=merged(usual, spec))


def _base_configs(role, release):
    motd = {"path": "/etc/motd", "mode": 420, "contents": {"source": f"data:,{role}"}}
    kubelet = kubelet_files(kubelet_config.on_node({}, release))
    for name, files in ((f"00-{role}", [motd]), (f"01-{role}-kubelet", kubelet)):
        config = {"ignition": {"version": "3.4.0"}, "storage": {"files": files}}
        yield MACHINE_CONFIG, MACHINE_CONFIG.new(name, labels={MCO + "role": role}, spec={"config": config})


def _infrastructure(topology, machine_api):
    replicas = "SingleReplica" if topology == "single" else "HighlyAvailable"
    vips = {"apiServerInternalIPs": [API_VIP], "ingressIPs": [INGRESS_VIP]}
    platform = {"type": "OpenStack", "openstack": vips} if machine_api else {"type": "None"}
    status = {
        "infrastructureName": INFRA_ID,
        "controlPlaneTopology": replicas,
        "infrastructureTopology": replicas,
        "platform": platform["type"],
        "platformStatus": platform,
    }
    return INFRASTRUCTURE.new("cluster", spec={"platformSpec": {"type": platform["type"]}}, status=status)


def _cluster_version(version, machine_api):
    release = {"version": version, "image": f"registry.invalid/ocp-release:{version}-x86_64"}
    known = ["MachineAPI", "NodeTuning", "OperatorLifecycleManager", "marketplace"]
    enabled = [each for each in known if machine_api or each != "MachineAPI"]
    done = {"state": "Completed", "startedTime": _SINCE, "completionTime": _SINCE, "verified": False}
    status = {
        "desired": release,
        "history": [{**release, **done}],
        "capabilities": {"enabledCapabilities": enabled, "knownCapabilities": known},
        "availableUpdates": [],
        "observedGeneration": 1,
        "versionHash": "lab",
    }
    return CLUSTER_VERSION.new("version", spec={"clusterID": "00000000-0000-4000-8000-00000000c1d0"}, status=status)


def manifests(version, topology="ha", workers=2, machine_api=True, **provider):
    """(kind, manifest) in the order of their creation. Some have a status."""
    privileged = {"pod-security.kubernetes.io/enforce": "privileged"}
    yield NAMESPACE, NAMESPACE.new(names.TUNING_NAMESPACE, labels=privileged)
    yield NAMESPACE, NAMESPACE.new(MAPI_NAMESPACE)
    yield INFRASTRUCTURE, _infrastructure(topology, machine_api)
    yield CLUSTER_VERSION, _cluster_version(version, machine_api)
    yield TUNED, DEFAULT_TUNED
    for role in ("master", "worker"):
        yield from _base_configs(role, minor_of(version))
        yield MACHINE_CONFIG_POOL, machine_config_pool(role)
        yield SECRET, SECRET.new(f"{role}-user-data", MAPI_NAMESPACE, data=user_data(role))
    if machine_api:
        yield SECRET, SECRET.new("openstack-cloud-credentials", MAPI_NAMESPACE, data={"clouds.yaml": b64("clouds: {}")})
        yield MACHINE_SET, machine_set(WORKER_SET, workers, **provider)
