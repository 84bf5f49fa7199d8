"""The simulators of a standalone cluster, driven by hand."""

import json

import pytest
from lab.sim import olm, sriov
from lab.sim.kinds import (
    CLUSTER_OPERATOR,
    DISRUPTION_BUDGET,
    EVENT,
    KUBELET_CONFIG,
    MACHINE_CONFIG,
    MACHINE_CONFIG_POOL,
    MACHINE_SET,
    MAPI_MACHINE,
    NAMESPACE,
    NODE,
    PERFORMANCE_PROFILE,
    POD,
    SECRET,
)
from lab.sim.names import MAPI, MAPI_NAMESPACE, MCO, NODE_ROLE, TUNING_NAMESPACE
from lab.sim.objects import annotations_of, condition, dig, holds, labels_of, name_of
from lab.sim.samples import profile
from lab.sim.standalone.install import WORKER_SET, machine_config_pool, machine_set
from lab.sim.standalone.world import StandaloneWorld
from lab.sim.store import ApiError

CNF = {NODE_ROLE + "cnf": ""}
both_releases = pytest.mark.parametrize("release", ["4.21", "4.22"])


class Site(StandaloneWorld):
    def add_profile(self, role="cnf", name="cnf", **spec):
        manifest = profile(name, **spec)
        manifest["spec"]["nodeSelector"] = {NODE_ROLE + role: ""}
        self.api.create(PERFORMANCE_PROFILE, manifest)

    def add_pool(self, replicas=0, **provider):
        self.api.create(MACHINE_CONFIG_POOL, machine_config_pool("cnf"))
        self.add_profile()
        self.api.create(MACHINE_SET, machine_set("cnf", 0, "cnf", **{"flavor": "nfv", **provider}))
        self.settle()
        for count in sorted({min(replicas, 1), replicas}):
            self.edit(MACHINE_SET, replicas=count)
            self.sleep(3600)
        return self

    def edit(self, kind, name="cnf", **spec):
        self.api.patch(kind, name, MAPI_NAMESPACE if kind.namespaced else None, {"spec": spec})

    def retune(self):
        self.edit(PERFORMANCE_PROFILE, cpu={"reserved": "0-3", "isolated": "4-7"})

    def label(self, node, labels):
        self.api.patch(NODE, node, None, {"metadata": {"labels": labels}})

    def pool(self, name="cnf"):
        return self.api.get(MACHINE_CONFIG_POOL, name)

    def machines(self, name="cnf"):
        return self.api.list(MAPI_MACHINE, labels={MAPI + "cluster-api-machineset": name})

    def names(self, name="cnf"):
        return [name_of(each) for each in self.machines(name)]

    def degraded(self, kind=PERFORMANCE_PROFILE, name="cnf"):
        return dig(condition(self.api.get(kind, name), "Degraded"), "reason")

    def protect(self, node):
        self.api.create(
            POD, POD.new("app", "shop", {"app": "a"}, spec={"nodeName": node, "containers": [{"name": "a"}]})
        )
        self.api.create(
            DISRUPTION_BUDGET, DISRUPTION_BUDGET.new("a", "shop", spec={"selector": {"matchLabels": {"app": "a"}}})
        )
        self.settle()

    def events(self):
        return {each["reason"]: each["message"] for each in self.api.list(EVENT, MAPI_NAMESPACE)}


def test_a_fresh_cluster_is_at_rest_and_serves_no_hosted_clusters():
    site = Site()
    assert site.tuned("master", live=True) and site.tuned("worker", live=True)
    assert [site.pool(name)["status"]["readyMachineCount"] for name in ("master", "worker")] == [3, 2]
    assert [each["status"]["phase"] for each in site.machines(WORKER_SET)] == ["Running"] * 2
    assert site.transport().send("GET", "/apis/hypershift.openshift.io/v1beta1/hostedclusters")[0] == 404


@both_releases
def test_only_the_first_machine_reboots_and_later_ones_are_born_tuned(release):
    site = Site(release=release).add_pool(3)
    assert site.shortfall("cnf", live=True) is None
    assert [site.node_reboots(name) for name in site.names()] == [1, 0, 0]
    assert (site.boots("cnf"), site.reboots("worker")) == (3, 0)
    node, transport = site.names()[2], site.transport()
    pod = next(pod for pod in site.api.list(POD, TUNING_NAMESPACE) if pod["spec"]["nodeName"] == node)
    assert (
        "isolcpus=managed_irq,2-7"
        in transport.exec(TUNING_NAMESPACE, name_of(pod), ["grep", "-Hs", "^", "/proc/cmdline"])[0]
    )
    config = json.loads(transport.send("GET", f"/api/v1/nodes/{node}/proxy/configz")[1])["kubeletconfig"]
    assert (config["reservedSystemCPUs"], config["systemReserved"]["memory"]) == ("0-1", "500Mi")


