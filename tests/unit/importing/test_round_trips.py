"""Deploy, import, deploy changes nothing, on seeded sites and against the simulators in memory."""

import random
from types import SimpleNamespace

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.options import check_options
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.build import build_tuning
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.compare import differences
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.options import PROFILE_OPTIONS
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota import manifests
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.projects import check_projects
from ansible_collections.cnf.tuning.plugins.module_utils._site.importing.found import FoundPool, LeftOut
from ansible_collections.cnf.tuning.plugins.module_utils._site.importing.profiles import import_profile
from ansible_collections.cnf.tuning.plugins.module_utils._site.importing.projects import import_projects
from lab.sim.cloud import NFV_SPECS
from support.importing import SECRET, deploy_to, import_from, load, random_profile, random_project, random_site, seeds
from support.operator_world import IDS
from support.pools import FLAVOR, Site
from support.standalone import StandaloneSite

HARDWARE = {"name": "nfv", "vcpus": 8, "ram": 16384, "extra_specs": NFV_SPECS}
SELECTOR = {"hypershift.openshift.io/nodePool": "a"}


@pytest.mark.parametrize("kind", [Site, StandaloneSite])
@pytest.mark.parametrize("seed", seeds(2, 30))
def test_a_deployed_site_is_imported_as_it_is(kind, seed, tmp_path):
    site, given = kind(extra=("olm", "sriov")), random_site(seed, kind is StandaloneSite, FLAVOR)
    for network in given["cnf_networks"]:
        network["id"] = IDS[network["name"]]
    if kind is Site:  # the operator's webhooks need a node with no taint
        given["cnf_pools"].append({"name": "plain", "replicas": 1, "flavor": FLAVOR})
    elif seed % 2:
        sizes = dict.fromkeys(("flavor", "replicas", "autoscaling", "image", "networks"))
        given["cnf_pools"][0].update(sizes, nodes=[site.nodes("worker")[0]["metadata"]["name"]])
    deploy_to(site, given, allow=True)
    result = import_from(site, tmp_path / "site.yml")
    imported = load(tmp_path / "site.yml")
    assert (imported, result["pending"]) == (result["site"], [])
    assert SECRET not in (tmp_path / "site.yml").read_text() + str(result)
    assert deploy_to(site, imported) == []
    # Leaving something out could change nothing too.
    for old, new in zip(given["cnf_pools"], imported["cnf_pools"], strict=True):
        for key in ("labels", "taints", "autoscaling", "nodes", "upgrade_type", "auto_repair", "node_drain_timeout"):
            assert new.get(key) == old.get(key)
        assert len(new.get("networks", [])) == len(old.get("networks") or [])
        assert "adopt" not in new
    used = {name for pool in given["cnf_pools"] for name in pool.get("networks") or []}
    attachments = {one["id"]: one.get("attachments") for one in given["cnf_networks"] if one["name"] in used}
    assert {one["id"]: one.get("attachments") for one in imported.get("cnf_networks", [])} == attachments


def manifest_of(options):
    problems = Problems()
    checked = check_options(PROFILE_OPTIONS, options, "", problems)
    tuning = build_tuning(checked, "", problems, name="a", flavor=HARDWARE, node_selector=SELECTOR)
    problems.raise_errors()
    return tuning.manifest


def imported_profile(manifest):
    pool, left = FoundPool({"name": "a", "flavor": "nfv"}, None, [], SELECTOR, tuning=manifest), LeftOut()
    import_profile(pool, HARDWARE, "4.20.0", False, left)
    return pool.entry.get("profile"), left


def test_a_profile_comes_back_as_options():
    for seed in seeds(25, 500):
        stored = manifest_of(random_profile(random.Random(seed)))
        options, left = imported_profile(stored)
        assert (left, "definition" in options, differences(stored, manifest_of(options))) == ([], False, []), seed


@pytest.mark.parametrize(
    ("given", "shortest"),
    [
        ({"reserved": "0,1", "isolated": "2-7", "realtime_kernel": False, "name": "a"}, {"reserved_count": 2}),
        ({"reserved": "2-3", "isolated": "0-1,4-7", "topology_policy": "best-effort"}, {"reserved": "2-3"}),
        ({"reserved": "0-1", "isolated": "4-7"}, {"isolated": "4-7", "reserved_count": 2}),
        ({"reserved_count": 2, "additional_kernel_args": ["nosmt"]}, {"reserved_count": 2, "disable_smt": True}),
    ],
)
def test_a_profile_has_no_default_in_it(given, shortest):
    assert imported_profile(manifest_of(given))[0] == shortest


def objects_of(entries):
    projects = check_projects(entries, "", problems := Problems())
    problems.raise_errors()
    parts = (
        [manifests.namespace_for(one), *manifests.quotas_for(one), manifests.limit_range_for(one)] for one in projects
    )
    return [item for part in parts for item in part if item]


def test_tiers_come_back_as_projects():
    stored = objects_of([random_project(random.Random(seed), f"p{seed}") for seed in seeds(100, 5000)])
    client = SimpleNamespace(stream=lambda resource: [one for one in stored if one["kind"] == resource.kind])
    namespaces = [one for one in stored if one["kind"] == "Namespace"]
    assert objects_of(import_projects(client, namespaces, LeftOut())) == stored
