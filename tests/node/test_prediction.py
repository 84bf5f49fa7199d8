"""Seeded pods go through the real scheduler to the real kubelet, and no `yes` of the prediction may be wrong."""

import os
import random
from collections import Counter

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.cpuset import parse_cpus
from ansible_collections.cnf.tuning.plugins.module_utils._core.quantity import parse_quantity
from support.guest import machine, site
from support.workloads import checked, container, entry, plan, pod

PODS = int(os.environ.get("CNF_NODE_PODS", 40))  # for each kubelet
KUBELETS = {
    "single-numa-node": {"topology_policy": "single-numa-node"},
    "single-numa-node, scope pod": {
        "topology_policy": "single-numa-node",
        "kubelet_config": {"topologyManagerScope": "pod"},
    },
    "restricted": {"topology_policy": "restricted"},
    "best-effort": {"topology_policy": "best-effort"},
    "none": {"topology_policy": "none"},
}
# The kubelet hands out CPUs and memory when it admits a pod. With a handler that the runtime lacks, nothing is started.
UNSTARTED = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "none"}, "handler": "none"}


def random_container(chance, name, cpus, **fields):
    # A NUMA node has about 2700Mi for pods, and the node twice that.
    memory = chance.choice([64] * 12 + [512, 1024, 1400, 2000, 2500, 2700, 2800, 3200, 5500])
    pages = chance.choice([{}] * 9 + [{"hugepages-1Gi": "1Gi"}, *({"hugepages-2Mi": f"{n}Mi"} for n in (64, 256, 300))])
    return container(name, chance.choice(cpus), f"{memory}Mi", pages, **fields)


def random_pod(chance, name):
    small = ["100m", "100m", 1, 2, 2, 2, 4]
    first = [
        random_container(chance, f"first-{at}", small, **chance.choice([{}, {"restartPolicy": "Always"}]))
        for at in range(chance.choice([0, 0, 1, 1, 2]))
    ]
    main = [random_container(chance, "app", ["500m", 1, 2, 2, 2, 2, 3, 4, 4, 4, 6, 8])]
    main += [random_container(chance, "helper", small) for _ in range(chance.random() < 0.3)]
    if chance.random() < 0.1:
        chance.choice(first + main)["resources"]["requests"] = {"cpu": "50m"}
    return pod(*main, name=name, initContainers=first)


def predicted(manifests, pool):
    """The answer for the last pod, the refusals that it names, and the pod's figures."""
    workloads, _problems = checked(*(entry(one, name=one["metadata"]["name"], pinned=False) for one in manifests), pool=pool)
    prediction = workloads[-1]["prediction"]
    errors = " ".join(found["reason"] for found in prediction["findings"] if found["severity"] == "error")
    return "no" if errors else prediction["scheduled"], errors, prediction["pods"][0]


def pages_asked(manifest):
    return {
        (one["name"], name): parse_quantity(amount)
        for one in manifest["spec"]["initContainers"] + manifest["spec"]["containers"]
        for name, amount in one["resources"]["limits"].items()
        if name.startswith("hugepages-")
    }


@pytest.mark.parametrize("kubelet", KUBELETS)
def test_no_yes_is_wrong(tuned_guest, kubelet, counts):
    guest, chance = tuned_guest, random.Random(kubelet + os.environ.get("CNF_NODE_SEED", ""))
    options = {**site.PROFILE, **KUBELETS[kubelet]}
    pool = plan(options, replicas=1, networks=[], flavor={"name": "guest", "disk": 8, **machine.FLAVOR})
    guest.set_kubelet(site.rendered(**options))
    guest.api.apply(UNSTARTED)
    outcomes, wrong, beside = Counter(), [], []
    for number in range(PODS):
        manifest = random_pod(chance, f"pod-{number}")
        answer, errors, figures = predicted([*beside, manifest], pool)
        outcome, real = guest.submit({**manifest, "spec": {**manifest["spec"], "runtimeClassName": "none"}})
        outcomes[answer, outcome] += 1
        said = f"{manifest} beside {beside}: predicted {answer} ({errors}), but {outcome} {real['status'].get('message')}"
        if outcome == "admitted":
            cpus = guest.given("cpu").get(real["metadata"]["uid"], {})
            given = real["status"]["qosClass"], {name: len(parse_cpus(held)) for name, held in cpus.items()}
            if answer == "no" or given != (figures["qos_class"], figures["exclusive_cpus"]):
                wrong.append(f"{said}, as {given}")
        elif answer == "yes":
            wrong.append(said)
        # The prediction is for a node that holds only the pods which it has placed.
        beside = [*beside, manifest] if (answer, outcome) == ("yes", "admitted") else beside
        if len(beside) == 3 or (beside and beside[-1] is not manifest) or outcome == "admitted" != answer == "unknown":
            beside = []
        guest.remove_pods(but=[one["metadata"]["name"] for one in beside])
    guest.remove_pods()
    counts[kubelet] = outcomes
    assert not wrong, "\n\n".join(wrong)
    assert outcomes["yes", "admitted"] > PODS / 5
