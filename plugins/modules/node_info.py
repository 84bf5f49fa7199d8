#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_info
short_description: Read what the API knows of a node, for checks that run on the node itself
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Returns a node and its pods, cut down to what M(cnf.tuning.node_verify) and M(cnf.tuning.cfs_quota_check) read.
  - The pods come without their commands, environment and most annotations, so no secret in them reaches the output.
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
options:
  name:
    description: The node's name. A host name with or without its domain, or an address of the node, also serves.
    type: str
    required: true
  namespaces:
    description: Only the pods in these namespaces are returned. The default is all namespaces.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Read the node of each inventory host, from the controller
  cnf.tuning.node_info:
    hosted_cluster: {name: demo}
    name: "{{ inventory_hostname }}"
  delegate_to: localhost
  register: known

- name: Audit its cgroups over SSH
  cnf.tuning.cfs_quota_check:
    pods: "{{ known.pods }}"
    kubelet_version: "{{ known.kubelet_version }}"
  become: true

- name: Find a node by its address, with only the pods of one namespace
  cnf.tuning.node_info:
    name: 192.0.2.17
    namespaces: [cnf]
  register: by_address

- name: Read a node of a standalone cluster, with that cluster's own kubeconfig
  cnf.tuning.node_info:
    kubeconfig: edge.kubeconfig
    name: worker-0
  register: worker
"""

RETURN = r"""
node:
  description: The Node object, cut down to what the option O(cnf.tuning.node_verify#module:node) needs.
  returned: success
  type: dict
  contains:
    metadata:
      description: The name and the labels of the node.
      returned: always
      type: dict
      sample: {name: demo-cnf-x7k2p, labels: {hypershift.openshift.io/nodePool: demo-cnf}}
    spec:
      description: It has C(unschedulable) if the node is cordoned, and is otherwise empty.
      returned: always
      type: dict
      sample: {unschedulable: true}
    status:
      description: The node's C(capacity), C(allocatable), C(conditions) and C(nodeInfo), as the API has them.
      returned: always
      type: dict
      sample: {capacity: {cpu: "8"}, allocatable: {cpu: "6"}}
pods:
  description: The node's pods that have not ended, as Pod objects with only the fields that the checks read.
  returned: success
  type: list
  elements: dict
  contains:
    metadata:
      description:
        - The pod's name, namespace, UID and time of deletion, and the annotations that CRI-O or the kubelet acts on.
      returned: always
      type: dict
      sample: {name: testpmd, namespace: cnf, annotations: {cpu-quota.crio.io: disable}}
    spec:
      description:
        - The pod's node, RuntimeClass, overhead and resources, and each container's name, resources and restart policy.
      returned: always
      type: dict
      sample: {nodeName: demo-cnf-x7k2p, runtimeClassName: performance-demo-cnf}
    status:
      description: The pod's phase, QoS class and conditions, and each container's id, resources and running state.
      returned: always
      type: dict
      sample: {phase: Running, qosClass: Guaranteed}
running_containers:
  description: How many containers run in those pods, without the pods that are being deleted.
  returned: success
  type: int
  sample: 12
kubelet_version:
  description: The version of the node's kubelet.
  returned: success
  type: str
  sample: v1.34.3
changes:
  description: The list is empty, since the module only reads.
  returned: always
  type: list
  elements: str
  sample: []
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: name
      value: worker-9
      reason: is neither the name nor an address of a node
      mend: 'Known: edge-0'
"""

from typing import Any

from ..module_utils._core.task import Params, run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._node.selection import check_namespaces, describe_node
from ..module_utils._stages.base import Context
from ..module_utils._verify.cfs.containers import count_running


def work(task: Context, params: Params) -> dict[str, Any]:
    check_namespaces(params["namespaces"], task.problems)
    task.problems.raise_errors()
    known = describe_node(task.client, params["name"], params["namespaces"])
    return {**known, "running_containers": count_running(known["pods"])}


def main() -> None:
    options = {"name": {"type": "str", "required": True}, "namespaces": {"type": "list", "elements": "str"}}
    run(kube_module({**HOSTED_CLUSTER_OPTION, **options}), work, Context)


if __name__ == "__main__":
    main()
