"""quota_policy against one kubernetes.core.k8s task that is given the same objects, each as a whole ansible-playbook.

Each side starts on an empty cluster. Our first run includes the wait for enforcement; the stock task waits for nothing.
The runs with no change take turns on one cluster, so that a slow minute of the machine meets both.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.figures import Figure, show
from lab import launcher
from lab.handle import Lab
from lab.layout import without_credentials
from support.needs import CHECKOUT
from support.running import Played, playbook_command, succeed

_ROUNDS = 3  # of a run with no change; the fastest counts, on each side
_COMPUTE = {"requests.cpu": "4", "requests.memory": "8Gi", "limits.cpu": "8", "limits.memory": "16Gi"}
_SIZES = {"defaults": {"cpu": "500m", "memory": "512Mi"}, "max": {"cpu": "4", "memory": "8Gi"}}
_TIERS = [
    {"tier": "free", "best_effort_pods": 5},
    {"tier": "paid", "hard": _COMPUTE, **_SIZES},
    {"tier": "mixed", "best_effort_pods": 5, "hard": _COMPUTE},
    {"tier": "cnf", "hard": {**_COMPUTE, "requests.hugepages-1Gi": "8Gi", "requests.openshift.io/n3": "4"}, **_SIZES},
]


def projects(count):
    return [{"namespace": f"tenant-{number}", **_TIERS[number % len(_TIERS)]} for number in range(count)]


def play(lab, module, option, value, changes):
    """Seconds, and the peak resident megabytes of the largest process, for a playbook of one task."""
    with tempfile.TemporaryDirectory() as folder:
        playbook, variables = Path(folder, "play.json"), Path(folder, "variables.json")
        task = {module: {"kubeconfig": lab.kubeconfig("guest"), option: "{{ given }}"}}
        playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]))
        variables.write_text(json.dumps({"given": value}))
        started = time.monotonic()
        with subprocess.Popen(
            playbook_command(playbook, "-e", f"@{variables}"),
            cwd=CHECKOUT,
            env={**without_credentials(os.environ), "ANSIBLE_NOCOLOR": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            output = process.stdout.read()
            _pid, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
    if status or Played(status, output).changed != changes:
        sys.exit(f"{module} should have reported changed={changes}:\n{output[-3000:]}")
    return seconds, usage.ru_maxrss / 1024


def ours(lab, count, changes):
    return play(lab, "cnf.tuning.quota_policy", "projects", projects(count), changes)


def stock(lab, objects, changes):
    return play(lab, "kubernetes.core.k8s", "definition", objects, changes)


def settle(lab):
    """So that no run pays for what the controllers still have to do for the one before."""
    while not all(quota.get("status", {}).get("hard") for quota in lab.guest.list("ResourceQuota")):
        time.sleep(0.5)
    while len(lab.guest.list("ConfigMap")) < len(lab.guest.list("Namespace")):
        time.sleep(0.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=500)
    parser.add_argument("--no-scaling", action="store_true", help="leave out the run with ten times the projects")
    options = parser.parse_args()
    count, tenfold = options.projects, options.projects * 10

    with launcher.temporary(launcher.parse_parts("kube")) as layout:
        lab = Lab(layout)
        arguments = {"kubeconfig": lab.kubeconfig("guest"), "projects": projects(count)}
        objects = succeed("quota_policy", arguments, check=True)["objects"]
        stock_first, _memory = stock(lab, objects, 1)
    with launcher.temporary(launcher.parse_parts("kube")) as layout:
        lab = Lab(layout)
        first, _memory = ours(lab, count, 1)
        settle(lab)
        rounds = [(stock(lab, objects, 0)[0], ours(lab, count, 0)[0]) for _ in range(_ROUNDS)]
        stock_again, again = map(min, zip(*rounds))
        first_times, times = f"{first:.1f} s, stock {stock_first:.1f} s", f"{again:.2f} s, stock {stock_again:.1f} s"
        figures = [
            Figure(f"first run, {count} projects", stock_first / first, "times as fast", 2.5, first_times, True),
            Figure(f"no change, {count} projects", stock_again / again, "times as fast", 6, times, True),
        ]
        if not options.no_scaling:
            succeed("quota_policy", {"kubeconfig": lab.kubeconfig("guest"), "projects": projects(tenfold)})
            settle(lab)
            large, memory = ours(lab, tenfold, 0)
            figures += [
                Figure(f"no change, {tenfold} projects", large / again, "times as long", 12, f"{large:.1f} s"),
                Figure(f"memory, {tenfold} projects", memory, "MB", 500, "the largest process"),
            ]
    return show(figures)


if __name__ == "__main__":
    sys.exit(main())
