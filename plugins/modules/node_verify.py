#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_verify
short_description: Check that nodes run with the tuning that was planned for them
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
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
  - cnf.tuning.node_source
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
    description: In place of O(pools), the labels that each node should have.
    type: dict
  resources:
    description: In place of O(pools), the least allocatable amount of each resource, such as C(openshift.io/n3).
    type: dict
  node:
    description: On a node, its Node object from M(cnf.tuning.node_info). Labels and resources need it.
    type: dict
  ignore_irqs:
    description: More interrupts that cannot be moved, by number or by a glob over their names in C(/proc/interrupts).
    type: list
    elements: str
    default: []
  fail_on_findings:
    description: Whether a finding fails the task. The result is complete either way.
    type: bool
    default: true
notes:
  - With O(node_selector), the sizes of the pools are not checked.
  - O(pods) tells whose CPUs should be free of interrupts. Without it, a node's files are not checked against the
    pods' annotations.
  - Through the API the module needs C(list) on nodes and pods, C(get) on C(nodes/proxy), and C(get) and C(create) on
    C(pods/exec) in the namespace C(openshift-cluster-node-tuning-operator). On a node it needs root.
seealso:
  - module: cnf.tuning.cfs_quota_check
"""

EXAMPLES = r"""
- name: Read the plans of the site's pools
  cnf.tuning.pool_info:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant}
    networks: "{{ cnf_networks }}"
    pools: "{{ cnf_pools }}"
  register: planned

- name: Verify every node of those pools through the API
  cnf.tuning.node_verify:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"

- name: Look at one node, pass over a driver's fixed interrupts, and go on whatever is found
  cnf.tuning.node_verify:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    node_selector: {kubernetes.io/hostname: demo-cnf-x7k2p}
    ignore_irqs: ["mlx5_async*"]
    fail_on_findings: false
  register: verified

- name: Verify the play's hosts over SSH, with no API server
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
  sample: true
nodes:
  description: What was found on each node.
  returned: with RV(passed)
  type: list
  elements: dict
  contains:
    name:
      description: The name of the node.
      returned: always
      type: str
      sample: demo-cnf-x7k2p
    pool:
      description: The pool whose plan applied, or null if no pool was given.
      returned: always
      type: str
      sample: demo-cnf
    status:
      description: The worst status among the node's checks. A warning does not count.
      returned: always
      type: str
      choices: [ok, failed, unknown]
      sample: ok
    checks:
      description: The checks that apply to the node. One that does not apply is left out.
      returned: always
      type: list
      elements: dict
      contains: &check
        check:
          description: The name of the check. The collection's C(docs/reference/node-checks.md) lists them.
          returned: always
          type: str
          sample: kubelet.reservedSystemCPUs
        status:
          description:
            - V(unknown) means that the check could not look. With V(warning), as for a cordoned node, the node still
              passes.
          returned: always
          type: str
          choices: [ok, warning, failed, unknown]
          sample: failed
        expected:
          description: What the plan asks for.
          returned: always
          type: str
          sample: 0-1
        found:
          description: What the node has, or why it could not be read.
          returned: always
          type: str
          sample: "0"
        mend:
          description: What to do about it, or null if the check holds.
          returned: always
          type: str
          sample: Wait for the pool's rollout, or run deploy_cnf.yml. If it stays so, replace the node
    topology:
      description:
        - The node's CPUs and memory, or null if they could not be read. An offline CPU has -1 for its core, socket and
          NUMA node.
        - It has the keys of RV(cnf.tuning.perfprofile#module:topology).
      returned: always
      type: dict
    hugepages:
      description: The huge pages of each size on each NUMA node.
      returned: always
      type: list
      elements: dict
      contains:
        node:
          description: The NUMA node.
          returned: always
          type: int
          sample: 0
        size:
          description: The size of a page.
          returned: always
          type: str
          sample: 1G
        total:
          description: The number of pages that the kernel has allocated.
          returned: always
          type: int
          sample: 4
        free:
          description: The number of those that are not in use.
          returned: always
          type: int
          sample: 3
    allocatable:
      description: The allocatable amount of each resource, from the Node object.
      returned: always
      type: dict
      sample: {cpu: "6", hugepages-1Gi: 4Gi, openshift.io/n3: "1"}
    assignments:
      description: The containers that have exclusive CPUs, from the CPU manager's state.
      returned: always
      type: list
      elements: dict
      contains:
        namespace:
          description: The namespace of the pod, or null if the pod is not known.
          returned: always
          type: str
          sample: cnf
        pod:
          description: The name of the pod, or its UID if the pod is not known.
          returned: always
          type: str
          sample: testpmd
        container:
          description: The name of the container.
          returned: always
          type: str
          sample: testpmd
        cpus:
          description: The container's CPUs.
          returned: always
          type: str
          sample: 2-3
    assignments_known:
      description: Whether the CPU manager's state could be read.
      returned: always
      type: bool
      sample: true
findings:
  description: Each check that is V(failed) or V(unknown), on any node.
  returned: with RV(passed)
  type: list
  elements: dict
  contains:
    <<: *check
    node:
      description: The name of the node, or null for a finding on a pool's size.
      returned: always
      type: str
      sample: demo-cnf-x7k2p
    pool:
      description: The name of the pool, or null if no pool was given.
      returned: always
      type: str
      sample: demo-cnf
table:
  description: The findings and warnings as lines to print.
  returned: with RV(passed)
  type: list
  elements: str
  sample: ["Nodes: 2 ok. Checks made: 41"]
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
  sample: [{variable: node, value: null, reason: is not a Node object, mend: cnf.tuning.node_info returns one}]
"""

from ..module_utils._core.task import run
from ..module_utils._kube.connection import kube_module
from ..module_utils._stages.base import Context
from ..module_utils._verify.node import VERIFY_OPTIONS, verify


def main() -> None:
    run(kube_module(VERIFY_OPTIONS), verify, Context)


if __name__ == "__main__":
    main()