def test_the_workers_user_data_costs_every_machine_a_reboot():
    site = Site(release="4.22").add_pool(2, userDataSecret={"name": "worker-user-data"})
    assert site.tuned("cnf") and site.reboots("cnf") == 2


@both_releases
def test_an_empty_pool_is_updated_and_from_4_22_gets_only_the_tuned(release):
    site = Site(release=release).add_pool()
    assert holds(site.pool(), "Updated") and not site.api.get(MACHINE_CONFIG, "50-nto-cnf")
    written = (
        site.api.get(MACHINE_CONFIG, "50-performance-cnf"),
        site.api.get(PERFORMANCE_PROFILE, "cnf").get("status"),
    )
    assert list(map(bool, written)) == [release == "4.21"] * 2


@both_releases
@pytest.mark.parametrize("seed", range(2))
def test_nothing_reboots_after_the_oracle_is_content(seed, release):
    site = Site(seed, release).add_pool(2)
    site.retune()
    assert holds(site.pool(), "Updated") and not site.tuned("cnf")
    assert site.run_until(lambda: site.tuned("cnf"))
    reboots = site.reboots("cnf")
    site.settle()
    assert site.tuned("cnf", live=True) and site.reboots("cnf") == reboots


def test_before_4_22_a_pool_is_updated_between_two_renders():
    site = Site().add_pool(1)
    site.knobs.set(delays={"nto.kernel_args": 300})
    site.retune()
    site.sleep(200)
    assert holds(site.pool(), "Updated") and not site.tuned("cnf")
    site.settle()
    assert site.tuned("cnf") and site.reboots("cnf") == 3


def test_from_4_22_a_dead_node_blocks_an_edit_in_silence():
    site = Site(release="4.22").add_pool(2)
    site.knobs.set(not_ready=site.names()[:1])
    site.retune()
    site.settle()
    assert site.api.get(KUBELET_CONFIG, "performance-cnf")["metadata"]["generation"] == 1 and not site.degraded()


@pytest.mark.parametrize(("given", "most"), [(0, 1), (2, 2), ("50%", 1)])
def test_max_unavailable_bounds_the_nodes_that_update(given, most):
    site, seen = Site().add_pool(3), set()
    site.edit(MACHINE_CONFIG_POOL, maxUnavailable=given)
    site.retune()
    assert site.run_until(lambda: seen.add(len(site.cluster.updates)) or site.tuned("cnf"))
    assert max(seen) == most


@pytest.mark.parametrize("obstacle", ["paused", "unschedulable"])
def test_a_pause_or_one_cordoned_node_stalls_a_pool_without_an_error(obstacle):
    site = Site().add_pool(2)
    target = (MACHINE_CONFIG_POOL, "cnf") if obstacle == "paused" else (NODE, site.names()[0])
    site.edit(*target, **{obstacle: True})
    site.retune()
    site.settle()
    assert [holds(site.pool(), kind) for kind in ("Updated", "Updating", "Degraded")] == [
        False,
        obstacle != "paused",
        False,
    ]
    assert site.reboots("cnf") == 1
    site.edit(*target, **{obstacle: False})
    site.settle()
    assert site.tuned("cnf")


def test_a_drain_that_fails_for_an_hour_degrades_the_pool_and_the_profile():
    site = Site().add_pool(1)
    site.protect(site.names()[0])
    site.retune()
    site.sleep(3500)
    assert not site.degraded()
    site.settle()
    assert "failed to drain" in condition(site.pool(), "NodeDegraded")["message"] and site.degraded() == "MCPDegraded"
    site.api.delete(DISRUPTION_BUDGET, "a", "shop")
    site.settle()
    assert site.tuned("cnf") and not site.degraded()


def test_a_degraded_node_holds_its_pool_until_it_recovers():
    site = Site().add_pool(2)
    site.degrade_node(site.names()[0])
    site.retune()
    site.settle()
    assert site.pool()["status"]["degradedMachineCount"] == 1 and site.reboots("cnf") == 1
    site.degrade_node(site.names()[0], None)
    site.settle()
    assert site.tuned("cnf")


