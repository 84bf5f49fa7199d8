"""What ends a wait early: failed servers and ports, TuneD's errors, and writes by somebody else."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from lab.sim.cloud import BootError, finished
from lab.sim.kinds import CONFIG_MAP, MACHINE
from support.pools import FLAVOR, N3, Killed, Site, deployed, pool

MORE_RESERVED = {"reserved_count": 4}
FIVE_MINUTES = 300


def no_host(site):
    site.world.knobs.set(no_valid_host=["a"])


def no_quota(site):
    site.world.cloud.most_servers = len(site.world.cloud.servers)


def refused_port(site):
    site.world.cloud.add_network("n3", N3, owned=False, port_security=False)


def lost_flavor(site):
    def refuse():
        raise BootError("no flavors were found")

    site.world.cloud.boot = lambda *_machine: finished(refuse)


@pytest.mark.parametrize("rolling", [False, True])
@pytest.mark.parametrize(
    ("fault", "denied", "words"),
    [
        (no_host, False, "Nova did not start the server a-.*: No valid host was found"),
        (no_host, True, "Nova did not start the server a-.*: No valid host was found"),
        (no_quota, False, "Nova did not start the server a-.*Quota exceeded for instances"),
        (refused_port, False, "Neutron refuses a port of the machine a-.*PortSecurityAndIPRequiredForSecurityGroups"),
        (refused_port, True, "Nova has no server for the machine a-.* clusters-demo, which this login may not read"),
        (lost_flavor, False, "Nova has no server .* the log of capi-provider in the namespace clusters-demo$"),
    ],
)
def test_a_failed_server_or_port_ends_the_wait_within_five_minutes(fault, denied, words, rolling):
    site = deployed(deny_control_plane=denied) if rolling else Site(deny_control_plane=denied)
    fault(site)
    with pytest.raises(Failure, match=f"The pool a cannot go on: {words}"):
        site.deploy(pool(networks=["n3"]), allow=True, timeout=FIVE_MINUTES)
    assert "Waiting" in str(site.node_pool()["status"])


def test_without_a_cloud_a_server_in_error_is_named_with_where_its_fault_is():
    site = Site()
    site.nova = None
    no_host(site)
    with pytest.raises(Failure, match=r"is in ERROR, and `openstack server show a-"):
        site.deploy(pool(), timeout=FIVE_MINUTES)


def test_an_image_that_is_being_uploaded_is_waited_for():
    site = Site()
    lost_flavor(site)
    site.nova.uploads = [{"name": "demo-rhcos-4.20.0"}]
    site.meanwhile(400, lambda: delattr(site.world.cloud, "boot"))
    site.deploy(pool())
    assert site.world.tuned("a")


def test_a_port_that_is_refused_for_a_moment_does_not_end_the_wait():
    site = Site()
    refused_port(site)
    site.world.knobs.set(delays={"machine.join": 200})
    site.meanwhile(40, lambda: site.world.cloud.add_network("n3", N3))
    site.deploy(pool(networks=["n3"]))
    assert site.world.tuned("a")


def test_a_rerun_replaces_the_failed_machine_of_a_pool_with_no_node():
    site = Site()
    no_quota(site)
    with pytest.raises(Failure, match="Quota exceeded"):
        site.deploy(pool(), timeout=FIVE_MINUTES)
    site.world.cloud.most_servers = None
    site.world.settle()
    assert site.nodes() == []
    assert "a new machine in place of the failed one" in site.deploy(pool(), timeout=100)["impacts"][0]["summary"]
    assert site.world.tuned("a")


def test_a_failed_machine_does_not_stop_the_rollout_that_replaces_it():
    site = deployed(pool(replicas=1))
    no_quota(site)
    with pytest.raises(Failure, match="delete the Machine clusters-demo/a-"):
        site.deploy(pool(), timeout=FIVE_MINUTES)
    site.world.cloud.most_servers = None
    site.world.knobs.set(delays={"machine.join": 300})
    site.deploy(pool(flavor={**FLAVOR, "name": "other"}), allow=True)
    assert (site.world.tuned("a"), len(site.world.management.list(MACHINE))) == (True, 2)


@pytest.mark.parametrize("reason", ["TunedError", "TunedSysctlOverride"])
def test_a_profile_that_is_applied_but_degraded_is_not_done_unless_the_site_allows_it(reason):
    site = Site()
    site.world.knobs.set(tuned_complaint={"a": reason})
    with pytest.raises(
        Failure, match=f"cannot go on: TunedProfileDegraded on the node a-.*{reason}.*allow_degraded_tuned"
    ):
        site.deploy(pool(replicas=3), timeout=FIVE_MINUTES)
    assert len(site.nodes()) == 1
    site.deploy(pool(replicas=3, allow_degraded_tuned=True))
    assert site.world.tuned("a")
    assert [reason in warning for warning in site.warnings] == [True]
    assert not site.deploy(pool(replicas=3), check=True)["ready"]


def test_a_warning_from_tuned_is_no_failure():
    site = Site()
    site.world.knobs.set(tuned_complaint={"a": "TunedWarning"})
    site.deploy(pool(), timeout=100)
    assert site.warnings == []


def test_errors_on_nodes_that_an_edit_replaces_do_not_stop_it():
    site = deployed()
    old = {node["metadata"]["name"]: "TunedError" for node in site.nodes()}
    site.world.knobs.set(tuned_complaint=old, delays={"hypershift.notice": 200})
    site.deploy(pool(profile=MORE_RESERVED), allow=True)
    assert site.world.tuned("a")


@pytest.mark.parametrize(
    ("overwrite", "words"),
    [
        (
            lambda site: site.write_at_once(pool(profile={"reserved_count": 6})),
            "spec.cpu.reserved of the ConfigMap a-tuning",
        ),
        (
            lambda site: site.world.management.delete(CONFIG_MAP, "a-tuning", "clusters"),
            "all of the ConfigMap a-tuning",
        ),
        (
            lambda site: site.patch_pool({"spec": {"platform": {"openstack": {"flavor": "x"}}}}),
            "spec.platform of the NodePool",
        ),
        (lambda site: site.patch_pool({"spec": {"replicas": 1}}), "spec.replicas of the NodePool"),
        (lambda site: site.patch_pool({"spec": {"tuningConfig": None}}), "spec.tuningConfig of the NodePool"),
    ],
)
def test_a_wait_ends_when_what_it_wrote_has_been_overwritten(overwrite, words):
    site = deployed()
    site.world.knobs.set(delays={"machine.join": 300})
    site.meanwhile(30, lambda: overwrite(site))
    with pytest.raises(Failure, match=f"has been overwritten.*{words}"):
        site.deploy(pool(profile=MORE_RESERVED), allow=True, timeout=50)


def test_our_pause_ends_by_itself_within_two_minutes_of_an_interrupt():
    site = deployed()
    site.kill_after = 2
    with pytest.raises(Killed):
        site.deploy(pool(image="new", profile=MORE_RESERVED), allow=True)
    boots = site.world.boots("a")
    site.world.sleep(100)
    assert site.world.boots("a") == boots
    site.world.sleep(25)
    assert site.world.boots("a") > boots
