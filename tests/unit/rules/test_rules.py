"""The design rules: what breaks each, and that its edit mends the site."""

import copy
import os
import random
import re

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import ValidationError
from ansible_collections.cnf.tuning.plugins.module_utils._model.rules.table import SETS
from ansible_collections.cnf.tuning.plugins.module_utils._platform.choice import platform_of
from ansible_collections.cnf.tuning.plugins.module_utils._site.arguments import SITE_ARGUMENTS
from ansible_collections.cnf.tuning.plugins.module_utils._site.offline import plan_site
from ansible_collections.cnf.tuning.plugins.module_utils._stages.base import Context
from support.workloads import container, controller, deployment, entry, pod

RULES = {rule.name: rule for rules in SETS.values() for rule in rules}
ISOLATING = {f"{name}.crio.io": "disable" for name in ("cpu-load-balancing", "irq-load-balancing")}
PINNED = {"annotations": ISOLATING, "runtimeClassName": "performance-demo-cnf"}
EXEC = {"exec": {"command": ["true"]}}
SERVER = "CPU NODE SOCKET CORE\n" + "".join(f"{cpu} {cpu % 8 // 4} {cpu % 8 // 4} {cpu % 8}\n" for cpu in range(16))
FLAVOR = {"name": "nfv", "vcpus": 16, "ram": 65536, "disk": 100, "threads_per_core": 2}
GOOD = {
    "networks": [{"name": "n3", "physical_network": "sriov0", "vlan": 103, "cidr": "198.51.100.0/24"}],
    "sriov": {"approval": "Manual", "injector_match_condition": True},
    "pools": [
        {
            "name": "demo-cnf",
            "replicas": 12,
            "networks": ["n3"],
            "flavor": FLAVOR,
            "profile": {
                "reserved_count": 2,
                "hugepages": [{"size": "1G", "count": 4}],
                "topology_policy": "single-numa-node",
                "realtime_hint": False,
                "additional_kernel_args": ["module_blacklist=irdma"],
                "kubelet_config": {"systemReserved": {"memory": "11Gi"}},
            },
            "node_config": {"kdump": True},
        }
    ],
    "workloads": [],
    "rules": {"sets": list(SETS)},
}


def merge(target, patch):
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif key == "containers":
            for part in value:
                merge(next(one for one in target[key] if one["name"] == part["name"]), part)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = copy.deepcopy(value)
    return target


def site(*manifests, pool=(), more=(), **profile):
    made = copy.deepcopy(GOOD)
    merge(made["pools"][0], {"profile": profile})
    merge(made["pools"][0], dict(pool))
    made["workloads"] = [entry(*copy.deepcopy(manifests), pinned=False)] if manifests else []
    return merge(made, dict(more))


def metal(*manifests, **profile):
    nodes = {"nodes": ["worker-0"], "flavor": None, "replicas": None, "networks": None}
    return site(*manifests, pool=nodes, more={"platform": "standalone"}, **{"topology": SERVER, **profile})


def imported(annotation=None, **spec):
    annotations = {"kubeletconfig.experimental": annotation} if annotation else {}
    definition = {
        "apiVersion": "performance.openshift.io/v2",
        "kind": "PerformanceProfile",
        "metadata": {"name": "demo-cnf", "annotations": annotations},
        "spec": {"cpu": {"reserved": "0-1", "isolated": "2-15"}, **spec},
    }
    return site(**dict.fromkeys(GOOD["pools"][0]["profile"]), definition=definition)


def budget(name="app", app="app", **limits):
    spec = {"selector": {"matchLabels": {"app": app}}, **limits}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec}


def shared(name="app", **fields):
    return container(name, "500m", **fields)


def replicas(count, *budgets, **options):
    return site(deployment(shared(), replicas=count), *budgets, **options)


def in_two_zones(made):
    made["pools"][0]["availability_zone"] = "a"
    made["pools"].append({**copy.deepcopy(made["pools"][0]), "name": "second", "availability_zone": "b"})
    return made


def generated(profile=(), **options):
    return site(more={"workloads": [entry(testpmd={"network": "n3", **options})]}, **dict(profile))


