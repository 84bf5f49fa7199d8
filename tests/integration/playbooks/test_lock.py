"""One writer a cluster, on the real API server's Leases."""

import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.lock import LOCK_VARIABLE, LockFolder
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect_management
from ansible_collections.cnf.tuning.plugins.module_utils._kube.lease import Lease
from support.running import fail, playbook_command, succeed
from support.sites import example_site, play, playbook, site_arguments, words
from support.waiting import eventually

NAME = "cnf-tuning-demo"
CLUSTER = {"name": "demo"}
ROUNDS = 20 if os.environ.get("CNF_ALL_EDITS") else 1


def site(*namespaces):
    return {"cnf_cluster": CLUSTER, "cnf_projects": [{"namespace": name, "tier": "free"} for name in namespaces]}


def lease(identity, ahead=0):
    return Lease(connect_management({}), "clusters", NAME, identity, Waiter(date=lambda: time.time() + ahead))


def start(folder, variables, env=None):
    folder.mkdir()
    command = playbook_command(playbook("deploy"), *site_arguments(variables, folder))
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, env={**os.environ, **(env or {})}, **streams)


@pytest.fixture
def stored(lab):
    yield lambda: lab.management.get("Lease", NAME, "clusters")
    if lab.management.get("Lease", NAME, "clusters"):
        lab.management.delete("Lease", NAME, "clusters")


def test_one_of_several_takes_a_free_or_an_expired_lease(stored):
    rivals, together = [lease(name) for name in "abcd"], threading.Barrier(4)

    def take(rival):
        together.wait()
        return rival.take()

    for number in range(20):
        if number % 2:
            assert lease("killed", ahead=-91).take() is None
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(take, rivals))
        winner = rivals[answers.index(None)]
        assert sorted(str(answer).split()[0] for answer in answers) == ["None", *[winner.identity] * 3]
        for rival in rivals:
            assert (stored() is None) == (rivals.index(rival) > rivals.index(winner))
            rival.release()


def test_a_lease_holds_for_ninety_seconds_from_its_last_renewal(stored):
    assert lease("a", ahead=-80).take() is None
    assert lease("a").renew() is None
    assert lease("b", ahead=85).take().startswith("a since 20")
    assert lease("b", ahead=91).take() is None
    assert "is now held by b since" in lease("a").renew()
    lease("b").release()
    assert "was taken away" in lease("a").renew()


@pytest.mark.parametrize(
    ("state", "cause"),
    [({"lost": "b has it"}, "has lost the cluster's lock"), ({"valid_until": 1}, "could not be renewed")],
)
def test_no_module_writes_without_the_lock(lab, tmp_path, state, cause):
    LockFolder(tmp_path).publish(**state)
    example, mark = example_site(), lab.requests.mark()
    calls = {
        "quota_policy": {"hosted_cluster": CLUSTER, "projects": site("shop")["cnf_projects"]},
        "nfv_network": {**example["cnf_openstack"], "cluster": CLUSTER, "networks": example["cnf_networks"]},
    }
    for module, arguments in calls.items():
        assert cause in fail(module, {**arguments, "retry_timeout": 0}, env={LOCK_VARIABLE: str(tmp_path)})["msg"]
    assert lab.requests.writes_since(mark) == []


def test_a_second_run_is_told_who_holds_the_lock_and_one_that_only_reads_takes_none(lab, stored, tmp_path):
    assert lease("pipeline@bastion").take() is None
    report, mark = {"dir": str(tmp_path), "prefix": "", "cluster": CLUSTER}, lab.requests.mark()
    arguments = {"hosted_cluster": CLUSTER, "projects": site("shop")["cnf_projects"], "report": report}
    assert f"Lease clusters/{NAME} is held by pipeline@bastion since 20" in fail("_site_start", arguments)["msg"]
    assert "cnf_lock_timeout = 'soon'" in fail("_site_start", {**arguments, "lock_timeout": "soon"})["msg"]
    assert succeed("_site_start", arguments, check=True)["pending"] == ["projects"]
    assert succeed("_site_start", {**arguments, "purpose": "verify"})["drift"]
    assert succeed("_site_start", {**arguments, "projects": []})["pending"] == []
    assert lab.requests.writes_since(mark) == []


@pytest.mark.timeout(3600)
def test_two_runs_that_start_together_take_turns(tenants_lab, stored, tmp_path):
    for number in range(ROUNDS):
        with tenants_lab.faults() as proxy:
            sites = {run: site(*(f"{run}-{number}-{each}" for each in range(3))) for run in ("one", "two")}
            runs = [
                start(tmp_path / f"{run}-{number}", {**variables, "cnf_lock_timeout": 300}, proxy.env)
                for run, variables in sites.items()
            ]
            outputs = [run.communicate()[0] for run in runs]
        assert [run.returncode for run in runs] == [0, 0], outputs
        written = [call.uri for call in proxy.calls if call.is_write]
        writers = [run for uri in written for run in sites if f"/namespaces/{run}-" in uri]
        assert sorted(run for run, _writes in groupby(writers)) == ["one", "two"]
        assert stored() is None


def test_a_run_that_loses_its_lock_stops_and_a_killed_one_gives_it_back(tenants_lab, stored, tmp_path):
    def take_over(made, _call):
        if made == 2:  # the first write is the Lease
            tenants_lab.management.patch("Lease", NAME, {"spec": {"holderIdentity": "pipeline"}}, "clusters")
            eventually(lambda: json.loads(next(tmp_path.glob("cnf-tuning-lock-*/state")).read_text())["lost"], 60)

    with tenants_lab.faults(after_write=take_over) as proxy:
        played = play("deploy", site("shop"), tmp_path, env={**proxy.env, "TMPDIR": str(tmp_path)})
    assert (played.code, "is now held by pipeline" in words(played)) == (2, True), played.output
    assert not tenants_lab.guest.list("ResourceQuota", "shop")
    assert stored()["spec"]["holderIdentity"] == "pipeline"

    tenants_lab.management.delete("Lease", NAME, "clusters")
    killed = start(tmp_path / "killed", site("shop"))
    eventually(stored, 120)
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    eventually(lambda: not stored(), 30)
