#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nfv_flavor
short_description: Manage Nova flavors with dedicated CPUs and huge pages
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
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

- name: Offer a flavor that spans two NUMA nodes and keeps QEMU's own threads off its CPUs
  cnf.tuning.nfv_flavor:
    cloud: tenant
    admin_cloud: admin
    cluster: {name: demo}
    flavors:
      - {name: m1.dual.nfv, vcpus: 32, ram: 65536, disk: 100, numa_nodes: 2, emulator_threads: share}

- name: Check that the project can use a flavor, with no administrator's login
  cnf.tuning.nfv_flavor:
    cloud: tenant
    cluster: {name: demo}
    flavors: [m1.large]
  register: checked

- name: Give up all of the cluster's flavors but one
  cnf.tuning.nfv_flavor:
    cloud: tenant
    admin_cloud: admin
    cluster: {name: demo}
    flavors: []
    state: absent
    purge: true
    keep: [m1.xlarge.nfv]
"""

RETURN = r"""
flavors:
  description: Each flavor as the cluster's project sees it. The list is empty with O(state=absent).
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: The id of the flavor. In check mode it is null for a flavor that the project cannot see yet.
      returned: always
      type: str
      sample: 6f1d0c52-7a3e-4b89-9d54-2c8e1f0a7b36
    name:
      description: The name of the flavor.
      returned: always
      type: str
      sample: m1.xlarge.nfv
    vcpus:
      description: The number of virtual CPUs.
      returned: always
      type: int
      sample: 8
    ram:
      description: The memory, in MiB.
      returned: always
      type: int
      sample: 16384
    disk:
      description: The root disk, in GiB.
      returned: always
      type: int
      sample: 100
    extra_specs:
      description: The extra specs, without the collection's own ownership records.
      returned: always
      type: dict
      sample: {"hw:cpu_policy": dedicated, "hw:mem_page_size": 1GB}
ready:
  description:
    - Whether the flavors are as wanted. It is false if check mode found work, or if a flavor in use had to stay.
  returned: success
  type: bool
  sample: true
changes:
  description: The writes to flavors, their access and their aggregates. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create flavor m1.xlarge.nfv, update extra specs of flavor m1.xlarge.nfv]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample: [{variable: "flavors[0].ram", value: 16G, reason: must be a whole number, mend: "ram is in MiB: write 16384"}]
"""

from ..module_utils._openstack.arguments import cloud_module
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.flavors.removal import FlavorRemoval
from ..module_utils._stages.flavors.stage import Flavors


def main() -> None:
    run_stage(cloud_module({"flavors": {"type": "list", "elements": "raw", "required": True}}), Flavors, FlavorRemoval)


if __name__ == "__main__":
    main()
