"""A deploy with no change, against stock modules and with 2, 200 and 1,000 nodes; and the offline plan."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from benchmarks.figures import Figure, show
from lab import launcher
from lab.handle import Lab, open_lab
from lab.sim.knobs import Knobs
from support.needs import CHECKOUT
from support.running import Played, playbook_command
from support.sites import EXAMPLES, example_site, playbook, site_arguments

BASELINE = Path(__file__).with_name("baseline.yml")
_ROUNDS = 3


def measure(command, watch_memory=False):
    """Seconds, the peak of the process tree's proportional memory in MB, and the result."""
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.monotonic(), 0
        process = psutil.Popen(command, cwd=CHECKOUT, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        while watch_memory and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(True)]))
            time.sleep(0.1)
        code, seconds = process.wait(), time.monotonic() - started
        output.seek(0)
        played = Played(code, output.read())
    if code:
        sys.exit(played.output[-4000:])
    if watch_memory and not peak:
        sys.exit("the memory of the playbook's processes could not be read")
    return seconds, peak / 1e6, played


def in_turns(*commands, rounds=_ROUNDS):
    """The median of each command's reruns. They take turns, since the machine's speed drifts."""
    for command in commands:
        measure(command)  # the first run makes everything
    runs = [[measure(command) for command in commands] for _ in range(rounds)]
    for _seconds, _memory, played in (run for turn in runs for run in turn):
        if played.changed:
            sys.exit(f"a rerun changed something:\n{played.output[-4000:]}")
    return [statistics.median(seconds for seconds, _memory, _played in own) for own in zip(*runs)]


def ratio(title, seconds, target, baseline, baseline_seconds):
    return Figure(
        title, seconds / baseline_seconds, "times", target, f"{seconds:.2f} s; {baseline} {baseline_seconds:.2f} s"
    )


def offline(folder):
    (folder / "empty.yml").write_text("- {hosts: localhost, gather_facts: false, tasks: []}")
    plan = playbook_command(playbook("plan"), "-e", f"@{EXAMPLES / 'site.yml'}")
    planned, empty = in_turns(plan, playbook_command(folder / "empty.yml"), rounds=7)
    return show([ratio("plan_cnf.yml", planned, 2.5, "an empty playbook", empty)])


def deploy_of(pools, folder):
    """The example site, with that many pools of 20 nodes."""
    site = example_site(replicas=20, allow_over_quota=True)
    first = site["cnf_pools"][0]
    site["cnf_pools"] += [{**first, "name": f"pool-{number}"} for number in range(1, pools)]
    return playbook_command(playbook("deploy"), *site_arguments(site, folder))


def on(lab, command):
    """The command with that lab's environment, since two labs run."""
    return ["env", *(f"{name}={value}" for name, value in lab.env.items()), *command]


def against_two_nodes(lab, folder):
    """The example site has a lab of its own, so that its runs can take turns with the others."""
    (own := folder / "small").mkdir()
    with launcher.temporary(launcher.parse_parts(None), "hosted") as layout:
        small = on(Lab(layout), playbook_command(playbook("deploy"), *site_arguments(example_site(), own)))
        stock = playbook_command(BASELINE, "-e", "ansible_python_interpreter=" + sys.executable)
        ours, theirs = in_turns(small, stock)
        missed = show([ratio("no change, 2 nodes", ours, 0.15, "stock modules", theirs)])
        lab.reset()
        # The fake hypervisors cannot hold 200 such servers, so the simulator skips Nova for them.
        cloud = lab.cloud()
        project = cloud.identity.find_project("tenant")
        cloud.compute.put(f"/os-quota-sets/{project.id}", json={"quota_set": {"cores": -1, "ram": -1, "instances": -1}})
        cloud.network.update_quota(project.id, ports=-1)
        Knobs(lab.dir).set(fake_cloud=True, speed=4)
        large, ours = in_turns(deploy_of(10, folder), small, rounds=5)
    return large, missed | show([ratio("no change, 200 nodes", large, 2.5, "2 nodes", ours)])


def against_200_nodes(large, folder):
    # In steps: a machine that stays without a Nova server for minutes ends a run.
    for pools in (20, 30, 40):
        measure([*deploy_of(pools, folder), "--tags", "pools"])
    (largest,) = in_turns(command := deploy_of(50, folder))
    memory = Figure("memory, 1,000 nodes", measure(command, watch_memory=True)[1], "MB", 500, "all its processes")
    return show([ratio("no change, 1,000 nodes", largest, 5, "200 nodes", large), memory])


def main():
    with tempfile.TemporaryDirectory() as folder:
        missed = offline(Path(folder))
        with open_lab() as lab:
            large, slow = against_two_nodes(lab, Path(folder))
            return missed | slow | against_200_nodes(large, Path(folder))


if __name__ == "__main__":
    sys.exit(main())
