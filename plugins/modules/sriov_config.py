#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sriov_config
short_description: Offer the SR-IOV and DPDK ports of a cluster's nodes to its pods
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Installs and configures the SR-IOV operator, and writes a policy for each network that a pool attaches, with that
    network's attachments.
  - Ends when the VFs are allocatable on every node of those pools.
  - The nodes must have their ports and labels already, from M(cnf.tuning.nodepool). For a network whose pools have no
    nodes, the policy is postponed.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.site
  - cnf.tuning.site.cloud
options:
  settings:
    description:
      - The site's C(cnf_sriov), a mapping. The collection's C(docs/reference/site-file.md) describes the keys.
      - C(namespace), C(catalog), C(catalog_namespace), C(catalog_image), C(channel), C(starting_csv), C(approval),
        C(node_selector) and C(tolerations) are as for M(cnf.tuning.olm_operator).
      - C(disable_drain), C(enable_injector), C(enable_webhook), C(injector_match_condition) and C(log_level) go into
        the SriovOperatorConfig.
    type: raw
  state:
    description:
      - V(present) never deletes the policy or the attachment of a network that is left out.
      - V(absent) removes these networks' attachments and policies, which takes the VFs from running pods, and then the
        config and the operator unless something else needs them. It does not need O(allow_disruption).
    type: str
    choices: [present, absent]
    default: present
  purge:
    description:
      - With O(state=absent), whether the policies and attachments that this collection made for other networks go too,
        such as those of a network that has left the site. They stay while a pool that is not in O(pools) has nodes on
        that network.
    type: bool
    default: false
  allow_disruption:
    description: Whether a policy may be changed in a way that drains nodes or takes VFs from running pods.
    type: bool
    default: false
  timeout:
    description:
      - How many seconds each wait may take, such as that for the operator and that for the VFs. V(0) looks once and
        does not wait.
    type: int
    default: 900
notes:
  - O(openstack) is needed only to look up a network that has no C(id).
seealso:
  - module: cnf.tuning.olm_operator
"""

EXAMPLES = r"""
- name: Offer each node's port on n3 as openshift.io/n3, with an attachment for one namespace
  cnf.tuning.sriov_config:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant}
    networks:
      - name: n3
        attachments: [{namespace: upf}]
    pools:
      - {name: demo-cnf, replicas: 2, flavor: m1.xlarge.nfv, networks: [n3]}

- name: Offer Mellanox VFs with addresses, with no login to the cloud and no automatic upgrades
  cnf.tuning.sriov_config:
    hosted_cluster: {name: demo}
    networks:
      - name: n6
        id: 3b9a6c1e-52d4-4f07-8e6b-a1c7d9e04f25
        nic: mellanox
        attachments:
          - namespace: upf
            ipam: {type: whereabouts, range: 203.0.113.0/25}
    pools:
      - {name: user-plane, replicas: 2, flavor: m1.xlarge.nfv, networks: [n6]}
    settings: {approval: Manual}

- name: Remove the site's policies and attachments, those of earlier networks, and the operator
  cnf.tuning.sriov_config:
    hosted_cluster: {name: demo}
    networks: "{{ cnf_networks }}"
    pools: "{{ cnf_pools }}"
    state: absent
    purge: true
"""

RETURN = r"""
networks:
  description: The networks that the pools attach. The list is empty with O(state=absent).
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The name of the network.
      returned: always
      type: str
      sample: n3
    id:
      description:
        - The id by which the policy selects the devices. In check mode it is null for a network that does not exist
          yet.
      returned: always
      type: str
      sample: 3b9a6c1e-52d4-4f07-8e6b-a1c7d9e04f25
    resource:
      description: The resource that a pod requests.
      returned: always
      type: str
      sample: openshift.io/n3
    policy:
      description: The name of the SriovNetworkNodePolicy.
      returned: always
      type: str
      sample: cnf-n3
    nodes:
      description: The devices of each node that has a port on the network.
      returned: always
      type: dict
      contains:
        <name>:
          description: The devices of the node with this name.
          returned: always
          type: dict
          contains:
            allocatable:
              description: How many devices the node offers to pods.
              returned: always
              type: int
              sample: 1
            pci_addresses:
              description: The PCI addresses of the node's ports on the network.
              returned: always
              type: list
              elements: str
              sample: ["0000:04:00.0"]
operator:
  description: The SR-IOV operator. It is null with O(state=absent), or if no pool attaches a network.
  returned: success
  type: dict
  contains:
    csv:
      description: The name of the installed ClusterServiceVersion, or null.
      returned: always
      type: str
      sample: sriov-network-operator.v4.20.0-202603010000
    version:
      description: The version that is installed, or null.
      returned: always
      type: str
      sample: 4.20.0-202603010000
    upgrade:
      description: An upgrade that awaits approval, or null. Set C(starting_csv) in O(settings) to this name to take it.
      returned: always
      type: str
      sample: sriov-network-operator.v4.20.0-202604150000
missing:
  description: What keeps the VFs from being allocatable, node by node.
  returned: on success, and when a wait has failed
  type: list
  elements: str
  sample: [OLM has not installed sriov-network-operator]
postponed:
  description: What cannot be made until a pool has nodes.
  returned: success
  type: list
  elements: str
  sample: [the policy for n3]
disruptions:
  description: The changes that drain nodes or take VFs from pods, and so need O(allow_disruption).
  returned: success
  type: list
  elements: str
  sample: []
kept_for:
  description: The objects of other people for whose sake the operator stays.
  returned: when O(state=absent)
  type: list
  elements: str
  sample: []
ready:
  description: Whether the VFs are offered or withdrawn as wanted. It can be false only in check mode.
  returned: success
  type: bool
  sample: true
changes:
  description:
    - The writes to the operator, its config, the policies and the attachments. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create SriovNetworkNodePolicy openshift-sriov-network-operator/cnf-n3]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: networks[0].id
      value: null
      reason: is not known
      mend: Give it, or give openstack so that it can be looked up
"""

from typing import Any

from ..module_utils._core.arguments import DISRUPTION_ARGUMENT, STATE_ARGUMENT
from ..module_utils._core.grace import DEFAULT_TIMEOUT
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._site.arguments import OPENSTACK_ARGUMENT, POOLS_ARGUMENTS
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.sriov.removal import SriovRemoval
from ..module_utils._stages.sriov.stage import Sriov

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    **OPENSTACK_ARGUMENT,
    **POOLS_ARGUMENTS,
    "settings": {"type": "raw"},
    **STATE_ARGUMENT,
    "purge": {"type": "bool", "default": False},
    **DISRUPTION_ARGUMENT,
    "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
}


def main() -> None:
    run_stage(kube_module(OPTIONS), Sriov, SriovRemoval)


if __name__ == "__main__":
    main()
