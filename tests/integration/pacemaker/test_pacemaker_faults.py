"""Broken input, missing tools and other people's edits."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker import converge, stores, tools
from support.cibs import cib, epoch, primitive, stored, tool
from support.running import fail, run_module, succeed

GOOD = cib({"n1": {"cpu": 4}}, primitive("r", {"cpu": 1}, params={"fake": "hunter2"}), strategy="balanced")
SET_CPU = {"nodes": [{"name": "n1", "utilization": {"cpu": 2}}]}
BOTH = [("pacemaker_utilization", SET_CPU), ("pacemaker_utilization_info", {})]


@pytest.mark.parametrize(("module", "options"), BOTH)
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not the XML of a CIB"),
        (GOOD[:300], "is not the XML of a CIB"),
        ("My cluster\n" + GOOD, "It must start with <cib"),
        ('<!DOCTYPE cib [<!ENTITY a "b">]>' + GOOD, "it has a DOCTYPE"),
        ("<configuration/>", "starts with <configuration>, not <cib>"),
        ("<cib/>", "is not a whole CIB"),
        (GOOD.replace("<constraints>", "<constraints><nonsense/>"), "crm_simulate cannot use the CIB"),
        (GOOD.replace("stonith-enabled", "cnf-tuning-cpu-factor"), "cnf-tuning-cpu-factor is 'false'"),
    ],
    ids=["empty", "cut off", "title", "doctype", "section", "hollow", "schema", "factor"],
)
def test_malformed_cib(saved, module, options, text, message):
    path = saved(text)
    result = fail(module, {"cib_file": str(path), **options})
    assert message in result["msg"]
    assert "hunter2" not in str(result)
    assert path.read_text() == text


def test_cib_of_a_newer_pacemaker(saved):
    text = GOOD.replace("<cib ", '<cib crm_feature_set="3.999.0" ')
    path = saved(text)
    assert "at least as new" in fail("pacemaker_utilization", {"cib_file": str(path), **SET_CPU})["msg"]
    assert path.read_text() == text


@pytest.mark.parametrize(("module", "options"), BOTH)
def test_missing_tool(saved, monkeypatch, tmp_path, module, options):
    path = saved(GOOD)
    monkeypatch.setattr(tools, "SYSTEM_FOLDERS", [])
    result = fail(module, {"cib_file": str(path), **options}, env={"PATH": str(tmp_path)})
    assert "Cannot find cibadmin or crm_simulate" in result["msg"]
    assert path.read_text() == GOOD


def test_missing_and_oversized_files(tmp_path):
    path = tmp_path / "cib.xml"
    assert "No such file" in fail("pacemaker_utilization_info", {"cib_file": str(path)})["msg"]
    with path.open("wb") as stream:
        stream.truncate(stores.LARGEST_FILE + 1)
    assert "larger than 64 MiB" in fail("pacemaker_utilization_info", {"cib_file": str(path)})["msg"]


def test_pacemakers_own_file_is_not_edited(saved):
    path = saved(GOOD)
    path.with_name("cib.xml.sig").write_text("0")
    assert "Pacemaker's own copy" in fail("pacemaker_utilization", {"cib_file": str(path), **SET_CPU})["msg"]
    assert path.read_text() == GOOD


@pytest.fixture(params=["file", "shadow"])
def race(request, saved, monkeypatch):
    """Runs SET_CPU while somebody else acts between each simulation and its write.

    A shadow CIB takes the path of a live cluster, with Pacemaker's own check of the version.
    """
    path = saved(GOOD, running=True)
    options, env = {**SET_CPU, "cib_file": str(path)}, {}
    if request.param == "shadow":
        path = path.rename(path.with_name("shadow.test"))
        options, env = SET_CPU, {"CIB_shadow": "test", "CIB_shadow_dir": str(path.parent)}

    def run(*commands):
        waiting, simulate = list(commands), converge.disruptions

        def interrupted(*arguments):
            if waiting:
                tool(path, *waiting.pop(0).split())
            return simulate(*arguments)

        monkeypatch.setattr(converge, "disruptions", interrupted)
        return run_module("pacemaker_utilization", options, env=env), path

    return run


def test_concurrent_edit_survives(race):
    result, path = race("crm_attribute -N n1 -z -n ram -v 7")
    assert result["changes"] == ["update utilization of node n1"]
    assert stored(path, "n1") == {"cpu": "2", "ram": "7"}


def test_concurrent_edit_is_simulated(race):
    result, path = race("crm_resource -r r -z -p cpu -v 3")
    assert "would stop r" in result["msg"]
    assert stored(path, "n1") == {"cpu": "4"}


def test_concurrent_edit_of_the_same_value_is_kept(race):
    result, path = race("crm_attribute -N n1 -z -n cpu -v 3")
    assert "Somebody else changed cpu in the utilization of node n1" in result["msg"]
    assert stored(path, "n1") == {"cpu": "3"}


def test_endless_edits_end_in_a_failure(race):
    result, path = race(*(f"crm_attribute -n busy -v {count}" for count in range(converge.ATTEMPTS)))
    assert "changed under each of 5 attempts" in result["msg"]
    assert (result["changed"], stored(path, "n1")) == (False, {"cpu": "4"})


@pytest.mark.parametrize(("field", "plans"), [("epoch", 2), ("num_updates", 1)])
def test_pacemaker_rejects_a_patch_overtaken_at_the_last_moment(saved, monkeypatch, field, plans):
    path = saved(GOOD)
    path = path.rename(path.with_name("shadow.test"))
    live, simulate, patches, simulations = tools.Tools.live, converge.disruptions, [], []

    def overtaken(self, *arguments, **more):
        if "--patch" in arguments:
            patches.append(arguments)
            if len(patches) == 1:
                path.write_text(GOOD.replace(' epoch="5"' if field == "epoch" else ' num_updates="0"', f' {field}="6"'))
        return live(self, *arguments, **more)

    monkeypatch.setattr(tools.Tools, "live", overtaken)
    monkeypatch.setattr(converge, "disruptions", lambda *arguments: simulations.append(1) or simulate(*arguments))
    succeed("pacemaker_utilization", SET_CPU, env={"CIB_shadow": "test", "CIB_shadow_dir": str(path.parent)})
    assert (len(patches), len(simulations)) == (2, plans)
    assert (stored(path, "n1"), epoch(path)) == ({"cpu": "2"}, 5 + plans)
