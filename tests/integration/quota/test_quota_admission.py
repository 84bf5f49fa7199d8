"""What each tier admits on a real API server, straight after the task returns."""

import pytest
from lab.api import Api, ApiError
from support.tenants import (
    OPT_IN,
    SHORT_LIVED,
    TIERS,
    VF,
    admission,
    container,
    deploy,
    manifest,
    pod,
    project,
    quotas_are_counted,
    run_pod,
    size,
)
from support.waiting import eventually

QOS = {"E": "BestEffort", "B": "Burstable", "G": "Guaranteed", "-": None}
ENDLESS = 2**31 - 1
RBAC = "rbac.authorization.k8s.io/v1"


def pages(amount, page="1Gi"):
    return size(more={f"hugepages-{page}": amount})


def with_init(limits=None, requests=None, main=None, **fields):
    return pod(main, initContainers=[container("init", limits, requests, **fields)])


# The letters stand for free, paid, mixed and cnf.
SHAPES = {
    "empty": ("EGEG", pod()),
    "guaranteed": ("-GGG", pod(size())),
    "burstable": ("-BBB", pod(size(), size("100m", "100Mi"))),
    "two containers at the max": ("-BBB", {"containers": [container(name, size("4"), size()) for name in "ab"]}),
    "above the max": ("--G-", pod(size("5"))),
    "above the quota": ("----", {"containers": [container(name, size("3")) for name in "abc"]}),
    "only a cpu limit": ("-G-G", pod(size(memory=None))),
    "small requests, no limit": ("-B-B", pod(requests=size("100m", "100Mi"))),
    "large requests, no limit": ("----", pod(requests=size("2"))),
    "second container with no limit": ("-G-G", {"containers": [container("a", size()), container("b")]}),
    "cpu limit 0": ("----", pod(size("0"))),
    "memory limit 0": ("----", pod(size(memory="0"))),
    "all limits 0": ("----", pod(size("0", "0"))),
    "cpu request 0": ("----", pod(size(), size("0"))),
    "only requests of 0": ("E-E-", pod(requests=size("0", "0"))),
    "deadline, empty": ("EGEG", pod(activeDeadlineSeconds=ENDLESS)),
    "deadline, guaranteed": ("-GGG", pod(size(), activeDeadlineSeconds=60)),
    "deadline, 50 CPUs": ("----", pod(size("50"), activeDeadlineSeconds=ENDLESS)),
    "init, fitting": ("-GGG", with_init(size(), main=size())),
    "init, 50 CPUs": ("----", with_init(size("50"))),
    "init, cpu limit 0": ("----", with_init(size("0"), main=size())),
    "init, no limit": ("-B-B", with_init(requests=size("100m", "100Mi"), main=size())),
    "init, VF": ("---G", with_init({VF: 1})),
    "sidecar, 50 CPUs": ("----", with_init(size("50"), restartPolicy="Always")),
    "pod level, fitting": ("-GGG", pod(resources={"limits": size(), "requests": size()})),
    "pod level, above the max": ("--G-", pod(resources={"limits": size("5"), "requests": size("5")})),
    "pod level, 50 CPUs": ("----", pod(resources={"limits": size("50")})),
    "pod level, no limit": ("----", pod(resources={"requests": size()})),
    "pod level, only cpu": ("-B-B", pod(resources={"limits": {"cpu": "1"}})),
    "pod level, cpu limit 0": ("----", pod(resources={"limits": size("0")})),
    "pod level, empty, hiding a container": ("----", pod(size("3"), resources={})),
    "pod level, zeros, hiding a container": ("----", pod(size(memory=None), resources={"requests": {"memory": "0"}})),
    "pod level, too many pages": ("----", pod(resources={"limits": pages("32Gi"), "requests": pages("32Gi")})),
    "only ephemeral storage": ("EGEG", pod({"ephemeral-storage": "1Gi"})),
    "only a VF": ("---G", pod({VF: 1})),
    "five VFs": ("----", pod(size(more={VF: 5}))),
    "another VF": ("----", pod(size(more={"openshift.io/n6": 1}))),
    "a device in the native domain": ("----", pod(size(more={"kubernetes.io/gpu": 1}))),
    "pages": ("---G", pod(pages("16Gi"))),
    "too many pages": ("----", pod(pages("17Gi"))),
    "another page size": ("----", pod(pages("2Mi", "2Mi"))),
    "the page size respelt": ("----", pod(pages("1Gi", "1024Mi"))),
    "a resource claim": ("----", pod(resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}])),
    "overhead, empty": ("-G-G", pod(runtimeClassName="heavy")),
    "overhead, guaranteed": ("-GGG", pod(size(), runtimeClassName="heavy")),
}


