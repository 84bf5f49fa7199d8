import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.override import check_override
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.projects import check_projects
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.ratio_checks import rejections

QUARTER = {"cpu_request_to_limit_percent": 25}
SHOP = {"namespace": "shop", "tier": "paid", "hard": {"limits.cpu": 8, "limits.memory": "8Gi"}}
OPTED = {**SHOP, "overcommit": True}


def check(settings, *projects):
    problems = Problems()
    checked = check_override(settings, check_projects(list(projects), "p", Problems()), "o", problems)
    return checked, " ".join(map(str, problems.errors)), " ".join(map(str, problems.warnings))


@pytest.mark.parametrize("value", [None, {}])
def test_no_override_is_wanted(value):
    assert check(value) == (None, "", "")


@pytest.mark.parametrize(
    ("settings", "project", "words"),
    [
        ({**QUARTER, "opt_in": ["shop"]}, {**SHOP, "tier": "cnf"}, "Burstable, and they would lose their exclusive"),
        ({**QUARTER, "opt_in": ["shop"]}, SHOP, "Set p[0].overcommit"),
        ({**QUARTER, "opt_out": ["shop"]}, OPTED, "opted in as well"),
        ({**QUARTER, "opt_in": ["kube-system"]}, SHOP, "platform"),
        ({**QUARTER, "opt_in": ["clusterresourceoverride-operator"]}, SHOP, "could not start"),
        ({**QUARTER, "replicas": 0}, SHOP, "unable to start pods"),
        ({"cpu_request_to_limit_percent": 0}, SHOP, "Leave it out to turn that step off"),
        ({"memory_request_to_limit_percent": 101}, SHOP, "from 1 to 100"),
        ({"opt_in": ["a"]}, SHOP, "no ratio is set"),
        (QUARTER, {**OPTED, "max_ratio": {"cpu": 3}}, "4 times the request, above the maxLimitRequestRatio of 3"),
        ({"memory_request_to_limit_percent": 29}, {**OPTED, "max_ratio": {"memory": 3.5}}, "3.57 times"),
        (QUARTER, {**OPTED, "max_ratio": {"cpu": 4}, "defaults": {"cpu": "195m"}}, "195m on a request of 48m"),
        (
            {"limit_cpu_to_memory_percent": 100},
            {**OPTED, "defaults": {"cpu": 1, "memory": "512Mi"}},
            "a cpu limit of 500m, below its request of 1",
        ),
    ],
)
def test_refused(settings, project, words):
    assert words in check(settings, project)[1]


@pytest.mark.parametrize(
    ("settings", "project", "words"),
    [
        (QUARTER, {**OPTED, "max_ratio": {"cpu": 4}}, "just meets"),
        ({"memory_request_to_limit_percent": 57}, SHOP, "acts as 56"),
        ({"limit_cpu_to_memory_percent": 200}, SHOP, "makes the pod invalid"),
        ({**QUARTER, "limit_cpu_to_memory_percent": 1000}, {**OPTED, "defaults": {"memory": "1Gi"}}, "above hard"),
    ],
)
def test_warned_of(settings, project, words):
    _checked, errors, warnings = check(settings, project)
    assert not errors
    assert words in warnings


def test_the_limit_range_of_a_project_that_is_not_opted_in_does_not_matter():
    checked, errors, warnings = check(QUARTER, {**SHOP, "max_ratio": {"cpu": 2}})
    assert (checked.percents, errors, warnings) == ({"cpuRequestToLimitPercent": 25}, "", "")


def test_the_webhook_heeds_the_loosest_of_several_ranges_and_the_server_all():
    percents = {"cpuRequestToLimitPercent": 10}
    strict, loose = ({"type": "Container", "min": {"cpu": least}} for least in ("500m", "10m"))
    assert rejections(percents, [strict]) == []
    assert "request of 100m, below the min of 500m" in rejections(percents, [strict, loose])[0]
    assert "below the min" in rejections(percents, [{**strict, "type": "Pod"}])[0]
