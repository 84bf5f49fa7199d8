"""Seeded sites, objects as upstream's manuals have people make them, and imports in memory."""

import os
import random
from contextlib import suppress
from functools import partial

from ansible.parsing.dataloader import DataLoader
from ansible_collections.cnf.tuning.plugins.module_utils._site.importing.run import import_site
from ansible_collections.cnf.tuning.plugins.module_utils._stages.base import converge
from ansible_collections.cnf.tuning.plugins.module_utils._stages.sriov.stage import Sriov
from lab.api import ApiError
from lab.sim import olm, samples, sriov
from lab.sim.kinds import NAMESPACE
from lab.sim.standalone import install
from support.clouds import AGGREGATE, FLAVOR, NETWORK, SPECS, ByHand
from support.returns import as_documented
from support.running import run_module, run_playbook, succeed
from support.sites import playbook, site_arguments
from support.standalone import StandaloneSite
from support.waiting import eventually

SECRET = "hunter2-in-a-file"
SRIOV_HOME = "openshift-sriov-network-operator"
CAPABLE = {"feature.node.kubernetes.io/network-sriov.capable": "true"}
MCO = "machineconfiguration.openshift.io/"


def seeds(few, many):
    return range(many if os.environ.get("CNF_ALL_EDITS") else few)


def some_of(chance, **choices):
    """For each key, one of its values or none."""
    return {key: chance.choice(values) for key, values in choices.items() if chance.random() < 0.4}


def machine_config(name, role="worker", files=(), **spec):
    listed = [
        {"path": path, "mode": 420, "overwrite": True, "contents": {"source": f"data:,{text}"}} for path, text in files
    ]
    config = {"ignition": {"version": "3.2.0"}, **({"storage": {"files": listed}} if listed else {})}
    metadata = {"name": name, "labels": {MCO + "role": role}}
    return {"apiVersion": MCO + "v1", "kind": "MachineConfig", "metadata": metadata, "spec": {"config": config, **spec}}


def sctp(role="worker"):
    files = [("/etc/modprobe.d/sctp-blacklist.conf", ""), ("/etc/modules-load.d/sctp-load.conf", "sctp")]
    return machine_config("load-sctp-module", role, files)


def chrony_keys(role="worker"):
    return machine_config("50-chrony-keys", role, [("/etc/chrony.keys", SECRET)])


def tuned(text, include=None, **entry):
    data = f"[main]\nsummary=Ours\n{f'include={include}' if include else ''}\n{text}\n"
    spec = {"profile": [{"name": "patch", "data": data}], "recommend": [{"profile": "patch", "priority": 19, **entry}]}
    metadata = {"name": "patch", "namespace": "openshift-cluster-node-tuning-operator"}
    return {"apiVersion": "tuned.openshift.io/v1", "kind": "Tuned", "metadata": metadata, "spec": spec}


def manual_profile(role="worker"):
    """The settings of HyperShift's performance guide for OpenStack."""
    return samples.profile(
        "cnf-performanceprofile",
        additionalKernelArgs=["nmi_watchdog=0", "audit=0", "mce=off", "processor.max_cstate=1", "idle=poll"],
        realTimeKernel={"enabled": False},
        globallyDisableIrqLoadBalancing=True,
        nodeSelector={"node-role.kubernetes.io/worker": None, f"node-role.kubernetes.io/{role}": ""},
    )


def random_profile(chance):
    cpus = chance.choice(
        [
            {"reserved_count": 2},
            {"reserved_count": 4},
            {"reserved": "0,1"},
            {"reserved": "2-3"},
            {"reserved": "0-1", "isolated": "4-7"},
            {"reserved_count": 2, "offlined_count": 2},
        ]
    )
    common = some_of(
        chance,
        topology_policy=["best-effort", "restricted", "single-numa-node"],
        kubelet_config=[{"maxPods": 100}, {"allowedUnsafeSysctls": ["net.core.somaxconn"], "podPidsLimit": 8192}],
        labels=[{"team": "core"}],
        annotations=[{"note": "{{ 6 * 7 }}"}],
    )
    if chance.random() < 0.15:
        return {"kubelet_only": True, "reserved": "0-1", **common}
    if len(cpus) == 1 and "reserved_count" in cpus and chance.random() < 0.2:
        cpus = {"reserved_count": 2, "disable_smt": True}
    return {
        **cpus,
        **common,
        **some_of(
            chance,
            hugepages=[
                [{"size": "1G", "count": 2}],
                [{"size": "2M", "count": 64, "node": 0}, {"size": "1G", "count": 1}],
            ],
            additional_kernel_args=[["audit=0"], ["mce=off", "nmi_watchdog=0"]],
            balance_isolated=[True, False],
            globally_disable_irq_load_balancing=[True, False],
        ),
        **chance.choice([{}, {"power_mode": "default"}, {"power_mode": "ultra-low-latency", "realtime_kernel": True}]),
        **chance.choice([{}, {}, {"user_level_networking": True, "net_devices": [{"vendor_id": "0x8086"}]}]),
    }


