"""Takes the example site through every module, and compares the results and the written objects with record.json.

A result may gain keys, since a released playbook keeps working then. Written objects, written files and the two sides
of a diff must stay exactly as they are. After an intended change, run this file with CNF_RECORD=1 and review the diff.
"""

import copy
import json
import os
import re
import traceback
from pathlib import Path

import pytest
import yaml
from lab import cloud_state
from lab.sim.knobs import Knobs
from support import cibs, golden, pacemaker_tools
from support.needs import CHECKOUT, shared
from support.running import run_module
from support.sites import EXAMPLES, example_site
from support.waiting import eventually

RECORD = Path(__file__).with_name("record.json")
SINCE_1_0_0 = {"acceptance", "site_import", "site_prune", "workload_render"}
MODULES = {path.stem for path in (CHECKOUT / "plugins" / "modules").glob("[!_]*.py")} - SINCE_1_0_0
CLUSTER = {"name": "demo", "namespace": "clusters"}
GUEST = {"hosted_cluster": CLUSTER}
POOL = "demo-cnf"
POOL_LABEL = "hypershift.openshift.io/nodePool"
WAIT = {"timeout": 240}
PREVIEW = {"check": True, "diff": True}
DEPLOY = (
    *("nfv_flavor", "nfv_network", "nodepool", "sriov_config"),
    *("cluster_resource_override", "quota_policy", "workload"),
)
TEARDOWN = (
    *("workload", "sriov_config", "quota_policy", "cluster_resource_override"),
    *("nodepool", "nfv_network", "nfv_flavor"),
)


def whole_site():
    """Both examples, and a project of the one tier that they lack."""
    site, overcommit = example_site(), yaml.safe_load((EXAMPLES / "overcommit.yml").read_text())
    # Left to the scheduler, the operators' pods would run on the tuned nodes in some runs and not in others.
    site["cnf_sriov"] = {"node_selector": {POOL_LABEL: "demo"}}
    site["cnf_resource_override"] = {**overcommit["cnf_resource_override"], **site["cnf_sriov"]}
    site["cnf_projects"] += [
        *overcommit["cnf_projects"],
        {"namespace": "sandbox", "tier": "free", "best_effort_pods": 5},
        {
            "namespace": "batch",
            "tier": "paid",
            "hard": {"limits.cpu": 8, "limits.memory": "16Gi", "services": 10},
            "defaults": {"cpu": "500m", "memory": "512Mi"},
            "max": {"cpu": 4, "memory": "8Gi"},
            "short_lived": {"max_deadline_seconds": 3600, "hard": {"limits.cpu": 4, "limits.memory": "8Gi"}},
        },
    ]
    return {key.removeprefix("cnf_"): value for key, value in site.items()}


def arguments(site, plans=()):
    """What the roles give to each module that takes a part of the site."""
    pools = {key: site[key] for key in ("networks", "pools")}
    rest = {key: site[key] for key in ("sriov", "projects", "resource_override", "workloads")}
    placed = {**GUEST, **pools, "openstack": site["openstack"]}
    cloud = {**site["openstack"], "cluster": CLUSTER}
    projects = {**GUEST, "projects": site["projects"]}
    workloads = {**projects, "workloads": site["workloads"], "pools": list(plans)}
    return {
        "site_plan": {"cluster_name": "demo", **pools, **rest},
        "site_check": {**placed, **rest},
        "nfv_flavor": {**cloud, "flavors": [pool["flavor"] for pool in site["pools"]]},
        "nfv_network": {**cloud, "networks": site["networks"]},
        "nodepool": {**placed, **WAIT},
        "pool_info": placed,
        "sriov_config": {**placed, "settings": site["sriov"], **WAIT},
        "cluster_resource_override": {**projects, **site["resource_override"], **WAIT},
        "quota_policy": {**projects, **WAIT},
        "workload": {**workloads, **WAIT},
        "workload_check": workloads,
    }