@pytest.fixture(scope="module")
def tables(guest):
    overhead = {"podFixed": size("250m", "100Mi")}
    guest.create(manifest("RuntimeClass", "heavy", None, "node.k8s.io/v1", handler="kata", overhead=overhead))
    deploy(*(project(tier, tier) for tier in TIERS))
    return {tier: {name: admission(guest, tier, spec) for name, (_row, spec) in SHAPES.items()} for tier in TIERS}


@pytest.mark.parametrize(("column", "tier"), list(enumerate(TIERS)))
def test_the_table_of_pod_shapes(tables, column, tier):
    assert tables[tier] == {name: QOS[row[column]] for name, (row, _spec) in SHAPES.items()}


def test_the_proof_reports_classes_and_says_to_set_a_limit(tables):
    result = deploy(*(project(tier, tier) for tier in TIERS), sample_pods={"mine": {"requests": {"cpu": "900m"}}})
    rows = {(row["namespace"], row["pod"]): row for row in result["proof"]}
    assert (result["changed"], result["warnings"]) == (False, [])
    assert [rows[tier, "empty"]["qos_class"] for tier in TIERS] == [QOS[letter] for letter in "EGEG"]
    assert not rows["paid", "mine"]["admitted"]
    assert "limit of 400m" in rows["paid", "mine"]["refusal"]
    assert "set a limit" in rows["paid", "mine"]["refusal"]


def test_question_1_object_counts_need_a_quota_of_their_own(guest):
    scoped = {"hard": {"services": "1"}, "scopes": ["BestEffort"]}
    deploy(project("counts", "free", hard={"secrets": 1}))
    with pytest.raises(ApiError, match="unsupported scope"):
        guest.create(manifest("ResourceQuota", "theirs", "counts", spec=scoped))
    guest.create(manifest("Secret", "one", "counts"))
    with pytest.raises(ApiError, match="exceeded quota: tier-objects"):
        guest.create(manifest("Secret", "two", "counts"))


def stock(guest, namespace, quotas, limits=None):
    """A namespace that is set up by hand, with no tier."""
    guest.create(manifest("Namespace", namespace))
    if limits:
        guest.create(manifest("LimitRange", "limits", namespace, spec={"limits": [{"type": "Container", **limits}]}))
    for scope, hard in quotas.items():
        spec = {"hard": hard, "scopes": [scope, "NotTerminating"]}
        guest.create(manifest("ResourceQuota", scope.lower(), namespace, spec=spec))
    eventually(lambda: quotas_are_counted(guest, namespace) and guest.get("ServiceAccount", "default", namespace))


def test_question_2_a_best_effort_quota_alone_lets_other_pods_in(guest, tables):
    stock(guest, "q2", {"BestEffort": {"pods": "2"}})
    assert admission(guest, "q2", pod(size("50"))) == "Guaranteed"
    stock(guest, "q2-both", {"BestEffort": {"pods": "2"}, "NotBestEffort": {"pods": "0"}})
    assert admission(guest, "q2-both", SHAPES["deadline, 50 CPUs"][1]) == "Guaranteed"
    assert tables["free"]["deadline, 50 CPUs"] is None


def test_question_3_a_compute_quota_alone_lets_best_effort_pods_in(guest):
    stock(guest, "q3", {"NotBestEffort": {"limits.cpu": "8"}})
    assert admission(guest, "q3", pod()) == "BestEffort"
    deploy({"namespace": "q3", "tier": "paid", "hard": {"pods": 5}})
    assert admission(guest, "q3", pod()) is None


def test_question_4_a_max_turns_best_effort_pods_guaranteed_but_not_in_the_mixed_tier(guest):
    stock(guest, "q4", {"BestEffort": {"pods": "2"}, "NotBestEffort": {"limits.cpu": "8"}}, {"max": size("2")})
    assert admission(guest, "q4", pod()) == "Guaranteed"
    deploy(project("q4-mixed", "mixed", max={"cpu": 2}))
    found = [admission(guest, "q4-mixed", spec) for spec in (pod(), pod(size("2")), pod(size("3")))]
    assert found == ["BestEffort", "Guaranteed", None]
    assert guest.list("LimitRange", "q4-mixed") == []


def test_question_5_requests_with_no_limit_are_unbounded_but_not_in_a_tier(guest):
    stock(guest, "q5", {"NotBestEffort": {"requests.cpu": "8"}})
    assert admission(guest, "q5", pod(requests=size())) == "Burstable"
    deploy(project("q5", "mixed", hard={"requests.cpu": 8}))
    assert admission(guest, "q5", pod(requests=size())) is None


