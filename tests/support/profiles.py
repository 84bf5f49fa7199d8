"""Builds profiles in process, as the perfprofile module does."""

from dataclasses import dataclass
from typing import Any

from ansible_collections.cnf.tuning.plugins.module_utils._core.options import check_options
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.build import build_tuning
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.options import PROFILE_OPTIONS


def flavor(vcpus=8, ram=16384, **hw):
    """A dedicated flavor with two threads a core. None takes a spec out."""
    specs = {"cpu_policy": "dedicated", "cpu_threads": 2, **hw}
    return {
        "vcpus": vcpus,
        "ram": ram,
        "extra_specs": {f"hw:{key}": str(value) for key, value in specs.items() if value is not None},
    }


def manifest(name="edge", **spec):
    return {
        "apiVersion": "performance.openshift.io/v2",
        "kind": "PerformanceProfile",
        "metadata": {"name": name},
        "spec": {
            "cpu": {"reserved": "0-1", "isolated": "2-7"},
            "nodeSelector": {"node-role.kubernetes.io/worker": ""},
            **spec,
        },
    }


def lscpu(nodes, cores, threads, adjacent=False):
    """A socket for each NUMA node, with `cores` cores in each."""
    total = nodes * cores
    rows = [
        (core * threads + thread if adjacent else thread * total + core, core, core // cores, core // cores)
        for core in range(total)
        for thread in range(threads)
    ]
    return "# CPU,Core,Socket,Node\n" + "".join("{},{},{},{}\n".format(*row) for row in sorted(rows))


@dataclass
class Built:
    tuning: Any
    errors: str
    warnings: str

    @property
    def spec(self):
        assert not self.errors
        return self.tuning.manifest["spec"]

    @property
    def plan(self):
        assert not self.errors
        topology = self.tuning.topology and self.tuning.topology.as_dict()
        return {"profile": self.tuning.profile, "kubelet": self.tuning.kubelet, "topology": topology}


def build(flavor=None, standalone=False, **options):
    problems = Problems()
    checked = check_options(PROFILE_OPTIONS, options, "profile", problems)
    tuning = checked and build_tuning(checked, "profile", problems, name="edge", flavor=flavor, standalone=standalone)
    assert not (tuning and problems.errors)
    return Built(tuning, "\n".join(map(str, problems.errors)), "\n".join(map(str, problems.warnings)))
