"""Node configs of a site, and the objects that people write by hand for the same ends."""

import base64
import copy

import yaml
from lab.sim import kinds
from support.standalone import StandaloneSite

MCO = "machineconfiguration.openshift.io/"
TUNING_NAMESPACE = "openshift-cluster-node-tuning-operator"


def machine_config(name, files=(), units=(), **spec):
    entries = [
        {"path": path, "mode": 420, "contents": {"source": "data:;base64," + base64.b64encode(text.encode()).decode()}}
        for path, text in dict(files).items()
    ]
    config = {"ignition": {"version": "3.2.0"}, "storage": {"files": entries}, "systemd": {"units": list(units)}}
    metadata = {"name": name, "labels": {MCO + "role": "worker"}}
    return {"apiVersion": MCO + "v1", "kind": "MachineConfig", "metadata": metadata, "spec": {"config": config, **spec}}


def tuned(data, name="by-hand", **entry):
    spec = {"profile": [{"name": name, "data": data}], "recommend": [{"profile": name, "priority": 19, **entry}]}
    metadata = {"name": name, "namespace": TUNING_NAMESPACE}
    return {"apiVersion": "tuned.openshift.io/v1", "kind": "Tuned", "metadata": metadata, "spec": spec}


def runtime_config(name="by-hand", **settings):
    spec = {"containerRuntimeConfig": settings}
    return {"apiVersion": MCO + "v1", "kind": "ContainerRuntimeConfig", "metadata": {"name": name}, "spec": spec}


CHRONY = machine_config("99-chrony", {"/etc/chrony.conf": "pool ntp.example.com\n"})
PAGES = tuned("[main]\ninclude=openshift-node\n[bootloader]\ncmdline_pages=hugepagesz=2M hugepages=50\n")
ALL = {
    "sysctls": {"net.core.somaxconn": 8192, "vm.max_map_count": 1048576},
    "kernel_modules": ["sctp", "ip-gre"],
    "allowed_unsafe_sysctls": ["net.ipv6.conf.all.accept_ra"],
    "kdump": True,
    "container_runtime": {"pidsLimit": 4096},
    "manifests": [{"definition": CHRONY}],
}
FROM_DOCS = (
    tuned("[main]\nsummary=Ours\ninclude=openshift-node-performance-a\n\n[sysctl]\nnet.core.somaxconn = 8192 # why\n"),
    machine_config("load-sctp", {"/etc/modprobe.d/sctp-blacklist.conf": "", "/etc/modules-load.d/sctp.conf": "sctp"}),
    machine_config(
        "06-kdump", units=[{"name": "kdump.service", "enabled": True}], kernelArguments=["crashkernel=512M"]
    ),
    machine_config("50-time", {"/etc/chrony.conf": "pool ntp.example.com\n"}),
    runtime_config(pidsLimit=4096),
)
_KINDS = {"Tuned": kinds.TUNED, "MachineConfig": kinds.MACHINE_CONFIG, "ContainerRuntimeConfig": kinds.RUNTIME_CONFIG}


def by_hand(site, *items, pool="a"):
    """Gives them to a pool as each platform's documentation shows, and lets the nodes take them."""
    for item, role in ((copy.deepcopy(one), {MCO + "role": pool}) for one in items):
        kind = item["kind"]
        if isinstance(site, StandaloneSite):
            if kind == "Tuned":
                item["spec"]["recommend"][0].setdefault("machineConfigLabels", role)
            elif kind == "MachineConfig":
                item["metadata"]["labels"] = role
            else:
                item["spec"]["machineConfigPoolSelector"] = {"matchLabels": role}
            site.api.create(_KINDS[kind], item)
            continue
        key, field = ("tuning", "tuningConfig") if kind == "Tuned" else ("config", "config")
        metadata = {"name": f"{kind.lower()}-{item['metadata']['name']}", "namespace": "clusters"}
        holder = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {key: yaml.safe_dump(item)}}
        site.world.management.create(kinds.CONFIG_MAP, holder)
        listed = site.node_pool(pool)["spec"].get(field, [])
        site.patch_pool({"spec": {field: [*listed, {"name": metadata["name"]}]}}, pool)
    site.world.settle()


def stored(site):
    """The content of each object of node config that no operator made, by its kind and name."""
    if isinstance(site, StandaloneSite):
        items = [item for kind in _KINDS.values() for item in site.api.list(kind)]
        made = ("default", "openshift-node-", "00-", "01-", "50-nto-", "50-performance-", "rendered-")
        items = [one for one in items if not one["metadata"]["name"].startswith(made)]
        return {
            (one["kind"], one["metadata"]["name"]): one["spec"]
            for one in items
            if "-generated-" not in one["metadata"]["name"]
        }
    texts = [text for one in site.world.management.list(kinds.CONFIG_MAP, "clusters") for text in one["data"].values()]
    items = [(yaml.safe_load(text), text) for text in texts]
    return {(item["kind"], item["metadata"]["name"]): text for item, text in items if item["kind"] in _KINDS}
