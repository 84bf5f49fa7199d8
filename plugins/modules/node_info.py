#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_info
short_description: Read what the API knows of a node, for checks that run on the node itself
version_added: 1.0.0
author: The cnf.tuning maintainers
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
    description: Only pods in these namespaces.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Read the node from the controller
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
"""

RETURN = r"""
node:
  description: The Node's name, labels, capacity, allocatable resources, conditions and versions.
  returned: success
  type: dict
pods:
  description: The node's pods that have not ended.
  returned: success
  type: list
  elements: dict
running_containers:
  description: How many containers run in those pods, without the pods that are being deleted.
  returned: success
  type: int
kubelet_version:
  description: The version of the node's kubelet.
  returned: success
  type: str
  sample: v1.34.3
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