def random_node_config(chance):
    manifests = [
        chrony_keys(),
        machine_config("60-audit", kernelArguments=["loglevel=7"]),
        tuned("[vm]\ntransparent_hugepages=never"),
    ]
    return some_of(
        chance,
        sysctls=[{"net.core.somaxconn": 8192}, {"vm.max_map_count": 524288, "net.ipv4.tcp_rmem": "4096 87380 6291456"}],
        kernel_modules=[["sctp"], ["ip_gre", "sctp"]],
        allowed_unsafe_sysctls=[["net.ipv6.conf.all.accept_ra"]],
        kdump=[True],
        container_runtime=[{"pidsLimit": 4096}],
        manifests=[[{"definition": one} for one in chance.sample(manifests, count)] for count in (1, 2, 3)],
    )


def random_network(chance, name):
    devices = [
        {},
        {"kind": "dpdk"},
        {"device_type": "netdevice"},
        {"nic": "mellanox"},
        {"nic": "mellanox", "rdma": False},
    ]
    ipam = {"type": "whereabouts", "range": "198.51.100.0/25", "note": "{% raw %}"}
    attachments = [[{"namespace": "upf"}], [{"namespace": "upf", "name": f"to-{name}", "ipam": ipam}]]
    return {
        "name": name,
        **chance.choice(devices),
        **some_of(chance, resource_name=[f"vf_{name}"], attachments=attachments),
    }


def random_pool(chance, name, flavor, networks, standalone):
    pool = {
        "name": name,
        "flavor": flavor,
        **chance.choice([{"replicas": 1}, {"replicas": 2}, {"autoscaling": {"min": 1, "max": 3}}]),
        "profile": chance.choice([None, *(random_profile(chance) for _ in range(4))]),
        **some_of(
            chance,
            networks=[networks[:1], networks, networks[-1:] * 2],
            node_config=[random_node_config(chance)],
            labels=[{"rack": "007"}, {"example.org/fast": "true", "empty": ""}],
            taints=[[{"key": "cnf"}], [{"key": "cnf", "value": "yes", "effect": "PreferNoSchedule"}]],
            image=["rhcos"],
            rollout=[{"max_surge": 0}, {"max_unavailable": 2}],
        ),
    }
    if "allowedUnsafeSysctls" in (pool["profile"] or {}).get("kubelet_config", {}):
        pool.get("node_config", {}).pop("allowed_unsafe_sysctls", None)
    if not standalone:
        pool.update(some_of(chance, upgrade_type=["InPlace"], auto_repair=[True], node_drain_timeout=["30m"]))
    return pool


def random_project(chance, namespace):
    tier = chance.choice(["free", "paid", "mixed", "cnf"])
    compute = {"limits.cpu": 16, "limits.memory": "32Gi"}
    hard = some_of(chance, services=[0, 2], **{"requests.storage": ["100Gi"], "requests.openshift.io/n3": [0, 2]})
    project = {"namespace": namespace, "tier": tier, "hard": hard}
    if tier in ("free", "mixed"):
        project.update(some_of(chance, best_effort_pods=[0, 5, 10]))
    if tier == "free":
        return {**project, **some_of(chance, short_lived=[{"max_deadline_seconds": 60, "best_effort_pods": 3}])}
    hard.update(chance.choice([compute, compute, {"pods": 20}]))
    project.update(
        some_of(
            chance,
            max=[{"cpu": 4}, {"cpu": 4, "memory": "8Gi"}],
            short_lived=[{"max_deadline_seconds": 60, "hard": compute}],
        )
    )
    if tier != "mixed":
        project.update(some_of(chance, min=[{"cpu": "1m"}, {"memory": "64Mi"}], max_ratio=[{"cpu": 8}]))
        sizes = {"defaults": {"cpu": 2, "memory": "1Gi"}}
        project.update(
            chance.choice([{}, sizes, {**sizes, "default_requests": {"cpu": 2 if tier == "cnf" else "500m"}}])
        )
    return project


def random_site(seed, standalone, flavor):
    chance = random.Random(seed)
    networks = [random_network(chance, name) for name in ("n3", "n6")]
    pools = [random_pool(chance, name, flavor, ["n3", "n6"], standalone) for name in "ab"[: chance.randint(1, 2)]]
    sriov = some_of(
        chance,
        log_level=[0, 2],
        disable_drain=[True],
        enable_injector=[False],
        injector_match_condition=[True],
        approval=["Manual"],
    )
    return {"cnf_networks": networks, "cnf_pools": pools, "cnf_sriov": sriov}


def load(path):
    """As Ansible reads `-e @path`."""
    return DataLoader().load_from_file(str(path), cache="none")


