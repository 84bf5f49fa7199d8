import json

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._model.resources import TUNING_NAMESPACE
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.cluster import POOL_LABEL
from lab import installing
from support.running import run_playbook


@pytest.fixture(scope="module")
def tuned(kubelet):
    """A stand-in for the tuned pod, with the privileges and mounts of the real one. The node joins the pool `cnf`."""
    mounts = {"host": ("/", "/host"), "sys": ("/sys", "/sys")}
    container = {
        "name": "tuned",
        "securityContext": {"privileged": True},
        "volumeMounts": [{"name": name, "mountPath": inner, "readOnly": True} for name, (_, inner) in mounts.items()],
    }
    volumes = [{"name": name, "hostPath": {"path": outer}} for name, (outer, _) in mounts.items()]
    spec = {"hostPID": True, "hostNetwork": True, "containers": [container], "volumes": volumes}
    kubelet.add_namespace(TUNING_NAMESPACE)
    kubelet.api.patch("Node", kubelet.name, {"metadata": {"labels": {POOL_LABEL: "cnf"}}})
    with kubelet.pods({"tuned": spec}, TUNING_NAMESPACE, labels={"openshift-app": "tuned"}):
        yield


@pytest.fixture
def play_over_ssh(kubelet, tmp_path):
    """Runs tasks on the node, in a Python 3.9 that has only its standard library."""
    python = installing.conda("python39", ["python=3.9"]) / "bin/python"

    def play(tasks, hosts=(kubelet.name,)):
        variables = {**kubelet.ssh_variables(), "ansible_python_interpreter": str(python)}
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": dict.fromkeys(hosts), "vars": variables}}))
        (tmp_path / "play.yml").write_text(yaml.safe_dump([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
        return run_playbook(
            tmp_path / "play.yml", "-i", tmp_path / "hosts.json", env={"KUBECONFIG": kubelet.kubeconfig}
        )

    return play
