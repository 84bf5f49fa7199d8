import copy
import json

import pytest
from ansible.errors import AnsibleFilterError
from ansible_collections.cnf.tuning.plugins.filter.resource_override import resource_override
from hypothesis import given
from hypothesis import strategies as st
from kubernetes.utils import parse_quantity
from lab.sim.controllers.override.mutation import mutate
from support.needs import shared

MEMORY, CPU, CPU_LIMIT = "memoryRequestToLimitPercent", "cpuRequestToLimitPercent", "limitCPUToMemoryPercent"
ONE_GI = {"limits": {"cpu": "1", "memory": "1Gi"}}


def values(resources):
    return {
        f"{section}.{name}": parse_quantity(value)
        for section, part in resources.items()
        for name, value in part.items()
    }


@pytest.mark.parametrize("number", range(27))
def test_upstream_case(number):
    case = json.loads(shared("cases/override-cases.json").read_text())["cases"][number]
    arguments = case["input"], case["config"], case["floor"], case["ceiling"], case.get("original_cpu_request")
    found = values(resource_override(*arguments))
    assert values(case["expected"]).items() <= found.items(), case["name"]
    assert not found.keys() & set(case.get("expected_absent", ())), case["name"]


@pytest.mark.parametrize(
    ("percents", "limit", "request_"),
    [({MEMORY: 25, CPU: 25, CPU_LIMIT: 200}, "2", "500m"), ({MEMORY: 25, CPU: 25}, "1", "250m")],
)
def test_the_worked_examples_of_2016(percents, limit, request_):
    assert resource_override(ONE_GI, percents) == {
        "limits": {"cpu": limit, "memory": "1Gi"},
        "requests": {"cpu": request_, "memory": "256Mi"},
    }


@pytest.mark.parametrize(
    ("limits", "percents", "section", "expected"),
    [
        ({"memory": "100Mi"}, {MEMORY: 29}, "requests", {"memory": "28Mi"}),
        ({"memory": "100Mi"}, {MEMORY: 58}, "requests", {"memory": "57Mi"}),
        ({"cpu": "100m"}, {CPU: 29}, "requests", {"cpu": "28m"}),
        ({"memory": "100Mi"}, {MEMORY: 50, CPU: 25, CPU_LIMIT: 200}, "requests", {"cpu": "48m", "memory": "50Mi"}),
        ({"memory": "1G"}, {CPU_LIMIT: 100}, "limits", {"cpu": "931m", "memory": "1G"}),
        ({"memory": "1G"}, {MEMORY: 33}, "requests", {"memory": "330M"}),
        ({"memory": "0.1Gi"}, {MEMORY: 50}, "requests", {"memory": "53M"}),
        ({"memory": "1Mi", "cpu": "1m"}, {MEMORY: 1, CPU: 1}, "requests", {"cpu": "1m", "memory": "1Mi"}),
    ],
)
def test_rounding(limits, percents, section, expected):
    assert resource_override({"limits": limits}, percents)[section] == expected


def test_other_resources_and_the_input_are_left_alone():
    resources = {"limits": {"memory": "1Gi", "a.io/vf": 1}, "requests": {"a.io/vf": 1}, "claims": [{"name": "a"}]}
    before = copy.deepcopy(resources)
    result = resource_override(resources, {"memory_request_to_limit_percent": "50", "opt_in": ["shop"]})
    assert result == {**before, "requests": {"a.io/vf": 1, "memory": "512Mi"}}
    assert resources == before
    assert resource_override({}, {MEMORY: 50}) == {}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((ONE_GI, {"memoryRequestToLimit": 25}), f"Write '{MEMORY}'"),
        ((ONE_GI, {MEMORY: 101}), "from 1 to 100"),
        ((ONE_GI, {MEMORY: 0.25}), "whole number"),
        (({"limits": {"memory": "1GB"}}, {MEMORY: 25}), "resources.limits.memory"),
        (({"resources": ONE_GI}, {MEMORY: 25}), "not a known key"),
        (("1Gi", {MEMORY: 25}), "must be a mapping"),
        ((ONE_GI, {MEMORY: 25}, {"cpu": "-1"}), "floor.cpu"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(AnsibleFilterError, match=words):
        resource_override(*arguments)


SIZES = st.fixed_dictionaries(
    {},
    optional={
        "cpu": st.integers(1, 64000).map("{}m".format),
        "memory": st.builds("{}{}".format, st.integers(1, 9999), st.sampled_from(["Mi", "M", "Gi", "G"])),
    },
)
PERCENTS = st.dictionaries(st.sampled_from([MEMORY, CPU, CPU_LIMIT, "cpuRequestToRequestPercent"]), st.integers(1, 100))


@given(SIZES, SIZES, PERCENTS, SIZES, SIZES)
def test_the_filter_and_the_simulated_webhook_agree(limits, requests, percents, floor, ceiling):
    resources = {"limits": limits, "requests": requests}
    pod = {"metadata": {}, "spec": {"containers": [{"name": "a", "resources": resources}]}}
    limit_range = {"spec": {"limits": [{"type": "Container", "min": floor, "max": ceiling}]}}
    mutated = mutate(pod, percents, [limit_range])["spec"]["containers"][0]["resources"]
    assert values(resource_override(resources, percents, floor, ceiling)) == values(mutated)
