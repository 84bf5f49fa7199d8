#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sriov_config
short_description: Offer the SR-IOV and DPDK ports of a hosted cluster's nodes to its pods
description:
  - Installs and configures the SR-IOV operator, and writes a policy for each network that a pool attaches, with that
    network's attachments.
  - Ends when the VFs are allocatable on every node of those pools.
  - The nodes must have their ports and labels already, from M(cnf.tuning.nodepool). For a network whose pools have no
    nodes, the policy is postponed.
version_added: 1.0.0
author:
  - The cnf.tuning maintainers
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
      - The site's C(cnf_sriov), a mapping. The collection's C(docs/sriov.md) describes the keys.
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
- name: Offer each node's port on n3 as openshift.io/n3
  cnf.tuning.sriov_config:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant}
    networks:
      - name: n3
        attachments: [{namespace: upf}]
    pools:
      - {name: demo-cnf, replicas: 2, flavor: m1.xlarge.nfv, networks: [n3]}
    settings: {approval: Manual}
"""

RETURN = r"""
ready:
  description: Whether the cluster is in the wanted state. It can be false only in check mode.
  returned: success
  type: bool
changes:
  description: The writes that were made, or would be.
  returned: always
  type: list
  elements: str
missing:
  description: What keeps VFs from being allocatable, node by node.
  returned: on success, or when a wait failed
  type: list
  elements: str
postponed:
  description: What cannot be made until there are nodes.
  returned: success
  type: list
  elements: str
disruptions:
  description: The changes that drain nodes or take VFs from pods.
  returned: success
  type: list
  elements: str
networks:
  description: For each network its C(name), C(id), C(resource) and C(policy), and under C(nodes) each node's
    C(allocatable) count and C(pci_addresses).
  returned: success
  type: list
  elements: dict
operator:
  description: The C(csv), C(version) and C(upgrade), as from M(cnf.tuning.olm_operator). Null with O(state=absent),
    or if no pool attaches a network.
  returned: success
  type: dict
kept_for:
  description: The objects for whose sake the operator was not removed.
  returned: when O(state=absent)
  type: list
  elements: str
"""

from typing import Any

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
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "purge": {"type": "bool", "default": False},
    "allow_disruption": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
}


def main() -> None:
    run_stage(kube_module(OPTIONS), Sriov, SriovRemoval)


if __name__ == "__main__":
    main()
