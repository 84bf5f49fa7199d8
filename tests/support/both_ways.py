"""Holds a task that runs in its worker process to what the same task does as a module."""

import json
import shutil
from pathlib import Path

from support.tenants import manifest, project

SECRET = "hunter2"
TEXT = "{{ 6 * 7 }}"
_ANSIBLES_OWN = ("invocation", "exception", "ansible_parsed")


def _tasks(apart):
    """`apart` is an environment that takes a process of its own, or none."""
    shop = project("both-ways", "paid", defaults=None)
    usual = {"kubeconfig": "beside-the-playbook", "projects": [shop]}
    cases = {
        "predicted": (usual, {}),
        "password": ({**usual, "password": f"{SECRET}-password"}, {}),
        "in_place": ({**usual, "kubeconfig": {"users": [{"user": {"token": f"{SECRET}-token"}}]}}, {}),
        "refused": ({**usual, "projects": [{**shop, "tier": "gold"}]}, {}),
        "misspelt": ({**usual, "stat": "absent"}, {}),
        "delegated": (usual, {"delegate_to": "localhost"}),
        "looped": (
            {"projects": [shop]},
            {
                "loop": [{"K8S_AUTH_KUBECONFIG": "beside-the-playbook"}, {"KUBECONFIG": "nowhere"}],
                "environment": ["{{ item }}", apart],
            },
        ),
    }
    how = {"environment": apart, "ignore_errors": True, "check_mode": True, "diff": True}
    how["vars"] = {"ansible_inject_invocation": True}
    tasks = [
        {"cnf.tuning.quota_policy": options, "register": name, **how, **keywords}
        for name, (options, keywords) in cases.items()
    ]
    results = "{{ {" + ", ".join(f"'{name}': {name}" for name in cases) + "} | to_json }}"
    return [*tasks, {"copy": {"content": results, "dest": "{{ playbook_dir }}/results.json"}}]


def _comparable(result):
    if "results" in result:
        return [_comparable(item) for item in result["results"]]
    return {key: value for key, value in result.items() if key not in _ANSIBLES_OWN}


def assert_the_same_both_ways(play, lab, folder: Path):
    """`play` runs ansible-playbook with the given arguments, and returns its output."""
    namespace = manifest("Namespace", "both-ways")
    namespace["metadata"]["annotations"] = {"note": TEXT}
    lab.guest.create(namespace)
    shutil.copy(lab.kubeconfig("guest"), folder / "beside-the-playbook")
    found, modules = [], []
    for apart in ({}, {"PYTHONUNBUFFERED": "1"}):
        playbook = folder / "both-ways.json"
        playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": _tasks(apart)}]))
        output = play(playbook, "-vvv")
        assert SECRET not in output
        assert "is also the default" in output
        modules.append(output.count("modules/quota_policy.py\n"))
        found.append({key: _comparable(one) for key, one in json.loads((folder / "results.json").read_text()).items()})
    here, as_a_module = found
    assert modules == [3, 8]
    assert here == as_a_module
    assert here["predicted"]["changed"] and here["predicted"]["diff"]
    assert TEXT in json.dumps(here["predicted"]["objects"])
    assert here["refused"]["problems"][0]["value"] == "gold"
    assert "Unsupported parameters" in here["misspelt"]["msg"]
    assert [item["failed"] for item in here["looped"]] == [False, True]