def import_from(site, dest=None, overwrite=False, cluster=None, **how):
    """`site` is one of support.pools or support.standalone. No cloud is in memory."""
    named = {
        "name": "demo",
        "platform": "standalone" if isinstance(site, StandaloneSite) else "hosted",
        **(cluster or {}),
    }
    params = {"hosted_cluster": named, "openstack": None, "retry_timeout": 0, "dest": dest and str(dest)}

    def work(ctx, _params):
        result = import_site(ctx, {**params, "overwrite": overwrite})
        as_documented("site_import", {"changes": [], **result})
        return {**result, "diff": [change.diff() for change in ctx.plan.changes]}

    result = site._run(work, [], **how)
    assert site.writes == []
    return result


def deploy_to(site, variables, **how):
    """The pools, and then SR-IOV. Returns the changes."""
    site.networks, pools = variables.get("cnf_networks", []), variables.get("cnf_pools", [])

    def work(ctx, params):
        given = {**params, "settings": variables.get("cnf_sriov"), "state": "present", "purge": False}
        return converge(Sriov(ctx, Sriov.parse(ctx, given)))

    return site.deploy(*pools, **how)["changes"] + site._run(work, pools, **how)["changes"]


def hosted_by_hand(release_image, flavor, network_id, storage_id):
    """The profile, configs and NodePool of HyperShift's guides to tuning, machine configs and additional ports."""
    patch = tuned("[sysctl]\nvm.dirty_ratio=55", "openshift-node-performance-cnf-performanceprofile")
    ports = [
        {"network": {"id": network_id}, "vnicType": "direct", "portSecurityPolicy": "Disabled"},
        {"network": {"id": storage_id}},
    ]
    return [
        samples.config_map("perfprof-1", manual_profile()),
        samples.config_map("tuned-1", patch),
        samples.config_map("sctp", sctp(), "config"),
        samples.config_map("chrony", chrony_keys(), "config"),
        samples.node_pool(
            "demo-cnf",
            release_image,
            flavor,
            replicas=1,
            tuningConfig=[{"name": "perfprof-1"}, {"name": "tuned-1"}],
            config=[{"name": "sctp"}, {"name": "chrony"}],
            platform={"openstack": {"imageName": "rhcos", "additionalPorts": ports}},
        ),
    ]


def standalone_by_hand(flavor, network_id):
    """The pool, profile, configs and compute machine set of OpenShift's guides to low latency and to SR-IOV nodes."""
    selected = {"machineConfigLabels": {MCO + "role": "worker-cnf"}}
    port = {
        "networkID": network_id,
        "nameSuffix": "radio",
        "vnicType": "direct",
        "portSecurity": False,
        "tags": ["sriov"],
    }
    return [
        install.machine_config_pool("worker-cnf"),
        manual_profile("worker-cnf"),
        tuned("[sysctl]\nvm.dirty_ratio=55", "openshift-node-performance-cnf-performanceprofile", **selected),
        sctp("worker-cnf"),
        chrony_keys("worker-cnf"),
        install.machine_set(
            f"{install.INFRA_ID}-worker-cnf",
            1,
            "worker-cnf",
            flavor=flavor,
            ports=[port],
            trunk=False,
            configDrive=True,
            userDataSecret={"name": "worker-user-data"},
        ),
    ]


def operator_by_hand():
    workers = {"nodeSelector": {"node-role.kubernetes.io/worker": ""}}
    source = {"source": "redhat-operators", "sourceNamespace": olm.MARKETPLACE, "channel": "stable"}
    return [
        NAMESPACE.new(SRIOV_HOME),
        olm.OPERATOR_GROUP.new("sriov-network-operators", SRIOV_HOME, spec={"targetNamespaces": [SRIOV_HOME]}),
        olm.SUBSCRIPTION.new("sriov", SRIOV_HOME, spec={"name": sriov.PACKAGE, **source, "config": workers}),
    ]


def config_by_hand():
    spec = {"enableInjector": True, "enableOperatorWebhook": True, "logLevel": 2}
    return sriov.CONFIG.new("default", SRIOV_HOME, spec=spec)


def policy_by_hand(network_id, name="sriov9"):
    nics = {"nicSelector": {"netFilter": f"openstack/NetworkID:{network_id}"}, "numVfs": 1, "priority": 99}
    spec = {"resourceName": name, "deviceType": "vfio-pci", "nodeSelector": CAPABLE, **nics}
    return sriov.POLICY.new(name, SRIOV_HOME, spec=spec)


