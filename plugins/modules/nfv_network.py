#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nfv_network
short_description: Manage Neutron provider networks for SR-IOV and OVS-DPDK
version_added: 1.0.0
author: The cnf.tuning maintainers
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
- name: Offer an SR-IOV and an OVS-DPDK network
  cnf.tuning.nfv_network:
    cloud: tenant
    admin_cloud: admin
    cluster: {name: demo}
    networks:
      - {name: n3, physical_network: sriov0, vlan: 103, cidr: 198.51.100.0/24}
      - {name: n6, kind: dpdk, physical_network: dpdk0, mtu: 9000, cidr: 203.0.113.0/24}
"""

RETURN = r"""
networks:
  description:
    - Each network as the project sees it, with C(id), C(name), C(mtu) and C(port_security).
    - In check mode, one that the project cannot see yet has no C(id). Empty for O(state=absent).
  returned: success
  type: list
  elements: dict
changes:
  description: The writes that were made, or in check mode would be.
  returned: always
  type: list
  elements: str
  sample: [create network n3]
ready:
  description: Whether the networks are as wanted. False if check mode found work, or if a network in use had to stay.
  returned: success
  type: bool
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
