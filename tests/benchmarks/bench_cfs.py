"""cfs_quota_check on a built node of 500 containers against a bare ping, and its growth to 5000 containers."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.figures import Figure, show
from support.cgroup_trees import STATIC, Box, Layout, Node
from support.running import run_playbook

_ROUNDS = 3
_MOST_MEGABYTES = 200
# A process of its own for each scan. VmHWM, unlike ru_maxrss, does not start at the parent's size.
_SCAN = """
import json, sys, time
from ansible_collections.cnf.tuning.plugins.module_utils._verify.cfs.audit import conclude
from ansible_collections.cnf.tuning.plugins.module_utils._verify.cfs.containers import check_pods
from ansible_collections.cnf.tuning.plugins.module_utils._verify.cfs.sources import scan_files
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._node.files import NodeFiles

started = time.process_time()
given, problems = json.load(open(sys.argv[1])), Problems()
containers = check_pods(given["pods"], problems)
scan = scan_files(NodeFiles(given["root"]), containers, given["kubelet_config"], None, problems)
result = conclude([scan], ["unenforced", "too_tight", "unknown"])
json.dumps(result)
print(time.process_time() - started, result["summary"]["ok"], open("/proc/self/status").read())
"""


def build(folder, containers):
    """An OpenShift-like node with two containers in each pod. Returns the file with the module's options."""
    node = Node(Layout(2, True, "crun"))
    for number in range(containers // 2):
        node.add(f"pod-{number}", [Box("200m", 20000), Box("100m", 10000, name="proxy")], 30000, "Burstable")
    options = {"root": str(node.write(folder / str(containers))), "pods": node.pods, "kubelet_config": STATIC}
    (folder / f"{containers}.json").write_text(json.dumps(options))
    return folder / f"{containers}.json"


def play_seconds(folder, task, *arguments):
    (folder / "play.json").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]))
    started = time.monotonic()
    played = run_playbook(folder / "play.json", *arguments)
    if played.code:
        sys.exit(played.output[-3000:])
    return time.monotonic() - started


def scan(options, containers):
    """CPU seconds and peak megabytes."""
    output = subprocess.check_output([sys.executable, "-c", _SCAN, options], text=True)
    seconds, judged = output.split()[:2]
    if int(judged) != containers:
        sys.exit(f"{judged} of {containers} containers were ok")
    return float(seconds), int(re.search(r"VmHWM:\s*(\d+)", output)[1]) / 1024


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = build(folder, 500), build(folder, 5000)
        given = {option: f"{{{{ {option} }}}}" for option in ("root", "pods", "kubelet_config")}
        audit = {"cnf.tuning.cfs_quota_check": given}
        plays = [
            [play_seconds(folder, {"ansible.builtin.ping": {}}), play_seconds(folder, audit, "-e", f"@{small}")]
            for _ in range(_ROUNDS)
        ]
        scans = [[*scan(small, 500), *scan(large, 5000)] for _ in range(_ROUNDS)]
    ping, ours = map(min, zip(*plays))
    few, _megabytes, many, megabytes = map(min, zip(*scans))
    growth = f"500 containers: {few:.3f} s, x{many / few:.1f}"
    return show(
        [
            Figure("playbook, 500 containers", ours, "s", 2 * ping + 1, f"ping: {ping:.2f} s"),
            Figure("scan, 5000 containers", many, "s", 12 * few, growth),
            Figure("memory, 5000 containers", megabytes, "MB", _MOST_MEGABYTES, "peak resident"),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
