"""Faults, kills and concurrent runs, against the real Nova and Neutron."""

import itertools
import json
import os
import random
import subprocess
import sys

import pytest
from lab.faults import EVERY_KIND, Cut, Fault, at_random
from support.clouds import AGGREGATE, flavors, networks
from support.needs import CHECKOUT
from support.running import fail, run_module, succeed

INPUTS = {"nfv_flavor": flavors({"aggregate": AGGREGATE}), "nfv_network": networks()}
each_module = pytest.mark.parametrize(("module", "arguments"), INPUTS.items(), ids=INPUTS)


def finishes(proxy, module, arguments, writes):
    proxy.schedule.left = writes
    return not run_module(module, {**arguments, "retry_timeout": 0}, env=proxy.env)["failed"]


@each_module
def test_runs_that_are_each_cut_off_after_one_write_end_as_a_clean_run_does(lab, cloud, module, arguments):
    succeed(module, arguments)
    clean = cloud.state()
    with lab.faults(Cut()) as proxy:
        for state, ended_well in (("absent", cloud.is_as_at_start), ("present", lambda: cloud.state() == clean)):
            runs = next(n for n in range(1, 30) if finishes(proxy, module, {**arguments, "state": state}, 1))
            assert runs > 2 and ended_well()


@each_module
def test_a_teardown_after_a_kill_leaves_nothing(lab, cloud, quiet, module, arguments):
    points = range(1, len(quiet(module, arguments, check=True)["changes"]) + 1)
    with lab.faults(Cut()) as proxy:
        for writes in points if os.environ.get("CNF_ALL_KILLS") else (1, random.Random(1).choice(points[1:])):
            assert not finishes(proxy, module, arguments, writes)
            succeed(module, {**arguments, "state": "absent"})
            assert cloud.is_as_at_start()


@each_module
def test_faults_are_ridden_out_and_nothing_is_written_twice(lab, cloud, quiet, module, arguments):
    planned = quiet(module, arguments, check=True)["changes"]
    on_writes, on_reads = itertools.cycle((*EVERY_KIND[::-1], None)), at_random(seed=3, rate=0.1)
    with lab.faults(lambda call: next(on_writes) if call.is_write else on_reads(call)) as proxy:
        assert succeed(module, arguments, env=proxy.env)["changes"] == planned
        assert len(proxy.writes) == len(planned)
    assert {fault for _call, fault in proxy.injected} == set(EVERY_KIND)
    quiet(module, arguments)


@each_module
def test_a_cluster_with_dots_in_its_name_finds_its_marks_again(cloud, quiet, module, arguments):
    """A mark is part of a URL, in which a service could take `.json` for the format."""
    dotted = {**arguments, "cluster": {"name": "demo.east.json"}}
    succeed(module, dotted)
    quiet(module, dotted)
    succeed(module, {**dotted, "state": "absent"})
    assert cloud.is_as_at_start()


def test_a_fault_that_lasts_ends_the_run_with_the_services_words(lab):
    with lab.faults(lambda call: Fault(503) if call.is_write else None) as proxy:
        result = fail("nfv_network", networks(retry_timeout=0), env=proxy.env)
    assert "/v2.0/networks failed: 503 injected by the lab" in result["msg"] and not result["changed"]


_WORKER = """
import json, sys
from support.running import run_module
for line in sys.stdin:
    print(json.dumps([run_module(*job) for job in json.loads(line)]), flush=True)
"""


def test_clusters_join_and_leave_at_the_same_time(cloud):
    users = [{"cluster": {"name": "a"}}, {"cluster": {"name": "b"}}, {"cluster": {"name": "c"}, "cloud": "other"}]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": CHECKOUT / "tests"}
    workers = [subprocess.Popen([sys.executable, "-c", _WORKER], **pipes) for _user in users]

    def at_once(*states):
        for worker, user, state in zip(workers, users, states):
            jobs = [(module, {**arguments, **user, "state": state}) for module, arguments in INPUTS.items()]
            print(json.dumps(jobs), file=worker.stdin, flush=True)
        results = [result for worker in workers for result in json.loads(worker.stdout.readline())]
        assert [result["msg"] for result in results if result["failed"]] == []

    def marked():
        both = (cloud.flavor().extra_specs, cloud.network().tags)
        return ["".join(sorted(mark[-1] for mark in marks if ":user:" in mark)) for marks in both]

    try:
        at_once("present", "present", "absent")
        assert marked() == ["ab", "ab"]
        at_once("absent", "absent", "present")
        owners = {name for name, id in cloud.projects.items() if id == cloud.network().project_id}
        assert (marked(), cloud.access(), cloud.shared_with()) == (["c", "c"], {"other"}, {"other", *owners})
        assert cloud.subnet() and cloud.aggregate().hosts == ["nfv-1"]
        for module, arguments in INPUTS.items():
            succeed(module, {**arguments, **users[0]})
        at_once("absent", "absent", "absent")
        assert cloud.is_as_at_start()
    finally:
        for worker in workers:
            worker.communicate()
