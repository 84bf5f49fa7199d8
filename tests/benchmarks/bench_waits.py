"""The pool's wait: how often it is wrong beside the guide's, how soon it returns, and how many requests it sends."""

import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.figures import Figure, show
from lab.handle import open_lab
from lab.sim.knobs import FOREVER, Knobs
from support import standalone_schedules as standalone
from support.running import succeed
from support.schedules import COUNT, guide_outcome, our_shortfall

_HOLD_SECONDS = 120
_ROUNDS = 5


def on_schedules():
    early = sum(our_shortfall(seed) is not None for seed in range(COUNT))
    outcomes = [guide_outcome(seed) for seed in range(COUNT)]
    for (edit, outcome), count in sorted(Counter(outcomes).items()):
        print(f"     the guide's waits, {edit}: {count} {outcome}")
    guide = Counter(outcome for _edit, outcome in outcomes)
    baseline = f"the guide's waits: {guide['returned early']} early, {guide['timed out']} timed out"
    return Figure(f"wrong waits in {COUNT} schedules", early, "early", 0, baseline)


def on_standalone_schedules():
    seeds = range(standalone.COUNT)
    early = sum(standalone.our_outcome(seed)[0] is not None for seed in seeds)
    theirs = Counter(standalone.oc_wait_outcome(seed)[1] for seed in seeds)
    ours, usual = ([standalone.reboots_of_a_new_pool(seed, way) for seed in range(20)] for way in (True, False))
    return [
        Figure(f"wrong waits in {len(seeds)} standalone schedules", early, "early", 0, f"oc wait mcp: {dict(theirs)}"),
        Figure("a new standalone pool of 4", max(ours), "reboots", 1, f"the usual way: {dict(Counter(usual))}"),
    ]


def deploy(replicas):
    """Returns the time at which the module did."""
    flavor = {"name": "m1.large", "vcpus": 4, "ram": 8192, "disk": 20, "dedicated": False, "page_size": "small"}
    pool = {"name": "timed", "replicas": replicas, "flavor": flavor, "profile": {"reserved_count": 1}}
    succeed("nodepool", {"hosted_cluster": {"name": "demo"}, "pools": [pool]})
    return time.monotonic()


def on_the_lab(lab, replicas, hold):
    """Holds a new node's label back for a while. Returns the seconds from tuned to return, and the request rate."""
    with ThreadPoolExecutor(1) as executor:
        with Knobs(lab.dir).using(delays={"hypershift.labels": FOREVER}):
            mark, started = lab.requests.mark(), time.monotonic()
            returned = executor.submit(deploy, replicas)
            time.sleep(hold)
        # From here: the label, then TuneD's Applied, which is the last thing that a wait looks for.
        while True:
            had_returned = returned.done()
            if _all_applied(lab, replicas):
                break
            if had_returned:
                returned.result()  # raises the module's failure, if that is why
                sys.exit("the wait returned before the nodes were tuned")
            time.sleep(0.05)
        reached = time.monotonic()
        return returned.result() - reached, len(lab.requests.since(mark)) / (returned.result() - started)


def _all_applied(lab, replicas):
    profiles = lab.guest.list("profiles.tuned.openshift.io", "openshift-cluster-node-tuning-operator")
    names = [profile.get("status", {}).get("tunedProfile") for profile in profiles]
    return names.count("openshift-node-performance-timed") == replicas


def main():
    missed = show([on_schedules(), *on_standalone_schedules()])
    with open_lab() as lab:
        deploy(1)
        _delay, rate = on_the_lab(lab, 2, _HOLD_SECONDS)
        delays = [on_the_lab(lab, 3 + turn, 8 + turn * 0.5)[0] for turn in range(_ROUNDS)]
    return missed | show(
        [
            Figure("return after the state is reached", max(delays), "s", 3, f"the worst of {_ROUNDS}"),
            Figure("requests of one pool's task", rate, "a second", 1, "planning included, upstream silent"),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
