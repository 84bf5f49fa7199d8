"""What rules and waivers do to a plan, and how the report shows them."""

import json
from xml.etree import ElementTree

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._report.document import unproven
from ansible_collections.cnf.tuning.plugins.module_utils._report.junit import render_junit
from ansible_collections.cnf.tuning.plugins.module_utils._report.live import Live
from ansible_collections.cnf.tuning.plugins.module_utils._report.page import render_page
from ansible_collections.cnf.tuning.plugins.module_utils._report.summary import summary_lines
from support.reports import document, small
from support.running import fail, run_module, succeed
from support.sites import EXAMPLES, play, words


def core(without=None, *waivers):
    """The example, less its waiver of one rule."""
    site = yaml.safe_load((EXAMPLES / "5g-core.yml").read_text())
    rules = site["cnf_rules"]
    rules["waivers"] = [*(one for one in rules["waivers"] if one["rule"] != without), *waivers]
    return site


def arguments(site):
    return {key: site[f"cnf_{key}"] for key in ("networks", "pools", "sriov", "projects", "workloads", "rules")}


def reported(site):
    given, live = small()
    return document({**given, "rules": run_module("site_plan", arguments(site))["rules"]}, live)


def outcome(built, name):
    case = ElementTree.fromstring(render_junit(built)).find(f"testsuite[@name='Design rules']/testcase[@name='{name}']")
    return [(one.tag, one.get("message")) for one in case]


def test_the_example_passes_with_its_waivers_and_needs_each():
    result = succeed("site_plan", arguments(core()))
    assert result["warnings"] == []
    assert {one["status"] for one in result["rules"]["results"]} == {"ok", "waived", "not_applicable"}
    assert "  waived: huge-pages for control-plane: Nothing on these nodes maps huge pages" in result["summary"]
    assert any(
        "power-hints for user-plane, control-plane: It means nothing inside a VM" in line for line in result["summary"]
    )
    assert result["pools"][1]["node_config"]["kernel_modules"] == ["sctp"]


def test_the_playbook_fails_on_a_required_rule_and_writes_no_manifest(tmp_path):
    played = play("plan", {**core("huge-pages"), "cnf_manifest_dir": str(tmp_path / "out")}, tmp_path)
    assert (played.code, (tmp_path / "out").exists()) == (2, False)
    assert "cnf_pools[1] = 'control-plane': breaks the rule huge-pages" in words(played)
    assert "PerformanceProfile.yaml). In cnf_pools[1], set profile.hugepages" in words(played)


def test_rules_are_off_unless_chosen():
    assert succeed("site_plan", {**arguments(core("huge-pages")), "rules": {}})["rules"] is None
    assert "Design rules" not in render_junit(document(*small())) + render_page(document(*small()))


@pytest.mark.parametrize(
    ("rule", "subject", "fails", "status", "element"),
    [
        ("huge-pages", "control-plane", True, "failed", "failure"),
        ("kdump", "user-plane", False, "ok", "system-out"),
        ("numa-aware-scheduler", "user-plane", False, "unknown", "error"),
    ],
)
def test_a_rule_without_its_waiver_reaches_the_plan_and_the_report(rule, subject, fails, status, element):
    result, built = run_module("site_plan", arguments(core(rule))), reported(core(rule))
    assert result["failed"] is fails
    assert f"the rule {rule}" in (result["msg"] if fails else result["warnings"][0])
    assert (built["status"], outcome(built, f"{subject}: {rule}")[0][0]) == (status, element)
    assert [rule in line for line in unproven(built)] == [True] * (status == "unknown")


def test_a_waiver_is_skipped_in_junit_and_its_reason_stays_text():
    reason = 'Nodes of <b>16</b> GiB & "small"'
    own = {"rule": ["system-reserved-memory", "kdump"], "subject": "control-plane", "reason": reason}
    built = reported(core(None, own))
    assert (built["status"], built["findings"]) == ("ok", [])
    [(tag, message)] = outcome(built, "control-plane: kdump")
    assert (tag, message.startswith(f"Waived: {reason}.")) == ("skipped", True)
    assert outcome(built, "user-plane: power-hints")[0][0] == "skipped"
    assert outcome(built, "user-plane: huge-pages") == []
    assert "Nodes of &lt;b&gt;16&lt;/b&gt; GiB" in render_page(json.loads(json.dumps(built)))
    assert f"  waived: system-reserved-memory for control-plane: {reason}" in summary_lines(built, "page")


def test_a_waiver_covers_only_its_subject():
    site = core("huge-pages", {"rule": "huge-pages", "subject": "user-plane", "reason": "None needed"})
    assert "breaks the rule huge-pages" in fail("site_plan", arguments(site))["msg"]


@pytest.mark.parametrize("subject", ["amf", "control-plane/amf"])
def test_a_workload_is_waived_by_either_of_its_names(subject):
    site = core(None, {"rule": "disruption-budget", "subject": subject, "reason": "It is stateless"})
    site["cnf_workloads"][1]["definition"].pop()
    assert succeed("site_plan", arguments(site))["warnings"] == []


@pytest.mark.parametrize(
    ("waiver", "why"),
    [
        ({"rule": "Hugepages"}, "there is no such rule. Write 'huge-pages'"),
        ({"rule": "kdump", "subject": "userplane"}, "the rule has no subject userplane. Write 'user-plane'"),
        ({"rule": "topology-policy"}, "the rule is not broken"),
        ({"rule": "power-hints", "subject": "user-plane"}, "the rule is not broken"),
        ({"rule": "sys-nice"}, "the set certsuite is not chosen"),
    ],
)
def test_a_waiver_that_matches_nothing_is_reported(waiver, why):
    site = core(None, {**waiver, "reason": "Because"})
    site["cnf_rules"]["sets"] = "telco-core"
    [warning] = succeed("site_plan", arguments(site))["warnings"]
    assert warning.startswith("cnf_rules.waivers[5]") and why in warning
    built = reported(site)
    assert (built["status"], [found["check"] for found in built["findings"]]) == ("ok", ["waiver"])


def test_the_waivers_of_a_refused_pool_are_not_called_unused():
    site = core()
    site["cnf_pools"][1]["replicas"] = "many"
    result = fail("site_plan", arguments(site))
    assert (len(result["problems"]), result["rules"]["unused_waivers"]) == (1, [])
    assert result["rules"]["not_judged"] == ["pool control-plane", "workload amf"]


@pytest.mark.parametrize(
    ("rules", "error"),
    [
        (["telco-core"], "must be a mapping"),
        ({"sets": ["Telco_Core"]}, "Write 'telco-core'"),
        ({"waivers": []}, "cnf_rules.sets: is required"),
        ({"sets": [], "waivers": [{"rule": "kdump"}]}, "waivers[0].reason: is required"),
        ({"sets": [], "waivers": [{"rule": "kdump", "reason": " \n"}]}, "waivers[0].reason: is required"),
        ({"sets": [], "waivers": [{"rule": [], "reason": "a"}]}, "waivers[0].rule: is required"),
        ({"sets": [], "waivers": [{"rule": "kdump", "reason": "a", "pool": "edge"}]}, "pool: is not a known key"),
        ({"sets": [], "waivers": ["kdump"]}, "must be a mapping"),
    ],
)
def test_bad_input_is_refused(rules, error):
    assert error in fail("site_plan", {"rules": rules})["msg"]


def test_rules_alone_prove_nothing_of_a_cluster():
    rules = succeed("site_plan", arguments(core()))["rules"]
    assert document({"playbook": "verify", "rules": rules}, Live())["status"] == "unknown"
