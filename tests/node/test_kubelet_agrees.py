"""Seeded pods go through the real scheduler to the real kubelet, and no `yes` of the prediction may be wrong."""

import json
import os
import random
from collections import Counter

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.cpuset import parse_cpus
from support.guest import site
from support.workloads import checked, container, entry, plan, pod

PODS = int(os.environ.get("CNF_NODE_PODS", 40))  # for each kubelet
SEED = os.environ.get("CNF_NODE_SEED", "")
KUBELETS = {
    "single-numa-node": {},
    "single-numa-node by pod": {"kubelet_config": {"topologyManagerScope": "pod"}},
    "restricted": {"topology_policy": "restricted"},
    "best-effort": {"topology_policy": "best-effort"},
    "none": {"topology_policy": "none"},
}
# The kubelet hands out CPUs and memory when it admits a pod. With a handler that the runtime lacks, nothing is started.
UNSTARTED = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "none"}, "handler": "none"}


# Each of these is tried alone, before the seeded ones. They lie at the limits of what the kubelet admits.
LIMITS = [
    pod(container(cpu=6, memory="64Mi"), name="twice-six", initContainers=[container("first", 6, "64Mi")]),
    pod(container(cpu=4, memory="64Mi"), name="twice-four", initContainers=[container("first", 4, "64Mi")]),
    pod(container(cpu=2, memory="2800Mi"), name="all-memory"),
    pod(container(cpu=8, memory="3200Mi"), name="wide", initContainers=[container("first", "100m", "64Mi")]),
]


def random_container(chance, name, cpus, **fields):
    # The plan gives a NUMA node about 2800Mi for pods, and the node 5556Mi. The kernel leaves less.
    memory = chance.choice([64] * 16 + [512, 1024, 1400, 1400, 2000, 2500, 2780, 3200, 5500])
    pages = chance.choice(
        [{}] * 14 + [{"hugepages-1Gi": "1Gi"}, *({"hugepages-2Mi": f"{n}Mi"} for n in (64, 256, 300))]
    )
    return container(name, chance.choice(cpus), f"{memory}Mi", pages, **fields)


def random_pod(chance, name):
    small = ["100m", "100m", "100m", 1, 2, 2, 2, 2, 4, 6]
    first = [
        random_container(chance, f"first-{at}", small, **chance.choice([{}, {"restartPolicy": "Always"}]))
        for at in range(chance.choice([0, 0, 1, 1, 1, 2]))
    ]
    main = [random_container(chance, "app", ["500m", "500m", 1, 2, 2, 2, 2, 2, 3, 4, 4, 4, 6, 8])]
    main += [random_container(chance, "helper", small[:7]) for _ in range(chance.random() < 0.25)]
    if chance.random() < 0.1:
        chance.choice(first + main)["resources"]["requests"] = {"cpu": "50m"}
    return pod(*main, name=name, initContainers=first)


def trials(guest, chance):
    """Each pod, the pods that the node held, what became of it, and its QoS class and exclusive CPUs."""
    guest.api.apply(UNSTARTED)
    beside = []
    for manifest in [*LIMITS, *(random_pod(chance, f"pod-{number}") for number in range(PODS))]:
        outcome, live = guest.submit({**manifest, "spec": {**manifest["spec"], "runtimeClassName": "none"}})
        cpus = guest.exclusive_cpus(live) if outcome == "admitted" else {}
        given = {name: len(parse_cpus(held)) for name, held in cpus.items()}
        yield manifest, beside, outcome, [live["status"].get("qosClass"), given]
        stays = outcome == "admitted" and len(beside) < 2 and manifest not in LIMITS
        beside = [*beside, manifest] if stays else []
        guest.remove_pods(but=[one["metadata"]["name"] for one in beside])


def judged(kubelet, manifest, beside, outcome, given):
    """The prediction's answer, and how it was wrong, if it was."""
    pool = plan({**site.PROFILE, **KUBELETS[kubelet]}, replicas=1, networks=[], flavor=site.FLAVOR)
    entries = [entry(one, name=one["metadata"]["name"], pinned=False) for one in [*beside, manifest]]
    prediction = checked(*entries, pool=pool)[0][-1]["prediction"]
    errors = [found["reason"] for found in prediction["findings"] if found["severity"] == "error"]
    answer, (figures,) = "no" if errors else prediction["scheduled"], prediction["pods"]
    named = [figures["qos_class"], figures["exclusive_cpus"]]
    wrong = (answer == "no" or given != named) if outcome == "admitted" else answer == "yes"
    # Beside other pods, or where a part is unknown, the kubelet may meet another obstacle first.
    if answer == "no" and outcome.endswith("Error") and not beside and prediction["scheduled"] != "unknown":
        wrong = outcome not in " ".join(errors)
    return answer, wrong and f"{answer} {errors} {named}, but {outcome} {given}: {json.dumps([*beside, manifest])}"


@pytest.mark.parametrize("kubelet", KUBELETS)
def test_no_answer_is_wrong(booted, kubelet, tell, tmp_path):
    booted.set_kubelet(site.rendered(**KUBELETS[kubelet]))
    tried = list(trials(booted, random.Random(kubelet + SEED)))
    (tmp_path / "trials.json").write_text(json.dumps({kubelet: tried}))
    answers, wrong = zip(*(judged(kubelet, *trial) for trial in tried))
    counts = Counter(f"{answer} and {trial[2]}" for answer, trial in zip(answers, tried))
    tell(f"{kubelet}: " + ", ".join(f"{count} {what}" for what, count in sorted(counts.items())))
    assert not any(wrong), "\n".join(filter(None, wrong))
    assert counts["yes and admitted"] > PODS / 10
