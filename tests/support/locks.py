"""For tests that kill a playbook, which holds a Lease on the hosted lab."""

from itertools import count

from support.waiting import eventually


def after_own_writes(after_write):
    """A proxy's `after_write` that does not count the writes of the Lease."""
    made = count(1)
    return lambda _made, call: "/leases" in call.uri or after_write(next(made), call)


def wait_until_unlocked(lab):
    """The Lease is given back through the proxy, so this comes before that is closed."""
    eventually(lambda: not lab.management.list("Lease", "clusters"), 30)
