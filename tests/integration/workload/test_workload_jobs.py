"""Jobs with a TTL, on the real Job and TTL controllers. No container runs, so the tests end the pods."""

import pytest
from support.waiting import eventually
from support.workloads import container, controller, entry, pod


def site(ttl, **fields):
    own = {"ttlSecondsAfterFinished": ttl, "backoffLimit": 0}
    job = controller("Job", container(cpu="100m", **fields), name="migrate", own=own, restartPolicy="Never")
    return entry(pod(), job)


def end_the_job(tenant, phase):
    def running():
        pods = tenant.guest.list("Pod", tenant.name, labels="app=migrate")
        return [one["metadata"]["name"] for one in pods if one["status"]["phase"] == "Running"]

    (name,) = eventually(running, 30)
    tenant.guest.patch("Pod", name, {"status": {"phase": phase}}, tenant.name, "status")


def run_until_gone(lab, tenant, ttl, phase):
    """With a TTL of 0 the Job goes before the module's first look at it."""
    ended = []

    def end(call):
        if call.method == "GET" and "/jobs/migrate" in call.uri and not ended and tenant.get("Job", "migrate"):
            ended.append(end_the_job(tenant, phase))
            eventually(lambda: ttl or not tenant.get("Job", "migrate"))

    with lab.faults(end) as proxy:
        result = tenant.run(site(ttl), timeout=30, env=proxy.env)
    eventually(lambda: not tenant.get("Job", "migrate"))
    return result


@pytest.mark.parametrize("ttl", [0, 2])
def test_a_job_that_its_ttl_removed_runs_again_only_if_it_changes(lab, tenant, ttl):
    planned = tenant.deploy(site(ttl), check=True)["changes"]
    first = run_until_gone(lab, tenant, ttl, "Succeeded")
    assert (first.get("msg"), first["changes"]) == (None, planned)
    mark = lab.requests.mark()
    for check in (True, False):
        again = tenant.deploy(site(ttl), check=check, timeout=0)
        assert (again["changes"], again["ready"], again["workloads"][0]["missing"]) == ([], True, [])
    assert lab.requests.writes_since(mark) == []
    assert f"create Job {tenant.name}/migrate" in tenant.deploy(site(ttl, workingDir="/srv"), check=True)["changes"]


def test_a_job_that_failed_before_its_ttl_removed_it_fails_the_run_and_runs_again(lab, tenant):
    failed = run_until_gone(lab, tenant, 0, "Failed")
    assert failed["msg"].startswith("A workload cannot start") and "backoff limit" in failed["msg"]
    assert f"create Job {tenant.name}/migrate" in run_until_gone(lab, tenant, 0, "Succeeded")["changes"]


def test_a_job_that_completed_after_the_run_is_recorded_by_the_next(tenant):
    assert tenant.run(site(600), timeout=0)["failed"]
    end_the_job(tenant, "Succeeded")
    eventually(lambda: tenant.get("Job", "migrate")["status"].get("completionTime"))
    assert tenant.deploy(site(600))["changes"] == [f"update Namespace {tenant.name}, to record Job migrate as complete"]
    tenant.guest.delete("Job", "migrate", tenant.name, propagationPolicy="Background")
    assert tenant.deploy(site(600))["changes"] == []
