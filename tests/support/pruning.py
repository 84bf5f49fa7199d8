"""Sites that differ by renames and removals, and the comparison of a pruned lab with one that never had the rest."""

import copy
import json
import os
import re

from lab.sim.knobs import Knobs
from support.sites import comparable, example_site, lasting_differences, play

PRUNE = ("-e", "cnf_prune=true", "-e", "cnf_allow_disruption=true")
EVERY_PAIR = bool(os.environ.get("CNF_ALL_EDITS"))
# The SR-IOV operator keeps the state of a node for half an hour after the node has gone.
_COUNTED = ("ReplicaSets", "ControllerRevisions", "InstallPlans", "Secrets", "SriovNetworkNodeStates")
_RECORD = "cnf.tuning/workloads"
DATABASE = [
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"a": "b"}},
    {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "db"},
        "spec": {
            "selector": {"matchLabels": {"app": "db"}},
            "template": {
                "metadata": {"labels": {"app": "db"}},
                "spec": {
                    "containers": [
                        {"name": "db", "image": "db", "resources": {"limits": {"cpu": "300m", "memory": "64Mi"}}}
                    ]
                },
            },
        },
    },
]


def base_site(platform):
    """The example with one node, an attachment, and a second workload in a namespace that has no tier."""
    site = example_site(replicas=1)
    site["cnf_cluster"]["platform"] = platform
    site["cnf_networks"][0]["attachments"] = [{"namespace": "cnf"}]
    site["cnf_projects"][0]["hard"]["requests.openshift.io/n3"] = 1
    site["cnf_pools"][0]["flavor"]["aggregate"] = {
        "name": "nfv",
        "hosts": ["nfv-0", "nfv-1"],
        "metadata": {"nfv": "true"},
    }
    site["cnf_workloads"].append(
        {"name": "store", "namespace": "apps", "pool": "demo-cnf", "pinned": False, "definition": DATABASE}
    )
    return site


def renamed(site, **names):
    """Wherever a whole value, or the end of a resource's name, is an old name. `_` in a key stands for `-` or `.`."""
    text = json.dumps(site)
    for old, new in names.items():
        text = re.sub(rf'(?<=["/]){old.replace("_", "[-.]")}(?=")', new, text)
    return json.loads(text)


def with_everything_renamed(site):
    other = renamed(site, demo_cnf="edge", m1_xlarge_nfv="nfv.b", n3="n6", cnf="upf", store="records")
    other["cnf_projects"][0]["tier"], other["cnf_networks"][0]["vlan"] = (
        "cnf",
        106,
    )  # the tier is named like the project
    other["cnf_workloads"][0]["name"] = "forwarder"
    return other


def with_workloads_renamed(site):
    other = renamed(site, store="records")
    other["cnf_workloads"][0]["name"] = "forwarder"
    return other


def with_the_network_renamed(site):
    return renamed(site, n3="n6")


def with_the_flavor_renamed(site):
    return renamed(site, m1_xlarge_nfv="nfv.b")


def with_the_pool_renamed_but_not_its_profile(site):
    other = renamed(site, demo_cnf="edge")
    other["cnf_pools"][0]["profile"]["name"] = "demo-cnf"
    return other


def with_more_of_everything(site):
    more, other = with_everything_renamed(site), copy.deepcopy(site)
    for variable in ("cnf_networks", "cnf_pools", "cnf_projects"):
        other[variable] += more[variable]
    other["cnf_workloads"] += more["cnf_workloads"][:1]
    return other


def with_nothing(site):
    return {**site, "cnf_networks": [], "cnf_pools": [], "cnf_projects": [], "cnf_workloads": []}


OTHERS = (
    with_everything_renamed,
    with_workloads_renamed,
    with_the_network_renamed,
    with_the_flavor_renamed,
    with_the_pool_renamed_but_not_its_profile,
    with_more_of_everything,
    with_nothing,
)


def deploy(site, folder, *arguments, code=0, env=None):
    played = play("deploy", site, folder, *arguments, env=env)
    assert played.code == code, played.output[-8000:]
    return played


def end_state(lab, kept=()):
    """Without the namespaces that pruning keeps, and without the history that controllers keep of any edit."""
    found = {}
    for key, item in comparable(lab.snapshot()).items():
        place = key.rpartition(" ")[2].partition("/")[0]
        if place in kept or place in _COUNTED or ": MachineConfig rendered-" in key:
            continue
        if isinstance(item, dict) and ": Deployment " in key:
            item["metadata"]["annotations"].pop("deployment.kubernetes.io/revision", None)
        if key.startswith("cloud: flavor "):  # which of an aggregate's flavors came first
            item[0]["extra_specs"].pop("cnf_tuning:added:new-aggregate:nfv", None)
        if ": Namespace " in key and (notes := item["metadata"].get("annotations", {})).get(_RECORD):
            notes[_RECORD] = json.loads(notes[_RECORD])["workloads"]  # a kept namespace no longer counts as made by us
        if key.startswith("cloud: trunk "):  # named after its machine
            key, item = "cloud: trunks", found.get("cloud: trunks", 0) + 1
        found[key] = item
    return found


def there_and_back(lab, site, folder):
    """Deploys the site alone. Then each of the others, and the site again, which must end as it did alone."""
    with Knobs(lab.dir).using(speed=8):
        deploy(site, folder, *PRUNE)
        alone = end_state(lab, ["upf"])
        for other in OTHERS:
            deploy(other(site), folder, *PRUNE)
            deploy(site, folder, *PRUNE)
            differences = lasting_differences(lambda: end_state(lab, ["upf"]), alone)
            assert not differences, f"{other.__name__}\n{differences}"
