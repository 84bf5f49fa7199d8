import re

from support.running import run_module, succeed

BURN = ["sh", "-c", "trap exit TERM; while :; do :; done"]


def spec(cpu=None, request=None, **container):
    limits = {"cpu": cpu, "memory": "64Mi"} if cpu else {}
    resources = {"limits": limits, "requests": {**limits, "cpu": request} if request else limits}
    return {"containers": [{"name": "app", "resources": resources, **container}]}


def from_files(kubelet, **options):
    known = succeed("node_info", {"kubeconfig": kubelet.kubeconfig, "name": kubelet.name, "namespaces": ["default"]})
    given = {"root": str(kubelet.root), "pods": known["pods"], "kubelet_version": known["kubelet_version"]}
    return run_module("cfs_quota_check", {**given, **options})


def from_api(kubelet, **options):
    return run_module("cfs_quota_check", {"kubeconfig": kubelet.kubeconfig, "namespaces": ["default"], **options})


def judged(result):
    return {row["pod"]: (row["verdict"], row["effective_millicores"]) for row in result["containers"]}


def both_say(kubelet, wanted):
    """cAdvisor's copy of a quota can be some seconds old."""
    result = from_files(kubelet)
    assert (judged(result), result["warnings"]) == (wanted, [])
    kubelet.wait(f"the API to say {wanted}", lambda: judged(from_api(kubelet)) == wanted)
    return result["containers"]


def test_healthy_pods_of_each_class_give_no_finding(kubelet):
    sidecar = {**spec("50m")["containers"][0], "name": "sidecar", "restartPolicy": "Always"}
    setup = {**spec("400m")["containers"][0], "name": "setup", "command": ["true"]}
    specs = {
        "tiny": spec("5m", "5m"),
        "burstable": spec(1, "10m"),
        "best-effort": spec(),
        "with-sidecar": {**spec("200m"), "initContainers": [sidecar, setup]},
        "pod-level": {**spec(), "resources": spec("150m")["containers"][0]["resources"]},
    }
    effective = {"tiny": 10, "burstable": 1000, "best-effort": None, "with-sidecar": 50, "pod-level": 150}
    with kubelet.pods(specs) as pods:
        assert {pod["status"]["qosClass"] for pod in pods.values()} == {"Guaranteed", "Burstable", "BestEffort"}
        rows = both_say(kubelet, {pod: ("ok", millicores) for pod, millicores in effective.items()})
    assert [(row["verdict"], row["notes"]) for row in rows] == [("ok", [])] * 6


def test_a_quota_on_exclusive_cpus(kubelet):
    with kubelet.pods({"pinned": spec(1)}) as pods:
        (row,) = both_say(kubelet, {"pinned": ("ok", None)})
        assert (row["pinned"], row["cpus"]) == (True, kubelet.exclusive_cpus(pods["pinned"])["app"])
        kubelet.set_quota(row["cgroup"].rpartition("/")[0], 100000)
        both_say(kubelet, {"pinned": ("pinned_with_quota", 1000)})


def test_a_pod_whose_quotas_are_lifted_exceeds_its_limit(kubelet, play_over_ssh):
    def sample():
        with kubelet.favoured():
            return from_files(kubelet, sample_seconds=2)["containers"][0]

    with kubelet.pods({"greedy": spec("200m", command=BURN)}):
        held = sample()
        assert (held["verdict"], held["over_limit"]) == ("ok", False) and held["usage_millicores"] > 0
        assert held["throttling"]["nr_periods"] > 0
        kubelet.set_quota(held["cgroup"], None)
        noted = sample()
        assert (noted["verdict"], noted["over_limit"], len(noted["notes"])) == ("ok", False, 1)
        kubelet.set_quota(held["cgroup"].rpartition("/")[0], None)
        lifted = sample()
        assert lifted["over_limit"] and lifted["usage_millicores"] > 300
        both_say(kubelet, {"greedy": ("unenforced", None)})
        with kubelet.favoured():
            kubelet.wait("an excess", lambda: from_api(kubelet, sample_seconds=1)["containers"][0]["over_limit"])
        played = play_over_ssh([{"import_role": {"name": "cnf.tuning.cfs_audit"}, "vars": {"cfs_audit_source": "ssh"}}])
    assert played.code == 2 and re.search(r"worker-0 +default/greedy/app +unenforced +200m", played.output), (
        played.output
    )