def test_the_count_holds_for_pods_with_deadlines_and_when_one_is_added(guest):
    deploy(project("counted", "free"))
    run_pod(guest, "counted", "a", pod())
    run_pod(guest, "counted", "b", pod(activeDeadlineSeconds=60))
    guest.patch("Pod", "a", {"spec": {"activeDeadlineSeconds": ENDLESS}}, "counted")
    assert [admission(guest, "counted", spec) for spec in (pod(), pod(activeDeadlineSeconds=60))] == [None, None]


def test_short_lived_pods_have_their_own_bounded_allowance(guest):
    deploy(project("builds", "paid", hard={"limits.cpu": 1, "limits.memory": "1Gi"}, short_lived=SHORT_LIVED))
    run_pod(guest, "builds", "server", pod(size()))
    assert admission(guest, "builds", pod(size())) is None
    assert admission(guest, "builds", pod(size("3"), activeDeadlineSeconds=600)) is None
    assert admission(guest, "builds", pod(size(), activeDeadlineSeconds=601)) is None
    assert admission(guest, "builds", pod(size(), activeDeadlineSeconds=1, terminationGracePeriodSeconds=9999)) is None
    with pytest.raises(ApiError, match="cannot be added"):
        guest.patch("Pod", "server", {"spec": {"activeDeadlineSeconds": 60}}, "builds")
    run_pod(guest, "builds", "build", pod(size("2"), activeDeadlineSeconds=600))
    assert guest.patch("Pod", "build", {"spec": {"activeDeadlineSeconds": 1}}, "builds")


@pytest.mark.parametrize("tier", ["paid", "mixed"])
def test_a_running_pod_cannot_grow_out_of_its_tier(guest, tier):
    namespace = f"resize-{tier}"
    deploy(project(namespace, tier))
    run_pod(guest, namespace, "a", pod(size("2"), size()))

    def change(subresource, spec):
        path = f"/api/v1/namespaces/{namespace}/pods/a/{subresource}"
        return guest.request("PATCH", path, {"spec": spec}, "application/strategic-merge-patch+json")

    assert change("resize", pod(size("3"), size()))
    for limits, requests in ((size("50"), size()), (size("0"), size("0")), (size("3"), size("0"))):
        with pytest.raises(ApiError, match="403"):
            change("resize", pod(limits, requests))
    with pytest.raises(ApiError, match="resources: Forbidden"):
        change("ephemeralcontainers", {"ephemeralContainers": [container("debug", size())]})
    assert change("ephemeralcontainers", {"ephemeralContainers": [{"name": "debug", "image": "app"}]})


def test_only_device_classes_that_were_given_can_be_claimed(guest):
    deploy(project("claims", "free", hard={"nic.deviceclass.resource.k8s.io/devices": 1}))

    def claim(request):
        spec = {"devices": {"requests": [{"name": "a", **request}]}}
        return guest.create(manifest("ResourceClaim", "a", "claims", "resource.k8s.io/v1", spec=spec), dryRun="All")

    assert claim({"exactly": {"deviceClassName": "nic"}})
    assert admission(guest, "claims", SHAPES["a resource claim"][1]) == "BestEffort"
    either = [{"name": name, "deviceClassName": name} for name in ("nic", "gpu")]
    for request in ({"exactly": {"deviceClassName": "gpu"}}, {"firstAvailable": either}):
        with pytest.raises(ApiError, match="not given that device class"):
            claim(request)


def test_a_tenant_who_may_edit_the_namespace_cannot_edit_its_tier(guest):
    deploy(project("guarded", "cnf"))
    rule = {"apiGroups": [""], "resources": ["namespaces", "namespaces/status"], "verbs": ["patch"]}
    guest.create(manifest("Role", "owner", "guarded", RBAC, rules=[rule]))
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": "guarded"}]
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "owner"}
    guest.create(manifest("RoleBinding", "owner", "guarded", RBAC, subjects=subjects, roleRef=role))
    token = guest.request("POST", "/api/v1/namespaces/guarded/serviceaccounts/default/token", {"spec": {}})
    tenant = Api(guest.server, token["status"]["token"], guest.ca_file)

    assert tenant.patch("Namespace", "guarded", {"metadata": {"labels": {"team": "blue"}}})
    for subresource in (None, "status"):
        for metadata in (
            {"labels": {"cnf.tuning/tier": None}},
            {"labels": {OPT_IN: "true"}},
            {"annotations": {"cnf.tuning/granted": "a.io/gpu"}},
            {"annotations": None},
        ):
            with pytest.raises(ApiError, match="only those who may edit the quotas"):
                tenant.patch("Namespace", "guarded", {"metadata": metadata}, subresource=subresource)


def test_the_server_finds_no_type_error_in_the_policies(guest, tables):
    def statuses():
        return [policy["status"] for policy in guest.list("ValidatingAdmissionPolicy")]

    eventually(lambda: all("typeChecking" in status for status in statuses()))
    assert [status["typeChecking"] for status in statuses()] == [{}] * 3
