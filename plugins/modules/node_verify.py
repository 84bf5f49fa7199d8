#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_verify
short_description: Check that nodes run with the tuning that was planned for them
version_added: 1.0.0
author: The cnf.tuning maintainers
description:
  - Checks the booted command line, the kubelet's settings, the huge pages on each NUMA node, the topology, the
    interrupts' affinity, the labels, the allocatable devices, and each pool's size.
  - Reads back the sysctls, kernel modules, kdump, container runtime settings and files of a pool's C(node_config).
  - A check that could not look is V(unknown), which is a finding too.
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
options:
  source:
    description:
      - V(api) works through the API server, with configz and one read-only exec in each node's tuned pod.
      - V(files) reads the host that the module runs on, or O(root), and needs only Python's standard library.
      - The default is V(files) with O(root), O(node), O(pods) or O(kubelet_config); else V(api) with O(pools),
        O(node_selector) or O(hosted_cluster); else V(files).
    type: str
    choices: [api, files]
  pools:
    description:
      - The pools' plans, as M(cnf.tuning.pool_info) returns them.
      - On a node, the plan of the pool that O(node) belongs to applies. If no pool is known, give only one plan.
    type: list
    elements: dict
  profile:
    description: In place of O(pools), a PerformanceProfile manifest that the nodes should follow.
    type: dict
  kernel_args:
    description: In place of O(pools), the arguments to find on the command line. The default follows from O(profile).
    type: list
    elements: str
  kubelet:
    description: In place of O(pools), the KubeletConfiguration fields to find. The default follows from O(profile).
    type: dict
  topology:
    description: In place of O(pools), the topology to find, in the shape of RV(nodes[].topology).
    type: dict
  labels:
    description: In place of O(pools), the labels to find.
    type: dict
  resources:
    description: In place of O(pools), the least allocatable amount of each resource, such as C(openshift.io/n3).
    type: dict
  node_selector:
    description:
      - Through the API, only nodes with these labels. A mapping, or a selector such as V(a=b,!c).
      - The pools' sizes are then not checked.
    type: raw
  root:
    description: The folder that holds the node's C(proc), C(sys) and C(var). On a node, the default is V(/).
    type: path
  node:
    description: On a node, its Node object from M(cnf.tuning.node_info). Labels and resources need it.
    type: dict
  pods:
    description: On a node, its pods from M(cnf.tuning.node_info). They tell whose CPUs should be free of interrupts.
    type: list
    elements: dict
  _parsed_yaml:
    description: Private. For a node without PyYAML, the action plugin parses the kubelet's files and passes them here.
    type: dict
    version_added: 1.1.0
  kubelet_config:
    description:
      - On a node, the KubeletConfiguration or configz's answer, as a mapping or as the path of a YAML or JSON file.
      - By default it is put together from the running kubelet's file, drop-ins and flags.
    type: raw
  ignore_irqs:
    description: More interrupts that cannot be moved, by number or by a glob over their names in C(/proc/interrupts).
    type: list
    elements: str
    default: []
  fail_on_findings:
    description: Whether a finding fails the task. The result is complete either way.
    type: bool
    default: true
seealso:
  - module: cnf.tuning.cfs_quota_check
"""

EXAMPLES = r"""
- name: Verify every node of the planned pools through the API
  cnf.tuning.node_verify:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"

- name: Verify the play's hosts over SSH
  cnf.tuning.node_verify:
    kernel_args: ["isolcpus=managed_irq,2-7", default_hugepagesz=1G, hugepagesz=1G, hugepages=4]
    kubelet: {cpuManagerPolicy: static, reservedSystemCPUs: 0-1}
  become: true
"""

RETURN = r"""
passed:
  description: Whether there is no finding.
  returned: unless the input is refused or the API server cannot be read
  type: bool
nodes:
  description: What was found on each node.
  returned: with RV(passed)
  type: list
  elements: dict
  contains:
    name: {description: The node's name., type: str}
    pool: {description: The pool whose plan applied., type: str}
    status: {description: The worst status among its checks but warnings., type: str, choices: [ok, failed, unknown]}
    checks:
      description:
        - The C(check), C(status), C(expected), C(found) and C(mend) of each check.
        - The status is V(ok), V(failed), V(unknown) if the check could not look, or V(warning), as for a cordoned node.
      type: list
      elements: dict
    topology:
      description:
        - C(cpus), each with C(cpu), C(core), C(socket), C(node) and C(online), and C(memory_mib) by NUMA node.
        - Null if it could not be read. An offline CPU has -1 for its place.
      type: dict
    hugepages:
      description: The C(node), C(size), C(total) and C(free) of each page size on each NUMA node.
      type: list
      elements: dict
    allocatable: {description: The Node's allocatable resources., type: dict}
    assignments:
      description: The C(namespace), C(pod), C(container) and C(cpus) of each container with exclusive CPUs.
      type: list
      elements: dict
    assignments_known: {description: Whether the CPU manager's state could be read., type: bool}
findings:
  description: Each failed or unknown check, with its C(node) and C(pool). A finding on a pool's size has no node.
  returned: with RV(passed)
  type: list
  elements: dict
table:
  description: The findings and warnings as lines to print.
  returned: with RV(passed)
  type: list
  elements: str
"""

from typing import Any

from ..module_utils._core.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._node.expected import EXPECTATIONS
from ..module_utils._node.yaml_files import PARSED_OPTION
from ..module_utils._stages.base import Context
from ..module_utils._verify.node import verify

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    **EXPECTATIONS,
    "source": {"type": "str", "choices": ["api", "files"]},
    "pools": {"type": "list", "elements": "dict"},
    "node_selector": {"type": "raw"},
    "root": {"type": "path"},
    "node": {"type": "dict"},
    "pods": {"type": "list", "elements": "dict"},
    "kubelet_config": {"type": "raw"},
    PARSED_OPTION: {"type": "dict"},
    "ignore_irqs": {"type": "list", "elements": "str", "default": []},
    "fail_on_findings": {"type": "bool", "default": True},
}


def main() -> None:
    run(kube_module(OPTIONS), verify, Context)


if __name__ == "__main__":
    main()
