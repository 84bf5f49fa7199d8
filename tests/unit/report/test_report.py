import json
import os
import re
import socket
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._report.document import unproven
from ansible_collections.cnf.tuning.plugins.module_utils._report.junit import render_junit
from ansible_collections.cnf.tuning.plugins.module_utils._report.live import Live
from ansible_collections.cnf.tuning.plugins.module_utils._report.page import render_page
from ansible_collections.cnf.tuning.plugins.module_utils._report.summary import summary_lines
from support.reports import SHORT_OF_PAGES, document, large, small
from support.running import fail, succeed
from support.workloads import plan

STORED = json.loads(Path(__file__).with_name("format_1.json").read_text())
SKIPPED = {"changed": False, "skipped": True, "skip_reason": "Conditional result was False"}
NOWHERE = {"KUBECONFIG": os.devnull}


class Page(HTMLParser):
    def __init__(self, built):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(render_page(built))
        self.text = " ".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.pieces.append(data)


def junit_counts(built):
    root = ElementTree.fromstring(render_junit(built))
    return [int(root.get(name)) for name in ("tests", "failures", "errors", "skipped")]


def test_a_healthy_site_passes():
    built = document(*small())
    assert summary_lines(built, "/r/page.html") == [
        "Verification of clusters/demo passed",
        "Networks: n3 (not defined by the site)",
        "Pool demo-cnf: 2 of 2 nodes passed; reserved CPUs 0-1; pages 4 x 1G on NUMA node 0; VFs 1 x openshift.io/n3",
        "Workload cnf/testpmd: ready; testpmd Running on demo-cnf-7k2p4",
        "Findings: none",
        "Report: /r/page.html",
    ]
    assert junit_counts(built) == [21, 0, 0, 0]


def test_the_page_leads_with_what_is_wrong_and_says_each_cpus_role_in_words():
    built = document(*small([SHORT_OF_PAGES]))
    text = Page(built).text
    assert text.index("Expected 4 on NUMA node 0, found 2") < text.index("Pool demo-cnf")
    assert "0 reserved 1 reserved 2 P1 testpmd 3 P1 testpmd 4 isolated" in text
    assert "held by cnf/testpmd, container dpdk: 2-3" in text
    assert "hugepages-1Gi 1Gi 5Gi 6Gi openshift.io/n3 1 1 2" in text
    assert (built["status"], junit_counts(built)) == ("failed", [21, 1, 0, 0])


def test_a_large_pool_has_every_cpu_but_a_short_list_of_findings():
    built = document(*large())
    page = Page(built)
    assert sum(tag == "b" for tag, _attributes in page.tags) == 200 * 128
    assert sum(tag == "article" for tag, _attributes in page.tags) == 3
    assert sum(tag == "details" and "open" in attributes for tag, attributes in page.tags) == 1
    assert junit_counts(built)[1:] == [7, 1, 0]
    assert len(summary_lines(built, "page")) == 9


def test_the_stored_format_still_opens_and_is_still_written():
    def within(old, new):
        if isinstance(old, dict):
            return all(key in new and within(value, new[key]) for key, value in old.items())
        if isinstance(old, list):
            return len(old) == len(new) and all(map(within, old, new))
        return type(old) is type(new)

    assert STORED["format_version"] == 1
    assert "1 of 2 nodes passed" in Page(STORED).text
    assert junit_counts(STORED) == [21, 1, 0, 0]
    assert within(STORED, document(*small([SHORT_OF_PAGES])))


@pytest.mark.parametrize("section", ["nodes", "cfs", "workloads", "drift"])
@pytest.mark.parametrize("result", [None, {}, "", SKIPPED])
def test_what_was_not_looked_at_is_not_passed(section, result):
    given, live = small()
    built = document({**given, section: result}, live)
    assert built["sections"][section]["status"] == "not_checked"
    assert built["status"] == ("unknown" if section == "nodes" else "ok")
    assert junit_counts(built)[3] == 1
    assert summary_lines(built, "page")[-2].startswith("Not looked at: ")


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"nodes": {"failed": True, "msg": "Forbidden"}}, "failed", "Forbidden"),
        (
            {"nodes": {"nodes": [], "findings": [{**SHORT_OF_PAGES, "check": "pool_size", "pool": "a"}]}},
            "failed",
            "pool a",
        ),
        (
            {"cfs": {"containers": [], "unreachable_nodes": [{"node": "n", "reason": "Timed out"}]}},
            "unknown",
            "Timed out",
        ),
        ({"workloads": [{"name": "a", "ready": False, "missing": ["is Pending"]}]}, "failed", "is Pending"),
        ({"drift": ["update NodePool a"]}, "failed", "update NodePool a"),
        ({"drift": [{"subject": "cnf_projects: 403", "unknown": True}]}, "unknown", "cnf_projects: 403"),
        ({"failure": {"task": "Pools", "message": "No valid host"}}, "failed", "No valid host"),
    ],
)
def test_each_fault_reaches_the_verdict_and_all_three_forms(changes, status, words):
    given, live = small()
    built = document({**given, **changes}, live)
    assert built["status"] == status
    assert all(words in form for form in (Page(built).text, render_junit(built), str(summary_lines(built, "page"))))


