import importlib
import sys

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.modules import perfprofile
from support.profiles import flavor, manifest
from support.running import fail, succeed

RENDER = {"state": "rendered", "name": "edge", "flavor": flavor(), "reserved_count": 2}


def test_rendering_needs_no_kubernetes_library(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("kubernetes.")] + ["kubernetes"]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ImportError):
        importlib.import_module("kubernetes")
    result = succeed("perfprofile", RENDER)
    assert (result["changed"], result["warnings"], result["unchecked"]) == (False, [], [])
    assert result["profile"] == yaml.safe_load(result["config_map"]["data"]["tuning"]) == manifest()
    assert result["config_map"]["metadata"] == {
        "name": "edge",
        "namespace": "clusters",
        "labels": {"cnf.tuning/managed": "true"},
    }


def test_kernel_arguments_hold_only_what_is_certain():
    def args(**more):
        options = {"state": "rendered", "definition": manifest(), "power_mode": "default", **more}
        return set(succeed("perfprofile", options)["kernel_args"])

    always = {"nohz=on", "rcu_nocbs=2-7", "isolcpus=managed_irq,2-7"}
    assert args() == args(release="4.22.9") == always
    assert args(release="4.23") == args(release="5.0") == always | {"nohz_full=2-7", "skew_tick=1"}
    assert args(cpu_vendor="intel") == always | {"intel_iommu=on", "iommu=pt"}
    assert args(flavor=flavor()) == always | {"tuned.non_isolcpus=00000003", "systemd.cpu_affinity=0,1"}


def test_what_could_not_be_checked_is_said():
    assert succeed("perfprofile", {"state": "rendered", "definition": manifest()})["unchecked"] == [
        "cpus",
        "numa",
        "memory",
    ]


def test_an_imported_config_map_keeps_its_place():
    given = {"kind": "ConfigMap", "metadata": {"name": "a", "namespace": "b"}, "data": {"tuning": manifest()}}
    result = succeed("perfprofile", {"state": "rendered", "definition": given})
    metadata = result["config_map"]["metadata"]
    assert (metadata["name"], metadata["namespace"], result["profile"]) == ("a", "b", manifest())


def test_a_flavor_as_the_cloud_returns_it():
    assert succeed("perfprofile", {**RENDER, "flavor": {**flavor(), "name": "nfv", "disk": 9}})["profile"] == manifest()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"flavor": {**flavor(), "extra_spec": {}}}, "flavor.extra_spec: is not a known key"),
        ({"flavor": {"vcpus": 8}}, "flavor.ram: is required"),
        ({"flavor": flavor(vcpus=4_000_000_000)}, "flavor.vcpus = 4000000000: must be from 1 to 8192"),
        ({"flavor": flavor(numa_nodes=3)}, "flavor.extra_specs.hw:numa_nodes = '3'"),
        ({"name": None}, "name: is required"),
        ({"namespace": "No"}, "namespace = 'No': is not a valid Kubernetes name"),
        ({"standalone": True, "kubelet_only": True}, "is for a HyperShift ConfigMap"),
    ],
)
def test_refusals(change, message):
    result = fail("perfprofile", {**RENDER, **change})
    assert message in result["msg"]
    assert len(result["problems"]) == 1


def test_the_documentation_agrees_with_the_argument_spec():
    def essence(options, inner):
        keys = ("type", "elements", "choices", "default", "required")
        return {
            name: ([rule.get(key) for key in keys], essence(rule.get(inner, {}), inner))
            for name, rule in options.items()
        }

    documented = yaml.safe_load(perfprofile.DOCUMENTATION)["options"]
    assert essence(documented, "suboptions") == essence(perfprofile.OPTIONS, "options")
