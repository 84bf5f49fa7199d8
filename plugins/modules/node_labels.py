#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_labels
short_description: Label the present and future nodes of pools
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - HyperShift copies a pool's labels to a node only when it joins, and a label on a node is lost when the node is
    replaced. This module sets both, in one task whatever the number of nodes, and starts no rollout.
  - On a standalone cluster it labels the pool's MachineSet, its Machines and its nodes.
  - It works on any pool of the cluster, and touches only the keys that are given.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
options:
  pools:
    description: The names of the pools.
    type: list
    elements: str
    required: true
  labels:
    description: The labels to set or to remove. An unquoted V(true) or V(3) means what it spells.
    type: dict
    required: true
  state:
    description: V(absent) removes the keys, whatever their values.
    type: str
    choices: [present, absent]
    default: present
notes:
  - O(hosted_cluster) is required.
"""

EXAMPLES = r"""
- name: Mark a pool's nodes as SR-IOV capable
  cnf.tuning.node_labels:
    hosted_cluster: {name: demo}
    pools: [demo-cnf]
    labels:
      feature.node.kubernetes.io/network-sriov.capable: "true"

- name: Label two pools of a standalone cluster with their rack
  cnf.tuning.node_labels:
    hosted_cluster: {name: edge, platform: standalone}
    pools: [user-plane, control-plane-apps]
    labels:
      example.com/rack: r12

- name: Remove a label, whatever its value
  cnf.tuning.node_labels:
    hosted_cluster: {name: demo}
    pools: [demo-cnf]
    labels:
      example.com/rack: ""
    state: absent
"""

RETURN = r"""
nodes:
  description: The names of the pools' present nodes.
  returned: success
  type: list
  elements: str
  sample: [demo-cnf-x7k2p, demo-cnf-q4m8z]
changes:
  description: The writes to the pools and their nodes. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [update NodePool clusters/demo-cnf, update Node demo-cnf-x7k2p]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: pools
      value: egde
      reason: is not a pool of the cluster demo
      mend: Write 'edge' if that is what you meant
"""

from ..module_utils._core.arguments import STATE_ARGUMENT
from ..module_utils._core.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._stages.base import Context
from ..module_utils._stages.pools.node_labels import converge_labels


def main() -> None:
    options = {
        **HOSTED_CLUSTER_OPTION,
        "pools": {"type": "list", "elements": "str", "required": True},
        "labels": {"type": "dict", "required": True},
        **STATE_ARGUMENT,
    }
    run(kube_module(options), converge_labels, Context)


if __name__ == "__main__":
    main()
