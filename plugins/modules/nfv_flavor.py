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


from ..module_utils._openstack.arguments import cloud_module
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.flavors.removal import FlavorRemoval
from ..module_utils._stages.flavors.stage import Flavors


def main() -> None:
    run_stage(cloud_module({"flavors": {"type": "list", "elements": "raw", "required": True}}), Flavors, FlavorRemoval)


if __name__ == "__main__":
    main()