# What either platform's objects are imported as.
PROFILE_BY_HAND = {
    "name": "cnf-performanceprofile",
    "hugepages": [{"size": "1G", "count": 4, "node": 0}],
    "additional_kernel_args": manual_profile()["spec"]["additionalKernelArgs"],
    "globally_disable_irq_load_balancing": True,
}
NODE_CONFIG_BY_HAND = {
    "sysctls": {"vm.dirty_ratio": 55},
    "kernel_modules": ["sctp"],
    "manifests": [{"keep": "50-chrony-keys"}],
}


def cloud_by_hand(lab):
    """A flavor on an aggregate and a provider network, as an administrator makes them. Returns the network's id."""
    hand = ByHand(lab)
    aggregate = hand.admin.compute.create_aggregate(name=AGGREGATE["name"])
    hand.admin.compute.set_aggregate_metadata(aggregate, {"sriov": "true"})
    hand.admin.compute.add_host_to_aggregate(aggregate, *AGGREGATE["hosts"])
    hand.make_flavor({**SPECS, "aggregate_instance_extra_specs:sriov": "true"}, is_public=True)
    segment = {"provider_network_type": "vlan", "provider_physical_network": "sriov0", "provider_segmentation_id": 703}
    network = hand.admin.network.create_network(
        name=NETWORK["name"], project_id=hand.projects["tenant"], is_port_security_enabled=False, mtu=1500, **segment
    )
    hand.tenant.network.create_subnet(
        network_id=network.id, ip_version=4, cidr=NETWORK["cidr"], is_dhcp_enabled=False, gateway_ip=None
    )
    return network.id


def is_imported_and_adopted(lab, cluster, pool, network_id, folder):
    """Gives a pool that was made by hand its SR-IOV policy, and runs the playbooks as its user would.

    Without CNF_ALL_EDITS, a second deploy is only its preflight, which skips every stage that it finds in order.
    """
    label = (
        (f"node-role.kubernetes.io/{pool}", "") if "platform" in cluster else ("hypershift.openshift.io/nodePool", pool)
    )
    tuning = {"hosted_cluster": cluster, "node_selector": dict([label]), "profile": manual_profile()}
    wait = partial(eventually, seconds=240, interval=1)

    def nodes_with(resource):
        nodes = lab.guest.list("Node", labels="=".join(label))
        return [one for one in nodes if one["status"].get("allocatable", {}).get(resource, "0") != "0"]

    def is_accepted(manifest):
        with suppress(ApiError):
            return lab.guest.create(manifest)

    for manifest in operator_by_hand():
        lab.guest.create(manifest)
    wait(lambda: is_accepted(config_by_hand()))
    wait(lambda: nodes_with("hugepages-1Gi") and not run_module("node_verify", tuning)["failed"])
    for node in nodes_with("hugepages-1Gi"):
        lab.guest.patch("Node", node["metadata"]["name"], {"metadata": {"labels": CAPABLE}})
    wait(lambda: is_accepted(policy_by_hand(network_id)))
    (node,) = wait(lambda: nodes_with("openshift.io/sriov9"))

    given = {"cnf_cluster": cluster, "cnf_openstack": {"cloud": "tenant", "admin_cloud": "admin"}}
    mark, path = lab.requests.mark(), folder / "site.yml"
    played = run_playbook(
        playbook("import"), *site_arguments(given, folder), "-e", "cnf_site_file=site.yml", "-vvv", cwd=folder
    )
    assert (played.code, played.changed, lab.requests.writes_since(mark)) == (0, 1, []), played.output[-4000:]
    assert "50-chrony-keys" in played.output and SECRET not in played.output + path.read_text()
    site = load(path)
    (entry,) = site["cnf_pools"]
    assert site["cnf_networks"] == [{**NETWORK, "resource_name": "sriov9"}]
    assert entry["flavor"] == {**FLAVOR, "public": True, "aggregate": {**AGGREGATE, "metadata": {"sriov": "true"}}}
    assert entry["profile"].items() >= {**PROFILE_BY_HAND, "reserved_count": 2}.items()
    assert (entry["node_config"], entry["networks"]) == (NODE_CONFIG_BY_HAND, [NETWORK["name"]])

    def deploy():
        played = run_playbook(playbook("deploy"), "-e", f"@{path}", "-e", f"cnf_report_dir={folder}")
        assert played.code == 0, played.output[-4000:]
        return played.changed

    assert deploy()
    assert succeed("site_check", as_options(site))["pending"] == []
    assert not (os.environ.get("CNF_ALL_EDITS") and deploy())
    (after,) = nodes_with("openshift.io/sriov9")
    assert (after["status"]["nodeInfo"]["bootID"], lab.requests.boots_since(mark)) == (
        node["status"]["nodeInfo"]["bootID"],
        [],
    )
    again = succeed("site_import", {**as_options(given), "dest": str(path)})
    assert (again["changed"], again["pending"]) == (False, [])
    return True


def as_options(site):
    return {
        "hosted_cluster" if key == "cnf_cluster" else key.removeprefix("cnf_"): value for key, value in site.items()
    }
