import pytest
from lab.sim.kinds import CONFIG_MAP, CRD, NAMESPACE, NODE
from lab.sim.knobs import FOREVER
from lab.sim.olm import CATALOG_SOURCE, CSV, INSTALL_PLAN, OPERATOR_GROUP, PACKAGE_MANIFEST, PACKAGES, SUBSCRIPTION
from lab.sim.sriov import PACKAGE, POLICY
from support.operator_world import HOME, NEW, OLD, Guest

FAILS, CHECK = {"fails": True}, {"check": True}
OVERRIDE = "clusterresourceoverride"


@pytest.fixture
def guest():
    return Guest(1, ())


def subscription(guest):
    return guest.api.get(SUBSCRIPTION, PACKAGE, HOME)["spec"]


def test_a_guest_with_no_masters_gets_a_subscription_that_selects_workers(guest):
    run = guest.operator()
    assert subscription(guest)["config"] == {"nodeSelector": {"node-role.kubernetes.io/worker": ""}}
    assert guest.api.get(CSV, NEW, HOME)["status"]["phase"] == "Succeeded"
    assert run.result == {"ready": True, "missing": [], "csv": NEW, "version": NEW.partition(".v")[2], "upgrade": None}
    assert guest.operator().writes == []
    assert guest.operator(how=CHECK).result["ready"]


def test_a_cluster_with_masters_keeps_the_operators_own_selector(guest):
    guest.add(NODE, "master-0", labels={"node-role.kubernetes.io/master": ""})
    guest.operator()
    assert "config" not in subscription(guest)


def test_a_time_out_says_why_the_pod_is_pending_and_outlasts_a_passing_failure(guest):
    run = guest.operator(node_selector={"node-role.kubernetes.io/master": ""}, how=FAILS)
    assert run.error.startswith("Timed out after 400 s")
    assert "is Pending (Unschedulable: 0/1 nodes are available" in run.error
    assert "selects node-role.kubernetes.io/master=" in run.error
    assert any("Failed (InstallCheckFailed" in line for line in guest.said)
    assert guest.operator().result["ready"]


def test_check_mode_plans_everything_and_writes_nothing():
    run = Guest(0, ()).operator(approval="Manual", catalog_image="registry.invalid/index:1", how=CHECK)
    assert [change.split()[1] for change in run.changes] == [
        "Namespace",
        "OperatorGroup",
        "CatalogSource",
        "Subscription",
        "InstallPlan",
    ]
    assert (run.writes, run.result["ready"]) == ([], False)


def test_an_operator_group_is_reused_under_any_name_and_survives_the_removal(guest):
    guest.add(OPERATOR_GROUP, "legacy", spec={"targetNamespaces": [HOME]})
    before = guest.inventory()
    assert guest.operator().changes == [f"create Subscription {HOME}/{PACKAGE}"]
    guest.operator("absent")
    assert guest.inventory() == before


def test_two_operator_groups_fail_at_once(guest):
    for name in ("legacy", "other"):
        guest.add(OPERATOR_GROUP, name, spec={"targetNamespaces": [HOME]})
    run = guest.operator(how=FAILS)
    assert "OperatorGroups legacy, other" in run.error
    assert (run.writes, run.seconds) == ([], 0)


def test_an_unsupported_operator_group_ends_the_wait_early(guest):
    guest.add(OPERATOR_GROUP, "everywhere", spec={})
    run = guest.operator(how=FAILS)
    assert "UnsupportedOperatorGroup: AllNamespaces" in run.error
    assert run.seconds < 30


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"catalog": "redhat-operator"}, "Write 'redhat-operators'"),
        ({"channel": "4.20"}, "Known: candidate, stable"),
        ({"starting_csv": f"{PACKAGE}.v9"}, f"Known: {NEW}, {OLD}"),
        ({"starting_csv": "4.20.0"}, "is a version"),
        ({"catalog": "redhat-operators", "catalog_namespace": "openshift-marketplace", "catalog_image": "x"}, "else's"),
        ({"catalog_namespace": "nowhere", "catalog_image": "x"}, "does not exist"),
        ({"namespace": "Big"}, "not a valid Kubernetes name"),
        ({"node_selector": {"a b": ""}}, "not a valid label key"),
        ({"tolerations": [{"efect": "NoSchedule"}]}, "Write 'effect'"),
        ({"tolerations": [{"value": "x"}]}, "key: is required"),
    ],
)
def test_bad_input_is_refused_before_any_write(guest, options, said):
    run = guest.operator(**options, how=FAILS)
    assert said in run.error
    assert run.writes == []


