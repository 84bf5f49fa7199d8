"""On the controller a module runs from the installed collection. Elsewhere, and with `async`, Ansible packs it."""

import json
import re

from support.pools import pool
from support.running import run_playbook

AWKWARD = 'cnf_"""\\\n<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>é'  # the launcher's source holds the arguments


def test_both_ways_give_one_result_and_one_message(tmp_path):
    cases = {"good": {"pools": [pool()], "variables": [AWKWARD]}, "misspelt": {"pool": []}}
    tasks = [
        {"cnf.tuning.site_plan": arguments, "register": f"{name}_{way}", "ignore_errors": True, **keywords}
        for name, arguments in cases.items()
        for way, keywords in {"installed": {}, "packed": {"async": 120, "poll": 1}}.items()
    ]
    results = "{{ [good_installed, good_packed, misspelt_installed, misspelt_packed] | to_json }}"
    tasks.append({"ansible.builtin.copy": {"content": results, "dest": str(tmp_path / "results.json")}})
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    played = run_playbook(tmp_path / "play.yml", "-vvv", env={"ANSIBLE_ASYNC_DIR": str(tmp_path)})
    assert played.code == 0, played.output
    assert (
        re.findall(r"Using module file \S+/(_installed|site_plan).py", played.output) == ["_installed", "site_plan"] * 2
    )
    good, packed, misspelt, misspelt_packed = json.loads((tmp_path / "results.json").read_text())
    assert (good["pools"], good["summary"]) == (packed["pools"], packed["summary"])
    assert json.dumps(AWKWARD)[1:-1] in json.dumps(good["warnings"])
    assert misspelt["msg"] == misspelt_packed["msg"]
    assert "(cnf.tuning.site_plan)" in misspelt["msg"]