def our_part(manifest):
    """The object without its status, and with only those labels, annotations and finalizers that we wrote."""
    metadata = manifest["metadata"]
    entries = [entry for entry in metadata.get("managedFields", []) if entry["manager"] == "cnf.tuning"]
    if not entries:
        return None
    kept = {key: metadata[key] for key in ("name", "namespace") if key in metadata}
    owned = [entry["fieldsV1"].get("f:metadata", {}) for entry in entries]
    for key in ("labels", "annotations"):
        names = {name.removeprefix("f:") for fields in owned for name in fields.get(f"f:{key}", {})}
        if values := {name: value for name, value in metadata.get(key, {}).items() if name in names}:
            kept[key] = values
    for key in ("finalizers", "ownerReferences"):
        if any(f"f:{key}" in fields for fields in owned):
            kept[key] = metadata[key]
    if "deletionTimestamp" in metadata:
        kept["deleting"] = True
    left_out = ("status", "spec") if manifest["kind"] == "Node" else ("status",)
    return {**{key: value for key, value in manifest.items() if key not in left_out}, "metadata": kept}


def written_to(api):
    found = {}
    for kind in api.kinds():
        if "list" in kind.verbs and kind.kind not in ("Event", "ComponentStatus"):
            for part in filter(None, map(our_part, api.list(kind.full_name))):
                place = "/".join(filter(None, map(part["metadata"].get, ("namespace", "name"))))
                found[f"{kind.kind} {place}"] = part
    return found


class Run:
    """Runs the steps and keeps what they gave."""

    def __init__(self, lab, folder):
        self.lab, self.folder = lab, folder
        self.steps, self.exact, self.modules = {}, set(), set()
        self.names = {str(folder): "<folder>"}
        self.cloud = cloud_state.read(lab.cloud())
        self.fresh_cloud = cloud_state.normalised(self.cloud)

    def step(self, module, what, args, **how):
        name = f"{module}: {what}"
        assert name not in self.steps
        self.modules.add(module)
        result = run_module(module, copy.deepcopy(args), **how)
        self.steps[name] = {key: value for key, value in result.items() if key not in ("invocation", "exception")}
        return result

    def converge(self, module, what, args):
        """Previews a change, makes it, and asks for it again."""
        self.step(module, f"{what}, check mode", args, **PREVIEW)
        result = self.step(module, what, args)
        self.step(module, f"{what}, again", args, diff=True)
        return result

    def written(self, name, content):
        self.steps[name] = content
        self.exact.add(name)

    def objects(self, when):
        """Keeps what we wrote to the clusters and the cloud. Servers and ports are the controllers' work."""
        for cluster in ("management", "guest"):
            self.written(f"{cluster} cluster {when}", self.lasting_objects(cluster))
        state = cloud_state.read(self.lab.cloud())
        self.cloud = {kind: {**self.cloud[kind], **items} for kind, items in state.items()}
        now = cloud_state.normalised(state)
        keys = [key for key in {*now, *self.fresh_cloud} if not key.startswith(("server ", "port "))]
        self.written(f"cloud {when}", {key: now.get(key) for key in keys if now.get(key) != self.fresh_cloud.get(key)})

    def lasting_objects(self, cluster):
        def read():
            found = written_to(self.lab.api(cluster))
            return not any("deleting" in each["metadata"] for each in found.values()) and [found]

        return eventually(read, 120, "the end of all deletions", interval=0.5)[0]

    def name_nodes_and_pods(self):
        """Numbers the pool's nodes, starting with the one that runs the workload, and returns that one."""
        pods = self.lab.guest.list("Pod")
        busy = next((pod["spec"].get("nodeName") for pod in pods if pod["metadata"]["namespace"] == "cnf"), None)
        nodes = self.lab.guest.list("Node", labels=f"{POOL_LABEL}={POOL}")
        tuned = sorted((node["metadata"]["name"] for node in nodes), key=lambda name: name != busy)
        self.names.update({node["metadata"]["name"]: "<node 0>" for node in self.lab.guest.list("Node")})
        self.names.update({name: f"<node {number}>" for number, name in enumerate(tuned, 1)})
        for pod in pods:
            if prefix := pod["metadata"].get("generateName"):
                self.names[pod["metadata"]["name"]] = f"{prefix}<pod>"
        return busy

    def normalised(self):
        text = json.dumps(cloud_state.with_names_for_ids(self.steps, self.cloud))
        for name in sorted(self.names, key=len, reverse=True):
            text = text.replace(name, self.names[name])
        for pattern, replacement in VARYING:
            text = re.sub(pattern, replacement, text)
        return in_order_of_nodes(json.loads(text))


