"""The bounds on servers, against rollouts that are played out on made-up hosts."""

import os
import random
from collections import Counter
from types import SimpleNamespace

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.plan import Change
from ansible_collections.cnf.tuning.plugins.module_utils._model.flavors import AggregateSpec
from ansible_collections.cnf.tuning.plugins.module_utils._openstack.placement import Host, Placement, request_of
from ansible_collections.cnf.tuning.plugins.module_utils._platform.demand import Demand, host_shortage
from ansible_collections.cnf.tuning.plugins.module_utils._platform.impact import Impact

LARGEST = {"PCPU": 40, "MEMORY_MB": 40}
SELECTOR = "aggregate_instance_extra_specs:"


def demand(name, free, request, size, held=(), surge=None, **more):
    """`surge` is None for a pool that is not replaced. `held` has the host and the resources of each server."""
    target, impact = SimpleNamespace(name=name, flavor={"name": name}), Impact(name, "live")
    impact.effect = "live" if surge is None else "replace"
    peak = max(size, min(len(held), size) + (surge or 0))
    hosts = {host: Host(dict(amounts), LARGEST) for host, amounts in free.items()}
    held = [(host, Counter(amounts)) for host, amounts in held]
    return Demand(
        target, impact, name, len(held), Counter(), size, peak, request=request, hosts=hosts, allocations=held, **more
    )


def rolls(demands, free, dice):
    """Pools shrink first, then all boot their surge or their growth, and then each replaces its servers."""
    free = {host: Counter(amounts) for host, amounts in free.items()}
    old, new = [list(one.allocations) for one in demands], [[] for _one in demands]

    def boot(at):
        one = demands[at]
        taken = [*new[at], *(host for host, _held in old[at])] if one.apart else []
        hosts = [host for host in one.hosts if host not in taken and not Counter(one.request) - free[host]]
        new[at].append(dice.choice(hosts))
        free[new[at][-1]].subtract(one.request)

    def delete(at):
        host, held = old[at].pop(dice.randrange(len(old[at])))
        free[host].update(held)

    try:
        for at, one in enumerate(demands):
            while len(old[at]) > one.size:
                delete(at)
        for at, one in enumerate(demands):
            for _server in range(one.peak - (one.size if one.replaced else len(old[at]))):
                boot(at)
        for at, one in enumerate(demands):
            while one.replaced and old[at]:
                delete(at)
                if len(new[at]) < one.size:
                    boot(at)
        for at, one in enumerate(demands):
            while len(old[at]) + len(new[at]) < one.size:
                boot(at)
    except IndexError:
        return False
    return True


def test_what_can_be_rolled_out_is_never_refused():
    outcomes = Counter()
    for seed in range(20_000 if os.environ.get("CNF_ALL_EDITS") else 300):
        dice = random.Random(seed)

        def amounts(most):
            return {name: dice.randint(1, most) for name in LARGEST}  # noqa: B023  called at once

        free, demands = {host: amounts(24) for host in "wxyz"}, []
        for name in "abc"[: dice.randint(1, 3)]:
            own = {host: free[host] for host in dice.sample("wxyz", dice.randint(1, 4))}
            held = [(host, amounts(8)) for host in dice.choices("wxyz", k=dice.randint(0, 3))]
            surge = dice.choice([None, 0, 1]) if held else None
            demands.append(demand(name, own, amounts(8), dice.randint(0, 4), held, surge, apart=dice.random() < 0.2))
        refused, rolled = bool(host_shortage(demands)), any(rolls(demands, free, dice) for _try in range(5))
        assert not (refused and rolled), seed
        outcomes[refused, rolled] += 1
    assert outcomes[True, False] > 3 * outcomes[False, False] and outcomes[False, True]


def test_anti_affinity_leaves_no_host_for_a_surge():
    free, one = dict.fromkeys("xy", LARGEST), {"PCPU": 4}
    held = [("x", one), ("y", one)]
    assert "anti-affinity" in host_shortage([demand("a", free, one, 2, held, 1, apart=True)]).reason
    assert host_shortage([demand("a", free, one, 2, held, 0, apart=True)]) is None


def test_room_that_a_shrinking_pool_frees_counts_only_once_it_has_shrunk():
    free, one = {"x": {"PCPU": 0}}, {"PCPU": 4}
    demands = [demand("a", free, one, 1, [("x", one)] * 2), demand("b", free, one, 1)]
    assert host_shortage(demands) is None
    assert host_shortage(demands, after_shrinking=False).resource == "PCPU"


@pytest.mark.parametrize(
    ("specs", "cpus"),
    [
        ({}, {"VCPU": 8}),
        ({"hw:cpu_policy": "dedicated", "hw:emulator_threads_policy": "isolate"}, {"PCPU": 9}),
        ({"hw:cpu_policy": "mixed", "hw:cpu_dedicated_mask": "^0-1"}, {"PCPU": 6, "VCPU": 2}),
        ({"hw:cpu_policy": "mixed", "hw:cpu_realtime": "yes", "hw:cpu_realtime_mask": "^0"}, {"PCPU": 7, "VCPU": 1}),
        ({"resources:PCPU": "8", "resources:VCPU": "0"}, {"PCPU": 8}),
    ],
)
def test_a_flavor_asks_for_what_nova_would(specs, cpus):
    flavor = {"vcpus": 8, "ram": 1024, "disk": 20, "extra_specs": specs}
    assert request_of(flavor, from_volume=True) == {**cpus, "MEMORY_MB": 1024}


class Admin:
    """Answers as a cloud with the hosts a to d would."""

    retry_timeout = 0

    def find(self, _service, _path, key, *_more):
        hosts = [{"id": name, "uuid": name, "service": {"host": name}, "status": "enabled"} for name in "abcd"]
        aggregates = [
            {"name": "east", "hosts": ["a", "b"], "metadata": {"availability_zone": "east", "use": "upf, du"}},
            {"name": "fast", "hosts": ["b"], "metadata": {"fast": "true"}},
        ]
        return (
            aggregates
            if key == "aggregates"
            else [{**one, "state": "down" if one["id"] == "d" else "up"} for one in hosts]
        )

    def get(self, *_request):
        return {}


@pytest.mark.parametrize(
    ("specs", "zone", "hosts"),
    [
        ({}, None, "abc"),
        ({}, "east", "ab"),
        ({}, "the default", "c"),
        ({SELECTOR + "use": "du"}, None, "ab"),
        ({SELECTOR + "use": "<or> cu <or> du"}, None, "ab"),
        ({SELECTOR + "use": "cu"}, None, ""),
        ({SELECTOR + "fast": "true"}, None, "c"),
    ],
)
def test_hosts_are_chosen_as_the_run_leaves_the_aggregates(specs, zone, hosts):
    leaving = Change("host b in aggregate fast", {"host": "b"}, None, list)
    placement = Placement(Admin(), [AggregateSpec("fast", ["c"], {"fast": "true"})], [leaving])
    assert "".join(sorted(placement.hosts_for(specs, zone))) == hosts