@pytest.mark.parametrize("section", ["nodes", "cfs", "workloads"])
def test_a_check_whose_host_was_unreachable_is_unknown(section):
    given, live = small()
    built = document({**given, section: {"unreachable": True, "msg": "No route to host"}}, live)
    assert built["status"] == built["sections"][section]["status"] == "unknown"
    assert [found["message"] for found in built["findings"]] == ["Could not look: No route to host"]
    assert junit_counts(built)[1:] == [0, 1, 0]


def test_unreachable_nodes_are_not_said_to_have_no_container():
    given, live = small()
    lost = {"containers": [], "unreachable_nodes": [{"node": "n", "reason": "Timed out"}]}
    assert document({**given, "cfs": lost}, live)["sections"]["cfs"]["note"] == "Could not be read"


@pytest.mark.parametrize(
    ("size", "status"),
    [
        ({"replicas": 1}, "unknown"),
        ({"replicas": None, "autoscaling": {"min": 1, "max": 3}}, "unknown"),
        ({"replicas": 0}, "ok"),
    ],
)
def test_one_pools_nodes_prove_nothing_of_another_pool(size, status):
    given, live = small()
    assert (
        document({**given, "plans": [*given["plans"], {**plan(), "name": "other", **size}]}, live)["status"] == status
    )


def test_a_quota_that_is_not_in_force_yet_is_not_passed():
    given, live = small()
    live.projects[0]["quotas"][0].update(hard={}, used={})
    built = document(given, live)
    assert built["status"] == built["sections"]["projects"]["status"] == "unknown"


def test_a_pool_with_only_a_kubelet_config_shows_its_reserved_cpus():
    built = document({"playbook": "deploy", "plans": [plan({"kubelet_only": True, "hugepages": None})]}, Live())
    assert built["pools"][0]["cpus"] == {"reserved": "0-1", "isolated": "", "shared": "", "offlined": ""}
    assert "0 reserved 1 reserved 2 in no set" in Page(built).text


def test_cpus_are_not_shown_as_free_where_their_holders_could_not_be_read():
    given, live = small()
    assert "isolated CPUs 2 10 12" in Page(document(given, live)).text
    given["nodes"]["nodes"][0].update(assignments=[], assignments_known=False)
    assert "isolated CPUs unknown unknown 12" in Page(document(given, live)).text


def test_a_verdict_that_is_not_known_is_unknown_on_the_page_too():
    given, live = small()
    given["cfs"]["containers"][0]["verdict"] = "other"
    assert not any(attributes.get("class") == "badge failed" for _tag, attributes in Page(document(given, live)).tags)


def test_a_report_of_nothing_proves_nothing():
    assert document({"playbook": "deploy"}, Live())["status"] == "unknown"


def test_markup_stays_text_and_nothing_is_loaded():
    markup = '</style><script src="http://x.test/a"></script><img src=x>&amp;]]>'
    given, live = small([SHORT_OF_PAGES])
    names = re.compile(r"demo-cnf|testpmd|dpdk|Lower the count")
    given = json.loads(names.sub(lambda _match: json.dumps(markup)[1:-1], json.dumps(given)))
    built = document({**given, "failure": {"task": markup, "message": "\x1b[31m\ud800" + markup}}, live)
    page = Page(built)
    assert {tag for tag, _attributes in page.tags} <= {tag for tag, _attributes in Page(STORED).tags}
    assert f"\ufffd[31m\ufffd{markup}" in page.text
    assert ElementTree.fromstring(render_junit(built).encode()).find(".//testcase").get("name") == markup
    addresses = [value for _tag, found in page.tags for key, value in found.items() if key in ("href", "src")]
    assert all(address.startswith(("#", "data:")) for address in addresses)
    assert not re.search(r"url\(|@import|<script", render_page(STORED))