def judge(given):
    """The results by rule, for the last subject that is not the second pool. Only rules may refuse the site."""
    params = {**{key: rule.get("default") for key, rule in SITE_ARGUMENTS.items()}, "release": None, "dest": None}
    cluster = {"name": "demo", "namespace": "clusters", "platform": given.get("platform", "hosted")}
    task = Context(platform=platform_of({"hosted_cluster": cluster}))
    try:
        rules = plan_site(task, {**params, **copy.deepcopy(given)})["rules"]
    except ValidationError as refusal:
        assert [str(one) for one in refusal.problems if one.code not in RULES] == []
        rules = refusal.result["rules"]
    return {one["rule"]: one for one in rules["results"] if one["subject"] != "second"}


def apply(given, edits):
    for edit in edits:
        variable, index = re.fullmatch(r"cnf_(\w+)(?:\[(\d+)\])?", edit["variable"]).groups()
        target = given.setdefault(variable, {}) if index is None else given[variable][int(index)]
        if "kind" in edit["patch"]:
            target["definition"].append(edit["patch"])
            continue
        if edit["object"]:
            [target] = (
                one for one in target["definition"] if f"{one['kind']} {one['metadata']['name']}" == edit["object"]
            )
        merge(target, edit["patch"])
    return given


REALTIME = {"realtime_kernel": True, "realtime_hint": True}
LISTED = {"reserved_count": None}
BOOKED = {"systemReserved": {"memory": "1Gi"}, "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1624Mi"}}]}
NIGHTLY = {
    "apiVersion": "batch/v1",
    "kind": "CronJob",
    "metadata": {"name": "app"},
    "spec": {"schedule": "@daily", "jobTemplate": {"spec": controller("Job")["spec"]}},
}
BREAKING = [
    ("performance-profile", site(pool={"profile": None}), "no profile"),
    (
        "performance-profile",
        site(kubelet_only=True, hugepages=None, realtime_hint=None, additional_kernel_args=None),
        "only a KubeletConfig",
    ),
    ("all-cpus-assigned", site(**LISTED, reserved="0-1", isolated="2-11"), "CPUs 12-15 are neither"),
    ("all-cpus-assigned", site(offlined_count=2), "are neither"),
    ("all-cpus-assigned", site(shared="2-3", mixed_cpus=True), "CPUs 2-3"),
    ("all-cpus-assigned", imported(cpu={"reserved": "0-1", "isolated": "2-13", "offlined": "14-15"}), "CPUs 14-15"),
    ("whole-cores", site(**LISTED, reserved="0-2"), "CPUs 2-3 are partly"),
    ("whole-cores", metal(**LISTED, reserved="0-1"), "CPUs 0-1,8-9 are partly"),
    ("reserved-core", site(**LISTED, reserved="0,2"), "no whole core"),
    ("first-cores-reserved", site(**LISTED, reserved="2-3"), "CPUs 0-1"),
    ("first-cores-reserved", site(pool={"flavor": {"numa_nodes": 2}}, reserved_count=4), "CPUs 8-9"),
    ("first-cores-reserved", metal(offlined="4,12"), "CPUs 4,12"),
    ("system-reserved-memory", site(kubelet_config=None), "reserves 500Mi"),
    ("system-reserved-memory", site(kubelet_config={"systemReserved": {"memory": "11G"}}), "reserves 11G "),
    ("system-reserved-memory", site(kubelet_config=BOOKED), "reserves 1Gi"),
    ("system-reserved-memory", site(pool={"flavor": {"ram": 16384}}, kubelet_config=None), '"nfv.27g"'),
    ("system-reserved-memory", site(pool={"flavor": {"ram": 16384, "numa_nodes": 2}}, kubelet_config=None), "38912"),
    (
        "system-reserved-memory",
        site(
            pool={"flavor": {"ram": 131072, "numa_nodes": 2}},
            kubelet_config=None,
            hugepages=[{"size": "1G", "count": 56, "node": 0}],
        ),
        "150g",
    ),
    ("system-reserved-memory", imported('{"maxPods": 100}'), "maxPods: 100"),
    ("system-reserved-memory", site(kubelet_config=None, annotations={"kubeletconfig.experimental": "{}"}), "500Mi"),
    (
        "system-reserved-memory",
        site(pool={"node_config": {"allowed_unsafe_sysctls": ["net.core.somaxconn"]}}, kubelet_config=None),
        "500Mi",
    ),
    ("topology-policy", site(topology_policy=None), "best-effort"),
    ("topology-policy", imported(numa={"topologyPolicy": "restricted"}), "restricted"),
    ("irq-load-balancing", site(globally_disable_irq_load_balancing=True), "interrupts"),
    ("realtime-kernel", site(**REALTIME), "real-time kernel"),
    ("realtime-hint", site(realtime_hint=None), "realTime hint"),
    ("realtime-hint", site(realtime_hint=None, power_mode="low-latency", realtime_kernel=True), "leave out"),
    ("power-hints", metal(), "perPodPowerManagement"),
    ("power-hints", metal(realtime_hint=None, power_mode="ultra-low-latency"), '"low-latency"'),
    ("huge-pages", site(hugepages=None), "no huge pages"),
    ("irdma-blacklisted", site(additional_kernel_args=None), "irdma"),
    ("irdma-blacklisted", site(additional_kernel_args=["module_blacklist=irdma", "module_blacklist=a"]), "=a,irdma"),
    ("kernel-arguments", site(additional_kernel_args=["intel_idle.max_cstate=0 audit=0"]), "adds audit=0"),
    ("kernel-arguments", site(disable_smt=True), "adds nosmt"),
    ("kernel-arguments", imported(additionalKernelArgs=["audit=0"]), "adds audit=0"),
    ("user-level-networking", site(user_level_networking=True, net_devices=[{"interface_name": "eth1"}]), "queues"),
    ("kdump", site(pool={"node_config": None}), "no dump"),
    ("container-runtime", site(pool={"node_config": {"container_runtime": {"defaultRuntime": "runc"}}}), "runc"),
    ("sriov-webhooks", site(more={"sriov": {"enable_webhook": False}}), "enable_webhook off"),
    ("sriov-drain", site(more={"sriov": {"disable_drain": True}}), "under its pods"),
    ("sriov-injector-gate", site(more={"sriov": None}), "injector_match_condition: true"),
    ("sriov-subscription", site(more={"sriov": None}), "Automatic approval"),
    ("sriov-subscription", site(more={"sriov": {"channel": "4.20"}}), "channel 4.20"),
    ("whole-core-requests", site(pod(container(cpu=3)), topology_policy=None), "asks for 3 CPUs"),
    ("whole-core-requests", generated({"topology_policy": None}, cpus=3), "testpmd.cpus: 4"),
    ("cpu-isolation", site(pod()), "and a runtime class"),
    ("cpu-isolation", site(NIGHTLY), "CronJob app"),
    (
        "cpu-isolation",
        site(pod(**{**PINNED, "annotations": {**ISOLATING, "irq-load-balancing.crio.io": "true"}})),
        "lacks irq",
    ),
    ("exclusive-cpu-pool", site(pod(container(), shared("log"))), "Container log"),
    ("pinned-exec-probes", site(pod(container(startupProbe=EXEC))), "leave out spec.containers[app].startupProbe"),
    ("pinned-exec-probes", site(deployment(container(livenessProbe=EXEC, ports=[{"containerPort": 80}]))), "port: 80"),
    ("pinned-exec-probes", generated(), "testpmd.startup_probe: false"),
    ("exec-probe-period", site(pod(shared(readinessProbe={**EXEC, "periodSeconds": 9}))), "every 9 s"),
    ("exec-probe-count", site(deployment(shared(livenessProbe=EXEC, readinessProbe=EXEC), replicas=5)), "have 10"),
    ("exec-probe-count", site(controller("DaemonSet", shared(livenessProbe=EXEC))), "have 12"),
    ("container-requests", site(pod(container(cpu=None, memory=None))), "no cpu and no memory"),
    (
        "container-requests",
        site(pod({**shared(), "resources": {"requests": {"cpu": 0}, "limits": {"cpu": "50m"}}})),
        '"50m"',
    ),
    (
        "sys-nice",
        site(pod(container(securityContext={"capabilities": {"add": ["NET_RAW"]}})), **REALTIME),
        '"NET_RAW", ',
    ),
    ("sys-nice", generated(REALTIME), "testpmd.capabilities"),
    ("disruption-budget", replicas(1), "spec.replicas: 2"),
    ("disruption-budget", replicas(2, budget("other", "other", minAvailable=1)), "has no PodDisruptionBudget"),
    ("disruption-budget", replicas(2, budget(minAvailable=0)), "all pods"),
    ("disruption-budget", replicas(2, budget(minAvailable="25%")), "all pods"),  # 0.5 is rounded to 0
    ("disruption-budget", replicas(2, budget(minAvailable=3)), "keeps more pods"),
    ("disruption-budget", replicas(2, budget(maxUnavailable=2)), "all pods"),
    ("disruption-budget", replicas(2, budget(maxUnavailable="one")), "needs one of"),
    ("disruption-budget", in_two_zones(replicas(5, budget(maxUnavailable=2))), "one of 2 zones has 3"),
    ("budget-allows-drain", replicas(1, budget(minAvailable=1)), "never ends"),
    ("budget-allows-drain", replicas(3, budget(maxUnavailable=0)), "never ends"),
    ("budget-allows-drain", replicas(3, budget(minAvailable="70%")), "never ends"),  # 2.1 is rounded to 3
]