def test_a_refused_kubelet_config_stops_the_rendering():
    site = Site().add_pool(1)
    before, notes = site.pool()["spec"]["configuration"], {"kubeletconfig.experimental": '{"clusterDomain": "a"}'}
    site.api.patch(PERFORMANCE_PROFILE, "cnf", None, {"metadata": {"annotations": notes}})
    site.retune()
    site.settle()
    assert site.degraded() == "KubeletConfig failure" and site.pool()["spec"]["configuration"] == before


def test_membership_and_a_move_between_equal_configs():
    site = Site(machine_api=False)
    for name in ("cnf", "other"):
        site.api.create(MACHINE_CONFIG_POOL, machine_config_pool(name))
    for node, labels in (("worker-0", CNF), ("master-0", CNF), ("worker-1", {**CNF, NODE_ROLE + "other": ""})):
        site.label(node, labels)
    site.settle()
    assert [site.pool(name)["status"]["machineCount"] for name in ("master", "worker", "cnf", "other")] == [3, 0, 1, 0]
    assert site.tuned("cnf") and site.node_boots("worker-0") == 1
    assert site.transport().send("GET", MACHINE_SET.path())[0] == 404


def test_bare_metal_nodes_of_unlike_size_disagree():
    site = Site().add_pool()
    site.add_node("small", CNF)
    site.add_node("large", CNF, sockets=2)
    site.settle()
    large = site.cluster.nodes["large"]
    assert large.siblings(large.online[0]) == [0, 8]
    assert site.degraded(CLUSTER_OPERATOR, "node-tuning") == "ProfileConflict" and not site.tuned("cnf")
    with pytest.raises(ApiError, match="CPU capacity"):
        site.retune()


def test_a_profile_needs_its_pool_and_one_for_the_workers_clashes_with_any_custom_pool():
    site = Site()
    site.add_profile("worker", "all")
    site.add_profile()
    site.settle()
    assert site.tuned("worker") and site.degraded() == "GettingMachineConfigPoolFailed"
    site.api.create(MACHINE_CONFIG_POOL, machine_config_pool("other"))
    site.settle()
    assert site.degraded(CLUSTER_OPERATOR, "node-tuning") == "MCLabelsAcrossMCPs"
    assert not site.api.get(MACHINE_CONFIG, "50-nto-worker")


def test_a_single_node_is_not_drained_and_takes_the_api_with_it():
    site = Site(release="4.22", topology="single")
    site.protect("master-0")
    site.add_profile("master")
    assert site.run_until(lambda: not site.cluster.nodes["master-0"].running)
    with pytest.raises(ConnectionRefusedError):
        site.transport().send("GET", NODE.path())
    site.settle()
    assert site.tuned("master", live=True) and site.transport().send("GET", NODE.path())[0] == 200


def test_a_compact_cluster_is_tuned_through_the_pool_master():
    site = Site(release="4.22", topology="compact")
    site.add_profile("master")
    site.settle()
    assert site.tuned("master") and site.reboots("master") == 3 and site.pool("worker")["status"]["machineCount"] == 0


def test_a_template_edit_replaces_nothing_and_a_machines_labels_are_only_added():
    site = Site().add_pool(1, taints=[{"key": "cnf", "effect": "NoSchedule"}])
    (name,) = site.names()
    site.edit(MACHINE_SET, template={"spec": {"providerSpec": {"value": {"flavor": "other"}}}})
    site.edit(MAPI_MACHINE, name, taints=None, metadata={"labels": {"a": "b"}})
    site.settle()
    node = site.api.get(NODE, name)
    assert site.names() == [name] and "old flavor" in site.shortfall("cnf")
    assert labels_of(node)["a"] == "b" and node["spec"]["taints"] == [{"key": "cnf", "effect": "NoSchedule"}]


def test_the_annotation_outranks_the_delete_policy_and_a_budget_blocks_the_deletion():
    site = Site().add_pool(2)
    oldest, newest = site.names()
    site.protect(oldest)
    site.api.patch(MAPI_MACHINE, oldest, MAPI_NAMESPACE, {"metadata": {"annotations": {MAPI + "delete-machine": "y"}}})
    site.edit(MACHINE_SET, replicas=1, deletePolicy="Newest")
    site.settle()
    assert [each["status"]["phase"] for each in site.machines()] == ["Deleting", "Running"]
    assert "DrainRequeued" in site.events()
    site.api.delete(DISRUPTION_BUDGET, "a", "shop")
    site.settle()
    assert site.names() == [newest] and oldest not in site.cloud.servers and not site.api.get(NODE, oldest)


