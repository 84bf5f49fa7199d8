import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.labels import rules
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.manifests import limits_for, quotas_for
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.projects import (
    MOST_PROJECTS,
    check_devices,
    check_projects,
)

HARD = {"limits.cpu": 8, "limits.memory": "8Gi"}
SHORT = {"max_deadline_seconds": 60}


def check(**project):
    problems = Problems()
    checked = check_projects([{"namespace": "shop", "tier": "paid", "hard": HARD, **project}], "p", problems)
    return checked, problems


def quotas(**project):
    (checked,), _problems = check(**project)
    return {tuple(quota["spec"].get("scopes", ())): quota["spec"]["hard"] for quota in quotas_for(checked)}


@pytest.mark.parametrize(
    ("project", "variable", "words"),
    [
        ({"defaults": {"cpu": 3}, "max": {"cpu": "2000m"}}, "defaults.cpu", "is above max.cpu"),
        ({"min": {"memory": "2Gi"}, "defaults": {"memory": "1Gi"}}, "min.memory", "is above defaults.memory"),
        ({"tier": "mixed", "defaults": {"cpu": 1}}, "defaults", "no BestEffort pods"),
        ({"tier": "free", "hard": {}, "max": {"cpu": 1}}, "max", "no BestEffort pods"),
        ({"defaults": {"memory": "100m"}}, "defaults.memory", "Write 100Mi"),
        ({"max": {"memory": 512}}, "max.memory", "Write 512Mi"),
        ({"hard": {"limits.memory": "1GB"}}, "hard.limits.memory", "Write 1Gi"),
        ({"hard": {"requests.storage": "100m"}}, "hard.requests.storage", "Write 100Mi"),
        ({"hard": {"limits.memory": "1gi"}}, "hard.limits.memory", "Write 1Gi"),
        ({"hard": {"limits.cpu": "500M"}}, "hard.limits.cpu", "unit of memory"),
        ({"hard": {"limits.cpu": -1}}, "hard.limits.cpu", "negative"),
        ({"hard": {"limits.cpu": True}}, "hard.limits.cpu", "not a quantity"),
        ({"hard": {"limits.cpu": None}}, "hard.limits.cpu", "not a quantity"),
        ({"hard": {"limits.memory": "99Ei"}}, "hard.limits.memory", "more than Kubernetes can count"),
        ({"hard": {"pods": 1.5}}, "hard.pods", "whole number"),
        ({"hard": {"Limits.CPU": 1}}, "hard.Limits.CPU", "Write 'limits.cpu'"),
        ({"hard": {"limits": {"cpu": 1}}}, "hard.limits", "not a ResourceQuota key"),
        ({"hard": {"hugepages-1G": "1Gi"}}, "hard.hugepages-1G", "requests.hugepages-1Gi"),
        ({"hard": {"a.io/n3": 1, "requests.a.io/n3": 2}}, "hard.requests.a.io/n3", "is also given as 1"),
        ({"hard": {"gold.storageclass.storage.k8s.io/size": 1}}, "hard.gold.storageclass.storage.k8s.io/size", "keys"),
        ({"max": {"cpu": 0}}, "max.cpu", "above 0"),
        ({"max_ratio": {"cpu": 0.5}}, "max_ratio.cpu", "below 1"),
        ({"max_ratio": {"cpu": 4}, "min": {"cpu": 1}, "max": {"cpu": 2}}, "max_ratio.cpu", "max divided by min"),
        ({"default_requests": {"cpu": 1}}, "default_requests.cpu", "no limit"),
        (
            {"default_requests": {"cpu": 1}, "defaults": {"cpu": 3}, "max_ratio": {"cpu": 2}},
            "default_requests.cpu",
            "max_ratio",
        ),
        ({"tier": "cnf", "default_requests": {"cpu": 1}, "defaults": {"cpu": 2}}, "default_requests.cpu", "never over"),
        ({"tier": "cnf", "overcommit": True}, "overcommit", "Burstable"),
        ({"best_effort_pods": 1}, "best_effort_pods", "no BestEffort"),
        ({"tier": "mixed", "best_effort_pods": -1}, "best_effort_pods", "negative"),
        ({"tier": "free", "hard": {"cpu": 1}}, "hard.cpu", "only BestEffort"),
        ({"tier": "free", "hard": {"pods": 1}, "best_effort_pods": 2}, "best_effort_pods", "differs"),
        ({"tier": "Paid"}, "tier", "Write 'paid'"),
        ({"namespace": "Shop"}, "namespace", "not a valid"),
        ({"namespace": "openshift-dns"}, "namespace", "platform"),
        ({"short_lived": SHORT}, "short_lived", "allows nothing"),
        ({"short_lived": {"hard": HARD}}, "short_lived.max_deadline_seconds", "required"),
        ({"short_lived": {"hard": HARD, "max_deadline_seconds": 0}}, "short_lived.max_deadline_seconds", "from 1"),
        ({"short_lived": {**SHORT, "hard": {"limits.cpu": 1}}}, "short_lived.hard", "does not cap memory"),
        ({"short_lived": {**SHORT, "hard": {**HARD, "services": 1}}}, "short_lived.hard.services", "counted apart"),
    ],
)
def test_a_fault_is_named_with_its_variable(project, variable, words):
    checked, problems = check(**project)
    assert checked == []
    assert [error.subject for error in problems.errors] == [f"p[0].{variable}"]
    assert words in str(problems.errors[0])


