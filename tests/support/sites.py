"""The example site, and runs of the playbooks on it."""

import difflib
import json
import re
import time
from collections import Counter

import yaml
from support.needs import CHECKOUT
from support.running import run_playbook

EXAMPLES = CHECKOUT / "docs" / "examples"

_MADE_UP = (
    *("Node ", "Pod ", "Machine ", "Profile ", "SriovNetworkNodeState ", "ReplicaSet ", "ControllerRevision "),
    *("EndpointSlice ", "InstallPlan ", "Secret clusters-demo/", "ConfigMap clusters-demo/status-", "server ", "port "),
    "OpenStackServer ",
)
_TEMPLATE_HASH = re.compile(r'(nodePoolPlatformMachineTemplate": ")[^"]*')  # it covers the networks' ids


def example_site(**pool):
    """`pool` changes its one pool."""
    site = yaml.safe_load((EXAMPLES / "site.yml").read_text())
    site["cnf_pools"][0].update(pool)
    return site


def playbook(name):
    return CHECKOUT / "playbooks" / f"{name}_cnf.yml"


def site_arguments(site, folder):
    (folder / "site.json").write_text(json.dumps({"cnf_report_dir": str(folder / "reports"), **site}))
    return "-e", f"@{folder / 'site.json'}"


def play(name, site, folder, *arguments, env=None):
    return run_playbook(playbook(name), *site_arguments(site, folder), *arguments, env=env)


def words(played):
    """The output on one line, since Ansible folds long messages."""
    return " ".join(played.output.split())


def comparable(snapshot):
    """A lab's snapshot without what controllers make up: objects with random names or times are only counted."""
    counts, found = Counter(), {}
    for key, content in snapshot.items():
        where, _colon, name = key.partition(": ")
        if name.startswith(_MADE_UP):
            counts[f"{where}: {name.split()[0]}s"] += 1
        else:
            found[key] = json.loads(_TEMPLATE_HASH.sub(r"\1", json.dumps(content)))
    return {**found, **counts}


def lasting_differences(read, wanted, seconds=30):
    """How the mapping that `read` gives differs from `wanted`, as text. Garbage collection runs behind a playbook."""
    deadline = time.monotonic() + seconds
    while (found := read()) != wanted and time.monotonic() < deadline:
        time.sleep(1)
    sides = (yaml.safe_dump(side).splitlines() for side in (wanted, found))
    return "\n".join(difflib.unified_diff(*sides, "wanted", "found", n=8, lineterm=""))
