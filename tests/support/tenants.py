"""Projects, and pods that a tenant might send to them."""

import contextlib

from lab import kube_state
from lab.api import ApiError
from support.running import succeed
from support.stages import on_guest_of, run_projects

VF = "openshift.io/n3"
OPT_IN = "clusterresourceoverrides.admission.autoscaling.openshift.io/enabled"
COMPUTE = {"requests.cpu": 6, "requests.memory": "12Gi", "limits.cpu": 8, "limits.memory": "16Gi"}
SIZES = {"defaults": {"cpu": "400m", "memory": "256Mi"}, "max": {"cpu": 4, "memory": "8Gi"}}
TIERS = {
    "free": {"tier": "free", "best_effort_pods": 2},
    "paid": {"tier": "paid", "hard": COMPUTE, **SIZES},
    "mixed": {"tier": "mixed", "best_effort_pods": 2, "hard": COMPUTE},
    "cnf": {"tier": "cnf", "hard": {**COMPUTE, f"requests.{VF}": 4, "requests.hugepages-1Gi": "16Gi"}, **SIZES},
}
SHORT_LIVED = {"max_deadline_seconds": 600, "hard": {"limits.cpu": 2, "limits.memory": "2Gi"}}


@contextlib.contextmanager
def emptied_afterwards(guest):
    """Deletes all that the block adds to the cluster. That is enough after projects, and a reset would boot a node."""
    before = kube_state.read(guest)
    yield guest
    kube_state.purge(guest, lambda key, _manifest: key not in before)


def project(namespace, tier, **changes):
    return {"namespace": namespace, **TIERS[tier], **changes}


def on_guest(*projects, **options):
    return {"hosted_cluster": {"name": "demo"}, "projects": list(projects), "timeout": 60, **options}


def deploy(*projects, check=False, **options):
    return succeed("quota_policy", on_guest(*projects, **options), check=check, diff=True)


def deploy_through(lab, send, *projects, timeout=60, **options):
    """Converges with `send(real_send, method, target, body, headers)` standing before the guest."""
    task = on_guest_of(lab, timeout=timeout)
    real_send = task.client.transport.send
    task.client.transport.send = lambda *request: send(real_send, *request)
    result = run_projects(task, projects, **options)
    return {**result, "warnings": [str(warning) for warning in task.problems.warnings]}


def size(cpu="1", memory="1Gi", more=None):
    return {name: value for name, value in {"cpu": cpu, "memory": memory, **(more or {})}.items() if value}


def container(name="main", limits=None, requests=None, **fields):
    return {"name": name, "image": "app", "resources": {"limits": limits, "requests": requests}, **fields}


def pod(limits=None, requests=None, **spec):
    return {"containers": [container("main", limits, requests)], **spec}


def manifest(kind, name, namespace=None, api_version="v1", **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, **body}


def run_pod(api, namespace, name, spec, **query):
    return api.create(manifest("Pod", name, namespace, spec=spec), **query)


def admission(api, namespace, spec):
    """The QoS class of a dry-run pod, or None if it is refused."""
    try:
        return run_pod(api, namespace, "dry-run", spec, dryRun="All")["status"]["qosClass"]
    except ApiError as error:
        assert error.status in (403, 422), error
        assert "resulted in error" not in str(error) and "serviceaccount" not in str(error), error
        return None


def quotas_are_counted(api, namespace):
    return all(quota["spec"]["hard"] == quota["status"].get("hard") for quota in api.list("ResourceQuota", namespace))