@pytest.mark.parametrize(("rule", "given", "words"), BREAKING, ids=[case[0] for case in BREAKING])
def test_a_broken_rule_names_an_edit_that_is_accepted_and_satisfies_it(rule, given, words):
    result = judge(given)[rule]
    assert result["status"] == ("failed" if RULES[rule].level == "required" else "warning")
    assert words in f"{result['message']} {result['mend']}"
    assert judge(apply(copy.deepcopy(given), result["edits"]))[rule]["status"] == "ok"


def test_every_rule_is_broken_by_a_case():
    assert RULES.keys() - {case[0] for case in BREAKING} == {"numa-aware-scheduler"}  # which is never known to be


def test_a_site_can_pass_every_rule():
    results = judge(site(deployment(replicas=2, **PINNED), budget(maxUnavailable=1)))
    others = {name: one["status"] for name, one in results.items() if one["status"] != "ok"}
    assert others == dict.fromkeys(("power-hints", "numa-aware-scheduler", "sys-nice"), "not_applicable")


@pytest.mark.parametrize("seed", range(300 if os.environ.get("CNF_ALL_EDITS") else 5))
def test_following_the_edits_ends_with_a_site_that_passes(seed):
    choose = random.Random(seed)
    given = copy.deepcopy(choose.choice(BREAKING)[1])
    written = [case["workloads"] for rule, case, _words in BREAKING if "budget" in rule]
    given["workloads"] = given["workloads"] or copy.deepcopy(choose.choice(written))
    merge(given, {"sriov": choose.choice([None, {}])})
    for key in choose.sample(["topology_policy", "additional_kernel_args", "kubelet_config"], choose.randint(0, 3)):
        given["pools"][0].get("profile", {}).pop(key, None)
    for _step in RULES:
        mendable = [one for one in judge(given).values() if one["edits"]]
        if not mendable:
            break
        # Whole cores are asked for before the kubelet is told to refuse anything else.
        first = [one for one in mendable if one["rule"] == "whole-core-requests"]
        apply(given, choose.choice(first or mendable)["edits"])
    assert [one["rule"] for one in judge(given).values() if one["status"] in ("failed", "warning")] == []