def test_an_unresolvable_subscription_ends_early_and_a_corrected_one_outlives_its_stale_condition(guest):
    guest.api.delete(PACKAGE_MANIFEST, PACKAGE, "openshift-marketplace")
    run = guest.operator(channel="beta", how=FAILS)
    assert "ResolutionFailed (ConstraintsNotSatisfiable: constraints not satisfiable: no operators" in run.error
    assert run.seconds < 30
    guest.knobs.set(delays={"olm.resolve": 10})
    assert guest.operator().result["csv"] == NEW


@pytest.mark.parametrize(
    ("kind", "reason", "early"),
    [
        ("BundleUnpackFailed", "DeadlineExceeded", True),
        ("InstallPlanFailed", "InstallComponentFailed", True),
        ("ResolutionFailed", "ErrorPreventedResolution", False),
        ("BundleUnpacking", "UnpackingInProgress", False),
    ],
)
def test_only_conditions_that_need_a_person_end_the_wait(guest, kind, reason, early):
    guest.knobs.set(olm_condition=[kind, reason, "upstream's words"])
    run = guest.operator(how={"fails": True, "timeout": 60})
    assert f"{kind} ({reason}: upstream's words)" in run.error
    assert (run.seconds < 30) == early


def test_an_own_catalog_may_be_slow_and_one_that_never_starts_is_named(guest):
    assert "is TRANSIENT_FAILURE" in guest.operator(catalog_image="missing:1", how={"fails": True, "timeout": 40}).error
    guest.knobs.set(delays={"olm.catalog": 100})
    assert guest.operator(catalog_image="index:1").result["csv"] == NEW
    assert guest.api.get(CATALOG_SOURCE, f"{PACKAGE}-catalog", HOME)["spec"]["image"] == "index:1"


def test_a_pinned_operator_is_upgraded_only_when_the_pin_moves(guest):
    guest.operator(starting_csv=OLD)
    guest.world.sleep(60)
    for options in ({"starting_csv": OLD}, {"approval": "Manual"}):
        assert guest.operator(**options).result["upgrade"] == NEW
        guest.world.sleep(60)
        assert guest.names(CSV) == [OLD]
    assert "update InstallPlan" in guest.operator(starting_csv=NEW, how=CHECK).changes[-1]
    assert guest.operator(starting_csv=NEW).result["csv"] == NEW
    guest.world.sleep(60)
    run = guest.operator(starting_csv=OLD, how=FAILS)
    assert "never downgrades" in run.error
    assert (run.writes, guest.names(CSV)) == ([], [NEW])


def test_a_pin_beyond_the_next_step_approves_nothing(guest):
    guest.operator(starting_csv=OLD)
    guest.world.sleep(10)
    guest.api.delete(PACKAGE_MANIFEST, PACKAGE, "openshift-marketplace")
    run = guest.operator(starting_csv=f"{PACKAGE}.v5.0.0", how=FAILS)
    assert f"next step from {OLD}, which is {NEW}" in run.error
    assert run.writes == []


def test_a_plan_that_would_upgrade_a_neighbour_is_not_approved(guest):
    guest.subscribe(package=OVERRIDE, installPlanApproval="Manual")
    guest.operator(approval="Manual", how={"kill_after": 1})
    guest.world.sleep(10)
    name = guest.api.get(SUBSCRIPTION, PACKAGE, HOME)["status"]["installPlanRef"]["name"]
    both = [NEW, PACKAGES[OVERRIDE].csvs[-1]]
    guest.api.patch(INSTALL_PLAN, name, HOME, {"spec": {"clusterServiceVersionNames": both}})
    run = guest.operator(approval="Manual", how=FAILS)
    assert "would also change the operator of theirs" in run.error
    assert run.writes == []


