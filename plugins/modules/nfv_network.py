#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nfv_network
short_description: Manage Neutron provider networks for SR-IOV and OVS-DPDK
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Creates provider networks with their subnets, and shares them with the cluster's project.
  - Sets port security and the MTU on the network, since the project may not set them on its ports.
  - Renames a network that it made for this cluster alone, when an entry of another name has its segment and C(cidr).
  - Never moves a network to another VLAN, and never changes one that somebody else made. Keeps other people's
    sharing policies, subnets and tags.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.openstack
options:
  networks:
    description:
      - Entries as in C(cnf_networks). One with a C(physical_network) is managed. Any other is only checked, by its
        C(name) or by its C(id).
      - A managed entry has a C(name) and a C(cidr). It may have C(vlan) (default flat), C(mtu), C(port_security)
        (default V(false)), C(dhcp) (default V(false)), C(gateway) (default none) and C(allocation_pools), a list of
        mappings with C(start) and C(end).
      - C(ipv6) gives it a second subnet, with a C(cidr), C(dhcp), C(gateway) and C(allocation_pools) of its own.
      - The keys that concern only the guest, such as C(kind) and C(attachments), are checked and have no effect here.
    type: list
    elements: dict
    required: true
seealso:
  - module: cnf.tuning.nfv_flavor
"""

EXAMPLES = r"""
- name: Offer an SR-IOV network on a VLAN and a flat OVS-DPDK network
  cnf.tuning.nfv_network:
    cloud: tenant
    admin_cloud: admin
    cluster: {name: demo}
    networks:
      - {name: n3, physical_network: sriov0, vlan: 103, cidr: 198.51.100.0/24}
      - {name: n6, kind: dpdk, physical_network: dpdk0, mtu: 9000, cidr: 203.0.113.0/24}

- name: Offer a dual-stack network, and keep Neutron to a part of its IPv4 addresses
  cnf.tuning.nfv_network:
    cloud: tenant
    admin_cloud: admin
    cluster: {name: demo}
    networks:
      - name: n9
        physical_network: sriov1
        vlan: 109
        cidr: 192.0.2.0/24
        allocation_pools: [{start: 192.0.2.10, end: 192.0.2.99}]
        ipv6: {cidr: "2001:db8:9::/64"}

- name: Look up a network that somebody else made
  cnf.tuning.nfv_network:
    cloud: tenant
    cluster: {name: demo}
    networks:
      - name: storage
  register: found

- name: Give up a network, which is deleted unless another cluster uses it
  cnf.tuning.nfv_network:
    cloud: tenant
    admin_cloud: admin
    cluster: {name: demo}
    networks:
      - {name: n3, physical_network: sriov0, vlan: 103, cidr: 198.51.100.0/24}
    state: absent
"""

RETURN = r"""
networks:
  description: Each network as the cluster's project sees it. The list is empty with O(state=absent).
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: The id of the network. In check mode it is null for a network that the project cannot see yet.
      returned: always
      type: str
      sample: 3b9a6c1e-52d4-4f07-8e6b-a1c7d9e04f25
    name:
      description: The name of the network.
      returned: always
      type: str
      sample: n3
    mtu:
      description: The MTU. In check mode it is null if Neutron has yet to choose it.
      returned: always
      type: int
      sample: 9000
    port_security:
      description: Whether the network's ports have port security by default.
      returned: always
      type: bool
      sample: false
ready:
  description:
    - Whether the networks are as wanted. It is false if check mode found work, or if a network in use had to stay.
  returned: success
  type: bool
  sample: true
changes:
  description: The writes to networks, their subnets and their sharing. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create network n3, update ownership of network n3]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: networks[0].vlan
      value: 5000
      reason: must be 1 to 4094
      mend: Leave it out for a flat network
"""

from ..module_utils._openstack.arguments import cloud_module
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.networks.removal import NetworkRemoval
from ..module_utils._stages.networks.stage import Networks


def main() -> None:
    run_stage(
        cloud_module({"networks": {"type": "list", "elements": "dict", "required": True}}), Networks, NetworkRemoval
    )


if __name__ == "__main__":
    main()
