"""The example site, and runs of the playbooks on it."""

import difflib
import json
import re
import time

import yaml
from support.needs import CHECKOUT
from support.running import run_playbook

EXAMPLES = CHECKOUT / "docs" / "examples"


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
    """A lab's snapshot with the names that controllers make up, and all that hangs on them, reduced to counts."""
    made_up = ("Node ", "Pod ", "Machine ", "Profile ", "SriovNetworkNodeState ", "ReplicaSet ", "ControllerRevision ")
    made_up += ("EndpointSlice ", "InstallPlan ", "Secret clusters-demo/", "server ", "port ")
    found = {}
    for key, content in snapshot.items():
        where, _colon, name = key.partition(": ")
        if name.startswith(made_up):
            counted = f"{where}: {re.split('[ ]', name)[0]}s"
            found[counted] = found.get(counted, 0) + 1
        else:
            found[key] = content
    return found


def lasting_differences(read, wanted, seconds=30):
    """How the mapping that `read` gives differs from `wanted`, as text. Garbage collection runs behind a playbook."""
    deadline = time.monotonic() + seconds
    while (found := read()) != wanted and time.monotonic() < deadline:
        time.sleep(1)
    sides = (yaml.safe_dump(side).splitlines() for side in (wanted, found))
    return "\n".join(difflib.unified_diff(*sides, "wanted", "found", n=8, lineterm=""))