def test_a_manual_neighbour_does_not_block_an_automatic_install(guest):
    guest.subscribe(package=OVERRIDE, installPlanApproval="Manual")
    guest.operator()
    assert guest.names(CSV) == [NEW]


def test_somebody_elses_subscription_is_used_and_never_changed(guest):
    guest.subscribe(channel="candidate")
    run = guest.operator()
    assert (run.writes, run.result["csv"]) == ([], NEW)
    assert "Subscription theirs is used as it is, with another channel" in run.warnings
    assert guest.operator("absent").writes == []
    assert f"already installed in '{HOME}'" in guest.operator(namespace="elsewhere", how=FAILS).error


def test_somebody_elses_plan_is_left_to_them(guest):
    guest.subscribe(installPlanApproval="Manual")
    run = guest.operator(how=FAILS)
    assert "Approve it yourself" in run.error
    assert run.writes == []


def test_an_operator_without_a_subscription_is_used_and_kept(guest):
    guest.add(NODE, "master-0", labels={"node-role.kubernetes.io/master": ""})
    guest.subscribe()
    guest.api.delete(SUBSCRIPTION, "theirs", HOME)
    assert guest.operator().writes == guest.operator("absent").writes == []
    assert guest.names(CSV) == [NEW]


def test_a_catalog_outage_does_not_fail_a_running_operator(guest):
    guest.operator(catalog_image="index:1")
    guest.knobs.set(delays={"olm.catalog": FOREVER})
    guest.world.sleep(10)
    run = guest.operator(catalog_image="index:1")
    assert run.result["ready"]
    assert "cannot be upgraded" in run.warnings


def test_removal_waits_for_the_last_object_of_the_operators_kinds(guest):
    guest.operator()
    guest.add(POLICY, "theirs", spec={})
    run = guest.operator("absent")
    assert (run.writes, run.result["kept_for"]) == ([], [f"SriovNetworkNodePolicy {HOME}/theirs"])
    guest.api.delete(POLICY, "theirs", HOME)
    guest.operator("absent")
    assert HOME not in guest.names(NAMESPACE)


def test_removal_keeps_what_another_operator_or_object_needs(guest):
    guest.operator(catalog_image="index:1")
    guest.subscribe(package=OVERRIDE, source=f"{PACKAGE}-catalog", sourceNamespace=HOME)
    kinds = [change.split()[1] for change in guest.operator("absent", catalog_image="index:1").changes]
    assert kinds == ["ClusterServiceVersion", "Subscription", "ClusterServiceVersion"]
    assert guest.names(CSV) == PACKAGES[OVERRIDE].csvs[-1:]


@pytest.mark.parametrize("kill_after", [None, 1, 2, 3])
def test_removal_takes_the_crds_that_the_install_brought_and_leaves_older_ones(guest, kill_after):
    older, brought = (owned["name"] for owned in PACKAGES[PACKAGE].owned[:2])
    guest.add(CRD, older, None)
    guest.world.sleep(10)
    guest.operator()
    guest.add(CRD, brought, None)
    guest.operator("absent", how={"kill_after": kill_after})
    guest.operator("absent")
    assert guest.names(CRD) == [older]


def test_removal_keeps_a_namespace_that_holds_anything_else(guest):
    guest.operator()
    guest.add(CONFIG_MAP, "notes")
    assert "is kept, since it holds ConfigMap notes" in guest.operator("absent").warnings
    assert guest.names(CSV) == guest.names(OPERATOR_GROUP) == []
    assert guest.api.get(CONFIG_MAP, "notes", HOME)


@pytest.mark.parametrize("writes", [1, 2, 3])
def test_an_install_after_an_interrupted_removal_works(guest, writes):
    guest.operator()
    guest.operator("absent", how={"kill_after": writes})
    guest.operator()
    guest.world.sleep(10)
    assert guest.api.get(SUBSCRIPTION, PACKAGE, HOME)["status"]["state"] == "AtLatestKnown"
    assert guest.operator().writes == []
