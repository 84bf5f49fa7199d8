"""A run that is killed after any of its writes is finished, or undone, by the next."""

import math

import pytest
from lab.faults import Cut
from support.workloads import container, entry, pod, simple

CLUSTER_ROLE = {**simple("ClusterRole", "killed"), "apiVersion": "rbac.authorization.k8s.io/v1"}
KINDS = ("Pod", "ConfigMap", "ServiceAccount", "ClusterRole")


def site(tenant, *more, **fields):
    namespace = {**simple("Namespace", tenant.name), "metadata": {"name": tenant.name, "labels": {"team": "upf"}}}
    own = pod(container(**fields), serviceAccountName="app")
    return entry(namespace, simple("ServiceAccount", "app"), CLUSTER_ROLE, own, *more)


def owned(tenant):
    found = (one for kind in KINDS for one in tenant.guest.list(kind, tenant.name, labels="cnf.tuning/workload=app"))
    return [one["metadata"]["name"] for one in found]


@pytest.fixture
def cut_off(lab, tenant):
    """Runs the module, and lets nothing through after that many writes. Says whether the run was cut off."""
    cut = Cut()

    def run(writes, workload, **options):
        cut.left = writes
        result = tenant.run(workload, env=proxy.env, retry_timeout=0, **options)
        assert result["failed"] == (not cut.left), result.get("msg")
        cut.left = math.inf
        return result["failed"]

    with lab.faults(cut) as proxy:
        yield run


def test_runs_that_are_each_cut_off_after_one_write_make_each_write_once(tenant, cut_off):
    def count_runs(workload, **options):
        planned = tenant.deploy(workload, check=True, **options)["changes"]
        assert [cut_off(1, workload, **options) for _run in range(len(planned) + 1)] == [True] * len(planned) + [False]
        return len(planned)

    tenant.name += "-new"
    assert count_runs(site(tenant, simple("ConfigMap", "old"))) == 5
    edited = site(tenant, workingDir="/srv")
    assert count_runs(edited, allow_disruption=True) == 3
    assert tenant.get("Pod", "app")["spec"]["containers"][0]["workingDir"] == "/srv"
    assert count_runs(edited, state="absent") == 4
    assert (tenant.guest.get("Namespace", tenant.name), owned(tenant)) == (None, [])


def test_a_removal_after_a_kill_at_each_write_leaves_nothing(tenant, cut_off):
    tenant.label({"team": "core"})
    before = tenant.metadata()
    for writes in range(1, 5):
        assert cut_off(writes, site(tenant))
        assert len(owned(tenant)) == writes - 1
        tenant.deploy(site(tenant), state="absent")
        assert (tenant.metadata(), owned(tenant)) == (before, [])
