#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nfv_flavor
short_description: Manage Nova flavors with dedicated CPUs and huge pages
version_added: 1.0.0
author: The cnf.tuning maintainers
description:
  - Creates flavors with their extra specs and host aggregates, and gives the cluster's project access to them.
  - Refuses, before any write, the flavors that Nova stores but cannot boot.
  - Never recreates or resizes a flavor, and never changes the hardware of one that is in use.
  - Keeps other people's extra specs, access, aggregate hosts and metadata.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.openstack
options:
  flavors:
    description:
      - Each entry is a name, which is only checked, or a mapping with C(name), C(vcpus), C(ram) (MiB), C(disk) (GiB).
      - A mapping may have C(dedicated) (default V(true)), C(page_size) (default V(1GB)), C(numa_nodes),
        C(threads_per_core), C(sockets), C(emulator_threads) (V(share) or V(isolate)), C(extra_specs), C(public)
        (default V(false)), and an C(aggregate) with C(name), C(hosts) and C(metadata).
      - A flavor may be listed more than once, if its definitions agree.
    type: list
    elements: raw
    required: true
seealso:
  - module: cnf.tuning.nfv_network
"""

EXAMPLES = r"""
- name: Offer a flavor whose guest sees its threads, on two hosts
  cnf.tuning.nfv_flavor:
    cloud: tenant
    admin_cloud: admin
    cluster: {name: demo}
    flavors:
      - name: m1.xlarge.nfv
        vcpus: 8
        ram: 16384
        disk: 100
        threads_per_core: 2
        aggregate: {name: nfv, hosts: [nfv-0, nfv-1]}

- name: Check that the project can use a flavor
  cnf.tuning.nfv_flavor:
    cloud: tenant
    cluster: {name: demo}
    flavors: [m1.large]
"""

RETURN = r"""
flavors:
  description:
    - Each flavor as the project sees it, with C(id), C(name), C(vcpus), C(ram), C(disk) and C(extra_specs).
    - In check mode, one that the project cannot see yet has no C(id). Empty for O(state=absent).
  returned: success
  type: list
  elements: dict
changes:
  description: The writes that were made, or in check mode would be.
  returned: always
  type: list
  elements: str
  sample: [create flavor m1.xlarge.nfv]
ready:
  description: Whether the flavors are as wanted. False if check mode found work, or if a flavor in use had to stay.
  returned: success
  type: bool
"""

from typing import Any

from ..module_utils._core.task import Task, run
from ..module_utils._model.flavors import check_flavor_entry, distinct_flavors
from ..module_utils._openstack.arguments import cloud_module, cloud_of, owner_of
from ..module_utils._stages.flavors.stage import converge_flavors


def work(task: Task) -> dict[str, Any]:
    given = enumerate(task.params["flavors"])
    entries = [check_flavor_entry(entry, f"flavors[{index}]", task.problems) for index, entry in given]
    flavors, owner = distinct_flavors(filter(None, entries), task.problems), owner_of(task)
    task.problems.raise_errors()
    return converge_flavors(task, cloud_of(task), flavors, owner, task.params["state"])


def main() -> None:
    run(cloud_module({"flavors": {"type": "list", "elements": "raw", "required": True}}), work)


if __name__ == "__main__":
    main()