VARYING = (
    (r"[0-9a-f]{8}([-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}", "<uuid>"),
    (r"(cri-o://|crio-)[0-9a-f]{64}", r"\1<container>"),
    (r'("machineID": ")[0-9a-f]+', r"\1<machine>"),
    (r"\binstall-[0-9a-f]{8}-", "install-<hash>-"),
    (r'(nodePoolPlatformMachineTemplate": ")[^"]*', r"\1<template>"),  # It covers the networks' ids.
    (r"Nodes: 1 ok, 1 failed", "Nodes: 1 failed, 1 ok"),  # The order follows the nodes' random names.
    (r"\d{4}-?\d\d-?\d\dT\d\d:?\d\d:?\d\d(\.\d+)?(Z|\+00:00)", "<time>"),
    (r"127\.0\.0\.1:\d+", "<address>"),
    # The API server lists the limits that a pod breaks in no fixed order.
    (r'(?<="refusal": "\[)[^]]*', lambda found: ", ".join(sorted(re.split(r", (?=m..imum )", found[0])))),
)


def in_order_of_nodes(value):
    """Modules list nodes by their random names, so the items that name one node are sorted by its number."""
    if isinstance(value, dict):
        return {key: in_order_of_nodes(item) for key, item in value.items()}
    if isinstance(value, list):
        items = list(map(in_order_of_nodes, value))
        nodes = [set(re.findall(r"<node \d>", json.dumps(item))) for item in items]
        places = [index for index, named in enumerate(nodes) if len(named) == 1]
        moved = dict(zip(places, sorted(places, key=lambda index: min(nodes[index]))))
        return [items[moved.get(index, index)] for index in range(len(items))]
    if isinstance(value, str) and "<node " in value:
        lines = "\n".join(in_order_of_nodes(value.split("\n"))) if "\n" in value else value
        return re.sub(r"<node \d>(, <node \d>)+", lambda found: ", ".join(sorted(found[0].split(", "))), lines)
    return value


def deploy(run, site):
    given, dest = arguments(site), run.folder / "manifests"
    run.converge("site_plan", "plan", {**given["site_plan"], "dest": str(dest)})
    files = {str(path.relative_to(dest)): path.read_text() for path in dest.rglob("*") if path.is_file()}
    run.written("files of the plan", {name: text.split("\n") for name, text in files.items()})
    run.step("site_check", "empty lab", {**given["site_check"], "preview": True}, **PREVIEW)
    plans = []
    for module in DEPLOY:
        run.converge(module, "deploy", arguments(site, plans)[module])
        if module == "nodepool":
            plans = run.step("pool_info", "deployed", given["pool_info"])["pools"]
    run.objects("after the deploy")
    return plans


def quotas_are_counted(lab):
    quotas = lab.guest.list("ResourceQuota")
    used = {
        quota["metadata"]["name"]: quota["status"].get("used", {}) for quota in lab.guest.list("ResourceQuota", "cnf")
    }
    return (
        all(quota["status"].get("used", {}).keys() == quota["spec"]["hard"].keys() for quota in quotas)
        and used["tier-compute"].get("requests.cpu") == "2"
        and used["tier-objects"].get("requests.openshift.io/n3") == "1"
    )