def test_a_failed_machine_still_counts_as_a_replica():
    site = Site()
    site.cloud.missing.add("nfv")
    site.fail_machine(site.names(WORKER_SET)[0])
    (machine,) = site.add_pool(1).machines()
    assert machine["status"]["errorMessage"] == "Machine validation failed: Unable to find flavor with name nfv"
    assert [each["status"]["phase"] for each in site.machines(WORKER_SET)] == ["Failed", "Running"]


def test_no_valid_host_leaves_a_machine_provisioned():
    site = Site()
    site.knobs.set(no_valid_host=["cnf"])
    (machine,) = site.add_pool(1).machines()
    assert (machine["status"]["phase"], annotations_of(machine)[MAPI + "instance-state"]) == ("Provisioned", "ERROR")


@pytest.mark.parametrize(
    ("owned", "security", "refusal"), [(True, False, None), (False, False, 403), (True, None, 400)]
)
def test_neutron_judges_a_port_on_a_network_without_port_security(owned, security, refusal):
    site = Site()
    site.knobs.set(delays={"mapi.retry": 1000})
    network = site.cloud.add_network("n3", owned=owned, port_security=False)
    (machine,) = site.add_pool(
        1, ports=[{"networkID": network, "vnicType": "direct", "portSecurity": security}]
    ).machines()
    if refusal:
        assert machine["status"]["phase"] == "Provisioning" and f"got {refusal}" in site.events()["Failedcreateport"]
    else:
        assert [nic.driver for nic in site.cluster.nodes[name_of(machine)].nics] == ["virtio-pci", "iavf"]
        assert site.cloud.ports[name_of(machine)][1]["trunk"]


@both_releases
def test_a_late_label_lets_the_workers_take_a_node_back_before_4_22(release):
    site = Site(release=release).add_pool(1)
    site.knobs.set(late_labels=["cnf"])
    site.edit(MACHINE_SET, replicas=2)
    site.settle()
    assert site.reboots("worker") == (release == "4.21")


def test_removal_in_order_leaves_nothing():
    site = Site()
    before = [len(site.api.list(kind)) for kind in (MACHINE_CONFIG, KUBELET_CONFIG, SECRET, NODE)]
    site.add_pool(1)
    for kind in (MACHINE_SET, PERFORMANCE_PROFILE, MACHINE_CONFIG_POOL):
        site.api.delete(kind, "cnf", MAPI_NAMESPACE if kind.namespaced else None)
        site.settle()
    assert [len(site.api.list(kind)) for kind in (MACHINE_CONFIG, KUBELET_CONFIG, SECRET, NODE)] == before


def test_a_pool_that_is_deleted_early_leaves_its_nodes_degraded():
    site = Site().add_pool(1)
    site.api.delete(MACHINE_CONFIG_POOL, "cnf")
    site.settle()
    assert annotations_of(site.api.get(NODE, site.names()[0]))[MCO + "reason"].startswith("missing MachineConfig")


def test_the_sriov_operator_offers_a_vf_and_unpauses_a_pool_that_somebody_else_paused():
    site, home = Site(extra=("olm", "sriov")), "openshift-sriov-network-operator"
    network = site.cloud.add_network("n3")
    site.add_pool(1, ports=[{"networkID": network, "vnicType": "direct"}])
    site.knobs.set(sriov_drains=["cnf"])
    site.edit(MACHINE_CONFIG_POOL, paused=True)
    site.api.create(NAMESPACE, NAMESPACE.new(home))
    source = {
        "name": sriov.PACKAGE,
        "source": "redhat-operators",
        "sourceNamespace": olm.MARKETPLACE,
        "channel": "stable",
    }
    nics = {"netFilter": f"openstack/NetworkID:{network}"}
    policy = {"resourceName": "n3", "deviceType": "vfio-pci", "numVfs": 1, "nodeSelector": CNF, "nicSelector": nics}
    for kind, spec in (
        (olm.OPERATOR_GROUP, {"targetNamespaces": [home]}),
        (olm.SUBSCRIPTION, source),
        (sriov.CONFIG, {}),
        (sriov.POLICY, policy),
    ):
        site.api.create(kind, kind.new("n3" if kind is sriov.POLICY else "default", home, spec=spec))
        site.sleep(30)
    assert site.api.get(NODE, site.names()[0])["status"]["allocatable"]["openshift.io/n3"] == "1"
    assert site.pool()["spec"]["paused"] is False
