"""Pools and manifests for the tests of workloads."""

from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.networks import check_networks
from ansible_collections.cnf.tuning.plugins.module_utils._model.pools import check_pools
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.projects import check_projects
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.entries import check_workloads, predict_offline
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.cluster import Hosted
from ansible_collections.cnf.tuning.plugins.module_utils._stages.pools.resolve import resolve_pools

NETWORK = {"name": "n3", "id": "33333333-3333-4333-8333-333333333333"}
POOL = {
    "name": "demo-cnf",
    "replicas": 2,
    "networks": ["n3"],
    "flavor": {"name": "nfv", "vcpus": 8, "ram": 16384, "disk": 100, "threads_per_core": 2},
    "profile": {"reserved_count": 2, "hugepages": [{"size": "1G", "count": 4, "node": 0}]},
}


def plan(profile=(), network=(), **changes):
    """The plan of POOL with changes. `profile` is merged into the usual one; None stands for no profile."""
    problems = Problems()
    pool = {**POOL, "profile": None if profile is None else {**POOL["profile"], **dict(profile)}, **changes}
    networks = check_networks([{**NETWORK, **dict(network)}], "networks", problems)
    targets = resolve_pools(check_pools([pool], networks, "pools", problems), problems, Hosted(), exact=False)
    problems.raise_errors()
    return targets[0].plan()


def container(name="app", cpu=2, memory="1Gi", more=(), **fields):
    limits = {key: value for key, value in {"cpu": cpu, "memory": memory, **dict(more)}.items() if value is not None}
    return {"name": name, "image": "app", "resources": {"limits": limits}, **fields}


def template(*containers, annotations=None, **spec):
    metadata = {"annotations": annotations} if annotations else {}
    return {"metadata": metadata, "spec": {"containers": list(containers) or [container()], **spec}}


def pod(*containers, name="app", **spec):
    made = template(*containers, **spec)
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, **made["metadata"]}, "spec": made["spec"]}


def controller(kind, *containers, name="app", own=(), **spec):
    """`own` holds fields of the controller's spec, and `spec` those of its pod."""
    made = template(*containers, **spec)
    made["metadata"]["labels"] = {"app": name}
    selector = {} if kind == "Job" else {"selector": {"matchLabels": {"app": name}}}
    return {
        "apiVersion": "batch/v1" if kind == "Job" else "apps/v1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": {**selector, "template": made, **dict(own)},
    }


def deployment(*containers, replicas=1, **fields):
    return controller("Deployment", *containers, own={"replicas": replicas}, **fields)


def simple(kind, name, **content):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **content}


def entry(*manifests, name="app", namespace="cnf", **options):
    source = {"definition": list(manifests)} if manifests else {}
    return {"name": name, "namespace": namespace, "pool": POOL["name"], **source, **options}


def checked(*entries, pool=None, project=None):
    """The checked workloads as mappings, each with its prediction, and the problems."""
    problems = Problems()
    projects = check_projects([{"namespace": "cnf", "tier": "cnf", **project}] if project else [], "projects", problems)
    problems.raise_errors()
    problems = Problems()
    workloads = check_workloads(list(entries), [pool or plan()], projects, "cnf_workloads", problems)
    predictions = predict_offline(workloads, problems)
    return [{**vars(one), "prediction": found} for one, found in zip(workloads, predictions)], problems