def verify(run, site, plans):
    eventually(lambda: quotas_are_counted(run.lab), what="the quotas to count the workload", interval=0.2)
    given, node = arguments(site, plans), run.name_nodes_and_pods()
    run.step("site_check", "deployed", {**given["site_check"], "preview": True}, **PREVIEW)
    checked = run.step("site_check", "verify", {**given["site_check"], "purpose": "verify"})
    run.step("node_info", "deployed", {**GUEST, "name": node, "namespaces": ["cnf"]})
    run.step("workload_check", "deployed", given["workload_check"])
    run.step("quota_policy", "proof", {**given["quota_policy"], "prove": True})
    report = {
        **GUEST,
        "dir": str(run.folder / "reports"),
        "plans": plans,
        "nodes": run.step("node_verify", "deployed", {**GUEST, "source": "api", "pools": plans}),
        "cfs": run.step("cfs_quota_check", "deployed", {**GUEST, "pools": [POOL], "namespaces": ["cnf"]}),
        "workloads": {"workloads": checked["workloads"]},
        "drift": checked["differences"],
        "projects": checked["role_variables"]["report_projects"],
    }
    run.step("site_report", "verify", report)
    stored = max((run.folder / "reports").rglob("*.json"))
    run.steps["JSON file of the report"] = json.loads(stored.read_text())

    def wait_for_cpus(count):
        """The kubelet posts its status some time after its config has changed."""
        eventually(lambda: run.lab.guest.get("Node", node)["status"]["allocatable"]["cpu"] == count, what="its status")

    with Knobs(run.lab.dir).using(kubelet_config={node: {"reservedSystemCPUs": "0"}}):
        wait_for_cpus("7")
        run.step("node_verify", "a wrong kubelet", {**GUEST, "source": "api", "pools": plans})
    wait_for_cpus("6")


def preview_edits(run, site, plans):
    edited = copy.deepcopy(site)
    edited["pools"][0]["profile"]["reserved_count"] = 4
    edited["projects"][1]["hard"]["limits.cpu"] = 20
    edited["resource_override"]["cpu_request_to_limit_percent"] = 50
    given = arguments(edited, plans)
    given["site_check"]["preview"] = True
    for module in ("site_check", "nodepool"):
        run.step(module, "edit, not allowed", given[module], **PREVIEW)
        run.step(module, "edit, allowed", {**given[module], "allow_disruption": True}, **PREVIEW)
        run.step(module, "edit, refused", given[module])
    for module in ("quota_policy", "cluster_resource_override"):
        run.step(module, "edit", given[module], **PREVIEW)
    run.step("site_check", "verify with drift", {**arguments(edited)["site_check"], "purpose": "verify"})


def refuse(run, site, plans):
    bad = copy.deepcopy(site)
    bad["networks"][0]["vlan"] = 5000
    bad["pools"][0]["replicas"] = -1
    bad["pools"][0]["flavor"]["threads_per_core"] = 3
    bad["projects"][2]["tier"] = "fre"
    bad["resource_override"]["memory_request_to_limit_percent"] = 150
    bad["workloads"][0]["name"] = "Test_PMD"
    for module, args in arguments(bad, plans).items():
        run.step(module, "bad input", args)
    run.step("node_info", "bad input", {**GUEST, "name": "missing"})
    run.step("node_verify", "bad input", {**GUEST, "source": "api"})
    run.step("cfs_quota_check", "bad input", {**GUEST, "pools": ["missing"]})


def label_nodes(run):
    args = {**GUEST, "pools": [POOL], "labels": {"example.com/rack": "r1"}}
    run.step("node_labels", "bad input", {**args, "labels": {"not a key": "r1"}})
    for state in ("present", "absent"):
        run.converge("node_labels", state, {**args, "state": state})
        pool = run.lab.management.get("NodePool", POOL, "clusters")
        run.written(f"NodePool with the label {state}", our_part(pool))


def tear_down(run, site):
    given = arguments(site)
    args = {**given["site_check"], "purpose": "teardown", "preview": True}
    handed = run.step("site_check", "teardown", args, **PREVIEW)["role_variables"]
    roles = {"sriov_config": "sriov_operator_", "nfv_network": "openstack_network_", "nfv_flavor": "openstack_flavor_"}
    for module in TEARDOWN:
        prefix = roles.get(module, module)
        more = {key: handed[prefix + key] for key in ("purge", "keep") if prefix + key in handed}
        run.converge(module, "absent", {**given[module], **more, "state": "absent"})