CUSTOM = {"apiVersion": "example.com/v1", "kind": "Amf", "metadata": {"name": "amf"}}
BARE = pod(container(cpu=None, memory=None))
RUNC = yaml.safe_load("""
apiVersion: machineconfiguration.openshift.io/v1
kind: ContainerRuntimeConfig
metadata: {name: runc}
spec: {containerRuntimeConfig: {defaultRuntime: runc}}
""")


def elsewhere(manifest):
    return site(more={"workloads": [entry(manifest, pool="workers")]})


def project(tier, **options):
    return {"projects": [{"namespace": "cnf", "tier": tier, **options}]}


PAID = {"hard": {"requests.cpu": 8, "requests.memory": "8Gi"}, "defaults": {"cpu": "500m", "memory": "512Mi"}}
BY_NAME = {"pool": {"flavor": "big"}}


@pytest.mark.parametrize(
    ("rule", "given", "status", "words"),
    [
        ("power-hints", site(), "not_applicable", "inside a VM"),
        ("irdma-blacklisted", site(pool={"networks": None}, additional_kernel_args=None), "not_applicable", "a VM"),
        ("whole-cores", site(pool={"flavor": {"threads_per_core": None}}), "not_applicable", "inside this VM"),
        ("first-cores-reserved", site(pool={"flavor": {"dedicated": False}}), "not_applicable", "vCPUs float"),
        ("huge-pages", site(pool={"profile": None}), "not_applicable", "no PerformanceProfile"),
        ("numa-aware-scheduler", metal(), "unknown", "2 NUMA nodes"),
        ("topology-policy", site(**BY_NAME), "unknown", "size of its flavor"),
        ("whole-cores", metal(topology=None), "unknown", "topology of its nodes"),
        ("sys-nice", site(pod(shared()), **BY_NAME, **REALTIME), "unknown", "size of its flavor"),
        ("whole-core-requests", site(pod(), **BY_NAME), "unknown", "size of its flavor"),
        *(
            (name, site(CUSTOM), "unknown", "Amf amf")
            for name in ("cpu-isolation", "exec-probe-count", "disruption-budget")
        ),
        ("container-runtime", site(pool={"node_config": {"manifests": [{"definition": RUNC}]}}), "failed", "Take"),
        ("sys-nice", elsewhere(pod(shared())), "unknown", "does not manage pool workers"),
        ("whole-core-requests", elsewhere(pod()), "unknown", "does not manage pool workers"),
        ("whole-core-requests", elsewhere(pod(shared())), "not_applicable", "no container"),
        ("cpu-isolation", elsewhere(pod()), "failed", "the owner of pool workers"),
        ("container-requests", elsewhere(BARE), "failed", "no cpu"),
        ("cpu-isolation", site(pod(container(), shared("log"))), "not_applicable", "no pod whose containers all"),
        ("cpu-isolation", site(pod(initContainers=[shared("init")])), "failed", "lacks"),
        ("cpu-isolation", site(pod(), pool={"profile": None}), "failed", "a profile first"),
        ("container-requests", site(BARE, more=project("paid", **PAID)), "ok", ""),
        ("container-requests", site(BARE, more=project("free")), "failed", "Use another tier"),
        ("exec-probe-period", site(pod(shared(livenessProbe=EXEC, startupProbe="yes"))), "ok", ""),
        ("exec-probe-count", site(deployment(shared(livenessProbe=EXEC), replicas=9)), "ok", ""),
        ("disruption-budget", replicas(1, budget(minAvailable=1)), "ok", ""),
        ("disruption-budget", replicas(3, budget(minAvailable="50%")), "ok", ""),
        ("disruption-budget", replicas(2, {**budget(), "spec": {"minAvailable": 1}}), "failed", "has no"),
        ("disruption-budget", replicas(2, budget(minAvailable=1, selector={})), "ok", ""),
        ("disruption-budget", in_two_zones(replicas(5, budget(minAvailable="40%"))), "ok", ""),
        ("disruption-budget", replicas(0), "not_applicable", "no Deployment"),
        ("budget-allows-drain", replicas(2, *(budget(name, maxUnavailable=1) for name in "ab")), "warning", "Keep one"),
        (
            "budget-allows-drain",
            replicas(1, deployment(shared(), name="b"), budget(minAvailable=1, selector={})),
            "ok",
            "",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rule_says_what_it_can_tell(rule, given, status, words):
    result = judge(given)[rule]
    assert (result["status"], words in f"{result['message']} {result['mend']}") == (status, True), result


def test_a_budget_covers_another_workload_of_its_namespace_only():
    given = replicas(2)
    given["workloads"].insert(0, entry(pod(shared(), name="b"), budget(minAvailable=1), name="b", pinned=False))
    assert judge(given)["disruption-budget"]["status"] == "ok"
    given["workloads"][0]["namespace"] = "other"
    assert judge(given)["disruption-budget"]["status"] == "failed"