def test_no_tasks_arguments_get_into_the_report():
    given, live = small()
    given["nodes"]["invocation"] = {"token": "hunter2"}
    given["hosted_cluster"]["kubeconfig"] = {"token": "hunter2"}
    assert "hunter2" not in json.dumps(document(given, live))


@pytest.fixture
def silent_server():
    """The address of a port of our own on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield {"host": f"http://127.0.0.1:{holder.getsockname()[1]}", "api_key": "unused", "retry_timeout": 0}


@pytest.mark.parametrize(
    ("cluster", "stem"),
    [
        ({"name": "demo"}, "clusters_demo"),
        ("demo", "cluster"),
        ({"nme": "x"}, "cluster"),
        ({"name": "../a"}, "clusters_..%2Fa"),
    ],
)
def test_the_report_is_written_when_the_cluster_is_unreachable_or_faulty(cluster, stem, silent_server, tmp_path):
    given = {**small()[0], "hosted_cluster": cluster, "projects": [{"namespace": "cnf"}]}
    result = succeed("site_report", {**given, **silent_server, "dir": str(tmp_path / "new")})
    assert (result["changed"], result["status"]) == (False, "unknown")
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == [
        f"{stem}_verify.{suffix}" for suffix in ("html", "json", "xml")
    ]
    node = json.loads(Path(result["paths"]["json"]).read_text())["pools"][0]["nodes"][0]
    assert node["resources"]["openshift.io/n3"] == {"allocatable": "1", "used": None}


def test_check_mode_writes_nothing(tmp_path):
    result = succeed("site_report", {"dir": str(tmp_path / "new")}, check=True)
    assert (list(tmp_path.iterdir()), result["summary"][-1]) == ([], "Report: not written in check mode")


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot take the report" in fail("site_report", {"dir": str(tmp_path / "file")})["msg"]


def test_an_acceptance_record_has_the_version_the_networks_and_their_vlans():
    given, live = small()
    live.version = "4.20.3"
    given["plans"][0]["networks"][0].update(physical_network="sriov0", vlan=103)
    built = document(given, live)
    [network] = built["networks"]
    assert (built["openshift_version"], network["vlan"], network["pools"]) == ("4.20.3", 103, ["demo-cnf"])
    assert all(words in Page(built).text for words in ("OpenShift 4.20.3", "n3 sriov VLAN 103 on sriov0"))


def test_a_flavor_may_be_given_by_name(tmp_path):
    result = succeed("site_report", {"dir": str(tmp_path), "plans": [{"name": "a", "flavor": "m1.large"}]}, env=NOWHERE)
    assert json.loads(Path(result["paths"]["json"]).read_text())["pools"][0]["flavor"]["name"] == "m1.large"


def test_the_last_passing_report_outlives_any_number_of_failures(tmp_path):
    def statuses(**given):
        succeed("site_report", {"dir": str(tmp_path), "drift": [], **given})
        assert len(list(tmp_path.iterdir())) == 3 * len(list(tmp_path.glob("*.json")))
        return {path.name: json.loads(path.read_text())["status"] for path in tmp_path.glob("*.json")}

    assert statuses() == {"cluster_verify.json": "ok"}
    for _time in range(2):
        assert statuses(failure="Refused") == {"cluster_verify.json": "failed", "cluster_verify.last-passed.json": "ok"}
    assert statuses() == {"cluster_verify.json": "ok"}


@pytest.mark.parametrize(
    ("given", "missed"),
    [
        ({}, []),
        ({"drift": [], "plans": [{"name": "idle", "replicas": 0}]}, []),
        ({"drift": [], "plans": [{"name": "edge", "replicas": 1}]}, ["pool edge: None of its nodes was checked"]),
        ({"cfs": {"containers": [], "unreachable_nodes": [{"node": "n", "reason": "Timed out"}]}}, ["n: Timed out"]),
    ],
)
def test_only_what_should_have_been_checked_is_unproven(given, missed, tmp_path):
    result = succeed("site_report", {"dir": str(tmp_path), **given}, env=NOWHERE)
    assert result["unproven"] == missed
    assert [warning.split("is not proven. ")[1].rstrip(".") for warning in result["warnings"]] == missed


def test_the_summary_has_each_drifted_field_and_each_remediation_whole():
    given, live = small()
    advice = "It does not fit. " * 30 + "Give the pool more nodes."
    drift = [
        {"subject": f"update Node {name}", "fields": [{"field": "spec.taints", "wanted": "[1]", "found": "none"}]}
        for name in "abc"
    ]
    lines = summary_lines(document({**given, "drift": drift, "failure": f"2 problems:\n- {advice}\n- b"}, live), "page")
    assert f"- {advice}" in lines
    assert "failed: update Node a, update Node b, update Node c: drift: spec.taints: wanted [1], found none" in lines


def test_leftovers_are_named_in_all_forms_and_fail_nothing():
    given, live = small()
    assert document(given, live)["leftovers"] is None
    given["leftovers"] = [
        {"kind": "pool", "name": "old", "in_service": True, "removed": False, "kept": None},
        {"kind": "network", "name": "n9", "in_service": False, "removed": False, "kept": "another cluster uses it"},
        {"kind": "workload", "name": "cnf/upf", "in_service": True, "removed": True, "kept": None},
        {"kind": "flavor", "name": "", "in_service": False, "removed": False, "kept": "could not be listed: 403"},
    ]
    built = document(given, live)
    assert (built["status"], built["findings"], built["leftovers"]) == ("ok", [], given["leftovers"])
    assert junit_counts(built) == [25, 0, 0, 1]
    for form in (Page(built).text, render_junit(built), str(summary_lines(built, "page"))):
        assert re.search("pool old.*still there, in service.*n9.*kept: another cluster.*cnf/upf.*removed", form, re.S)
        assert "unknown: could not be listed: 403" in form


@pytest.mark.parametrize(
    ("part", "sections"), [("verify", ["nodes", "cfs"]), ("workloads", ["workloads"]), ("projects", ["projects"])]
)
def test_a_section_that_was_left_out_is_neither_passed_nor_unknown(part, sections):
    given, live = small()
    built = document({**given, "left_out": [part]}, live)
    left_out = {"status": "not_checked", "note": "Left out of this run"}
    assert [name for name, section in built["sections"].items() if section == left_out] == sections
    assert (built["status"], unproven(built), junit_counts(built)[1:]) == ("ok", [], [0, 0, 1 + len(sections)])
    assert summary_lines(built, "page")[:2] == [
        "Verification of clusters/demo passed, with parts left out",
        f"Left out of this run: {part}",
    ]
    assert "Passed in part" in Page(built).text


def test_a_pool_that_was_left_out_excuses_no_other():
    given, live = small()
    given["plans"] += [{**plan(), "name": name} for name in ("edge", "other")]
    built = document({**given, "left_out": ["pool edge"]}, live)
    assert unproven(built) == ["pool other: None of its nodes was checked"]
    assert "Pool edge left out of this run" in Page(built).text


def test_a_run_that_left_parts_out_keeps_the_last_whole_pass(tmp_path):
    succeed("site_report", {"dir": str(tmp_path), "drift": []})
    for _time in range(2):
        assert succeed("site_report", {"dir": str(tmp_path), "left_out": ["verify"]})["status"] == "ok"
    assert json.loads((tmp_path / "cluster_verify.last-passed.json").read_text())["left_out"] == []


@pytest.mark.parametrize(("second", "warnings"), [("a1", 1), ("b2", 0), (None, 0)])
def test_nodes_on_one_hypervisor_are_a_warning(second, warnings):
    given, live = small()
    built = document({**given, "hypervisors": {"demo-cnf-7k2p4": "a1", "demo-cnf-x9d5m": second}}, live)
    assert (built["status"], [found["check"] for found in built["findings"]]) == ("ok", ["hypervisor"] * warnings)
    assert "on hypervisor a1" in Page(built).text


def test_a_pools_node_config_and_second_subnet_are_shown_without_its_manifests():
    given, live = small()
    config = {"sysctls": {"net.core.somaxconn": "8192"}, "kernel_modules": ["sctp"], "manifests": [{"a": "hunter2"}]}
    given["plans"][0]["node_config"] = config
    given["plans"][0]["networks"][0].update(cidr="192.0.2.0/24", ipv6={"cidr": "2001:db8::/64"})
    built = document(given, live)
    assert "Kernel modules sctp Sysctls net.core.somaxconn: 8192" in Page(built).text
    assert "192.0.2.0/24, 2001:db8::/64" in Page(built).text
    assert "hunter2" not in json.dumps(built)