def store_a_profile(run):
    specs = {"hw:cpu_policy": "dedicated", "hw:cpu_threads": "2", "hw:mem_page_size": "1GB"}
    args = {
        "name": "alone",
        "flavor": {"vcpus": 8, "ram": 16384, "extra_specs": specs},
        "reserved_count": 2,
        "hugepages": [{"size": "1G", "count": 4, "node": 0}],
    }
    run.step("perfprofile", "rendered", {**args, "state": "rendered"})
    run.step("perfprofile", "bad input", {**args, "state": "rendered", "reserved_count": 9})
    run.converge("perfprofile", "present", {**args, "namespace": "clusters"})
    run.written("management cluster with a profile", run.lasting_objects("management"))
    run.converge("perfprofile", "absent", {"name": "alone", "namespace": "clusters", "state": "absent"})


def install_an_operator(run):
    args = {**GUEST, **WAIT, "package": "sriov-network-operator", "namespace": "openshift-sriov-network-operator"}
    run.step("olm_operator", "bad input", {**args, "namespace": "Not_A_Name"})
    run.converge("olm_operator", "present", {**args, "approval": "Manual"})
    run.written("guest cluster with an operator", run.lasting_objects("guest"))
    run.converge("olm_operator", "absent", {**args, "state": "absent"})


def set_utilization(run):
    path = run.folder / "cib.xml"
    path.write_text(cibs.cib({"node1": {}, "node2": {}}, cibs.vm("vm1"), cibs.primitive("web")))
    file = {"cib_file": str(path)}
    args = {
        **file,
        "placement_strategy": "balanced",
        "cpu_factor": 10,
        "nodes": [{"name": name, "utilization": {"cpu": 7, "hv_memory": 32768}} for name in ("node1", "node2")],
        "resources": [
            {"name": "vm1", "utilization": {"cpu": 2, "hv_memory": 4096}},
            {"name": "web", "utilization": {"cpu": 0.5}},
        ],
    }
    run.step("pacemaker_utilization_info", "nothing set", file)
    run.converge("pacemaker_utilization", "set", args)
    stored = {owner: cibs.stored(path, owner) for owner in ("node1", "node2", "vm1", "web")}
    parameters = cibs.stored(path, "vm1", "instance_attributes")
    run.written("CIB", {**stored, "parameters of vm1": parameters, "properties": cibs.stored(path, None)})
    cibs.start_resources(path)
    run.step("pacemaker_utilization_info", "set", file)
    too_large = {**file, "resources": [{"name": "web", "utilization": {"cpu": 50}}]}
    run.step("pacemaker_utilization", "edit, not allowed", too_large, **PREVIEW)
    run.step("pacemaker_utilization", "edit, allowed", {**too_large, "allow_disruption": True}, **PREVIEW)
    run.step("pacemaker_utilization", "bad input", {**file, "nodes": [{"name": "node3", "utilization": {"cpu": 1}}]})


def life_cycle(run):
    site = whole_site()
    set_utilization(run)
    store_a_profile(run)
    plans = deploy(run, site)
    verify(run, site, plans)
    preview_edits(run, site, plans)
    refuse(run, site, plans)
    label_nodes(run)
    tear_down(run, site)
    install_an_operator(run)
    run.objects("after the teardown")
    left = {
        place: run.steps[f"{place} after the teardown"] for place in ("management cluster", "guest cluster", "cloud")
    }
    assert not any(left.values()), f"The teardown left {[name for objects in left.values() for name in objects]}."


def test_results_and_written_objects_are_as_recorded(scratch_lab, tmp_path, monkeypatch):
    shared("crds")  # the record has the defaults that upstream's CRDs fill in
    monkeypatch.setenv("PATH", f"{pacemaker_tools.require()}{os.pathsep}{os.environ['PATH']}")
    scratch_lab.reset()  # Earlier tests may have left objects behind.
    run, reports = Run(scratch_lab, tmp_path), []
    try:
        with Knobs(scratch_lab.dir).using(speed=10):
            life_cycle(run)
    except Exception:  # The steps that ran may show the cause, so they are still compared.
        reports.append(f"The life cycle stopped early:\n{traceback.format_exc()}")
    if os.environ.get("CNF_RECORD") == "1" and not reports:
        golden.save(RECORD, run.normalised())
    reports += golden.mismatches(golden.load(RECORD), run.normalised(), run.exact)
    if reports:
        pytest.fail("\n\n".join(reports), pytrace=False)
    assert set(run.modules) == MODULES
