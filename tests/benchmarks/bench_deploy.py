"""A deploy with no change: against the playbook of stock modules, and with 10 pools of 20 nodes against 1 of 2."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from benchmarks.figures import Figure, show
from lab.handle import open_lab
from lab.sim.knobs import Knobs
from support.needs import CHECKOUT
from support.running import Played, playbook_command
from support.sites import example_site, playbook, site_arguments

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


def rerun_seconds(command):
    """The median of the runs after the first, which makes everything."""
    measure(command)
    runs = [measure(command) for _ in range(_ROUNDS)]
    if any(played.changed for _seconds, _memory, played in runs):
        sys.exit(f"a rerun changed something:\n{runs[-1][2].output[-4000:]}")
    return statistics.median(seconds for seconds, _memory, _played in runs)


def main():
    with open_lab() as lab, tempfile.TemporaryDirectory() as folder:
        stock = rerun_seconds(playbook_command(BASELINE, "-e", "ansible_python_interpreter=" + sys.executable))
        lab.reset()
        site = example_site()
        small = rerun_seconds(playbook_command(playbook("deploy"), *site_arguments(site, Path(folder))))
        missed = show(
            [Figure("no change", small, "s", stock / 4, f"stock modules {stock:.2f} s, x{small / stock:.2f}")]
        )
        # The fake hypervisors cannot hold 200 such servers, so the simulator skips Nova for them.
        cloud = lab.cloud()
        project = cloud.identity.find_project("tenant")
        cloud.compute.put(f"/os-quota-sets/{project.id}", json={"quota_set": {"cores": -1, "ram": -1, "instances": -1}})
        cloud.network.update_quota(project.id, ports=-1)
        Knobs(lab.dir).set(fake_cloud=True, speed=4)
        pool = {**site["cnf_pools"][0], "replicas": 20, "allow_over_quota": True}
        site["cnf_pools"] = [pool, *({**pool, "name": f"pool-{number}"} for number in range(9))]
        command = playbook_command(playbook("deploy"), *site_arguments(site, Path(folder)))
        large = rerun_seconds(command)
        memory = measure(command, watch_memory=True)[1]
    return missed | show(
        [
            Figure("no change, 10 pools, 200 nodes", large, "s", 2 * small + 20, f"1 pool, 2 nodes {small:.2f} s"),
            Figure("memory, 10 pools, 200 nodes", memory, "MB", 500, "peak of the playbook's processes together"),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