def test_the_faults_of_all_projects_come_at_once():
    problems = Problems()
    given = [{"namespace": "a", "tier": "gold"}, {"namespace": "b", "tier": "paid", "max": {"memory": "1GB"}}]
    check_projects([*given, *[{"namespace": "c", "tier": "free"}] * 2], "p", problems)
    assert {error.subject for error in problems.errors} == {"p[0].tier", "p[1].max.memory", "p[].namespace"}


def test_too_many_projects_are_refused_unread():
    problems = Problems()
    assert check_projects([None] * (MOST_PROJECTS + 1), "p", problems) == []
    assert len(problems.errors) == 1


def test_a_max_without_defaults_warns_of_what_an_empty_pod_costs():
    (project,), problems = check(max={"cpu": 8})
    assert [warning.message for warning in problems.warnings] == [
        "is also the default, so a container of an empty pod is charged 8"
    ]
    assert limits_for(project)[0]["defaultRequest"]["cpu"] == "8"


@pytest.mark.parametrize(
    ("project", "words"),
    [
        ({"hard": {"limits.cpu": 1}}, "does not cap memory"),
        ({"defaults": {"cpu": 9}}, "every pod that relies on it is refused"),
        ({"overcommit": True, "hard": {**HARD, "a.io/n3": 1}}, "no exclusive CPUs"),
    ],
)
def test_doubtful_input_is_warned_of(project, words):
    _checked, problems = check(**project)
    assert not problems.errors
    assert [words in str(warning) for warning in problems.warnings] == [True]


@pytest.mark.parametrize("prefix", ["", "requests.", "limits."])
def test_vfs_and_pages_go_into_an_unscoped_quota_under_the_key_that_counts(prefix):
    found = quotas(tier="cnf", hard={**HARD, f"{prefix}openshift.io/n3": 4, f"{prefix}hugepages-1Gi": "16Gi"})
    assert found[()] == {"requests.openshift.io/n3": "4", "requests.hugepages-1Gi": "16Gi"}


def test_counts_and_storage_are_unscoped_and_grant_no_device():
    hard = {"count/jobs.batch": "3", "gold.storageclass.storage.k8s.io/requests.storage": "1Gi"}
    hard |= {"openshift.io/imagestreams": "2", "requests.a.io/none": "0"}
    assert quotas(tier="free", hard=hard)[()] == hard
    assert rules(check(tier="free", hard=hard)[0][0]) == {}


def test_only_a_class_with_a_short_lived_allowance_is_split_by_deadline():
    assert quotas(tier="free", hard={"pods": 3}, short_lived={**SHORT, "best_effort_pods": 2}) == {
        ("BestEffort", "NotTerminating"): {"pods": "3"},
        ("BestEffort", "Terminating"): {"pods": "2"},
        ("NotBestEffort",): {"pods": "0"},
    }


@pytest.mark.parametrize(
    ("seconds", "fields"),
    [
        (21599, ["completionDeadlineSeconds", "strategy.activeDeadlineSeconds"]),
        (21600, ["completionDeadlineSeconds"]),
        (604799, ["completionDeadlineSeconds"]),
        (604800, []),
    ],
)
def test_a_deadline_that_refuses_builds_or_deployer_pods_is_warned_of(seconds, fields):
    _checked, problems = check(
        tier="free", hard={}, short_lived={"max_deadline_seconds": seconds, "best_effort_pods": 1}
    )
    words = " ".join(map(str, problems.warnings)).split()
    assert [word for word in words if word.endswith("DeadlineSeconds")] == fields


def test_a_quota_on_a_resource_that_no_network_gives_is_named():
    devices = {"openshift.io/n3": 1, "openshift.io/n33": 1, "openshift.io/none": 0, "nvidia.com/gpu": 1}
    projects, problems = check(tier="cnf", hard={**HARD, **devices, "openshift.io/imagestreams": 5})
    check_devices(projects, ["openshift.io/n3", "openshift.io/n6"], problems)
    assert [(warning.subject, warning.remediation) for warning in problems.warnings] == [
        ("p[0].hard.requests.openshift.io/n33", "Write 'openshift.io/n3' if that is what you meant")
    ]
