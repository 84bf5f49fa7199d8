#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nodepool
short_description: Manage tuned pools of a hosted or a standalone cluster, and wait for their nodes
description:
  - Writes each pool and the ConfigMaps of its profile and its node config, then waits until the nodes themselves show
    the tuning. Several pools roll out side by side.
  - On a standalone cluster a pool is a MachineConfigPool and a profile, with a MachineSet or with nodes that exist.
  - A new pool is created empty, gets one node once its config has settled, and grows when that node is tuned.
  - What means the same as the stored object is left byte for byte, so another spelling never rolls a pool.
  - Labels and taints go into the pool's spec and onto its present nodes.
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
  state:
    description:
      - V(absent) deletes the pools that this collection made, and releases those that it adopted.
        A pool's name is enough for that.
      - Pools that O(pools) leaves out are never touched.
    type: str
    choices: [present, absent]
    default: present
  allow_disruption:
    description: Whether a change may replace or reboot nodes, or evict pods from them.
    type: bool
    default: false
  timeout:
    description: How many seconds to wait for all pools. V(0) looks once. A rerun carries on where a time-out left off.
    type: int
    default: 7200
notes:
  - O(hosted_cluster) is required.
"""

EXAMPLES = r"""
- name: Two nodes with two reserved CPUs and a VF each
  cnf.tuning.nodepool:
    hosted_cluster: {name: demo, namespace: clusters}
    openstack: {cloud: tenant}
    networks:
      - name: n3
    pools:
      - name: demo-cnf
        replicas: 2
        flavor: m1.xlarge.nfv
        networks: [n3]
        profile:
          reserved_count: 2
          hugepages: [{size: 1G, count: 4, node: 0}]
"""

RETURN = r"""
changes:
  description: The writes that were made, or in check mode would be.
  returned: always
  type: list
  elements: str
  sample: [create NodePool clusters/demo-cnf]
pools:
  description:
    - The plan of each pool, for M(cnf.tuning.node_verify) and M(cnf.tuning.workload).
    - It has C(name), C(replicas), C(autoscaling), C(flavor), C(topology), C(profile), C(kubelet), C(kernel_args),
      C(node_selector), C(labels), C(taints), C(runtime_class), C(resources), C(networks) and C(node_config).
  returned: success
  type: list
  elements: dict
impacts:
  description: What the run does to each pool's nodes.
  returned: success
  type: list
  elements: dict
  contains:
    pool:
      description: The pool's name.
      type: str
    effect:
      description:
        - One of V(none), V(create), V(live), V(replace), V(reboot) and V(evict).
        - For O(state=absent), V(delete) or V(release).
      type: str
    nodes:
      description: How many nodes are created, replaced, rebooted, cleared of pods or deleted with the pool.
      type: int
    rounds:
      description: How often each of these nodes is replaced or rebooted. It is V(2) if the online CPUs change.
      type: int
    nodes_before:
      description: The pool's size before the run.
      type: int
    nodes_after:
      description: The pool's size after the run.
      type: int
    evicted:
      description:
        - The workloads whose pods lose their nodes, or may if the pool only shrinks.
        - DaemonSets and OpenShift's own pods are left out.
      type: list
      elements: str
      sample: [Deployment core/upf]
    stranded:
      description: Those of them that will have no node for some of their pods.
      type: list
      elements: str
    causes:
      description: The fields that disrupt the nodes.
      type: list
      elements: str
    live:
      description: The fields that apply without disruption.
      type: list
      elements: str
    ineffective:
      description: The fields that will not reach the present nodes of an InPlace pool.
      type: list
      elements: str
    room:
      description:
        - Whether the cloud has room. It is null if the pool needs no server, or without O(openstack).
        - C(answer) is V(no), V(at_most) or V(unknown). C(needed) is the number of further servers at the pool's peak.
        - C(most) is how many more could boot at best, and C(resource) what limits that. Both may be null.
      type: dict
      version_added: 1.1.0
    summary:
      description: All of this as one line.
      type: str
      sample: "demo-cnf: replaces 2 nodes because of flavor"
hypervisors:
  description: By node's name, the first 12 characters of Nova's C(hostId). Nodes with the same one share a hypervisor.
  returned: for O(state=present)
  type: dict
  version_added: 1.1.0
cloud:
  description:
    - What a teardown may remove in the cloud.
    - The C(flavors) and C(networks) that the remaining pools name must be kept. C(purge) is true if no managed pool
      remains, so that what an earlier site named can go too.
  returned: for O(state=absent)
  type: dict
ready:
  description: Whether the pools are as wanted. It can be false only in check mode.
  returned: success
  type: bool
"""


from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._platform.pools import DEFAULT_TIMEOUT
from ..module_utils._site.arguments import OPENSTACK_ARGUMENT, POOLS_ARGUMENTS
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.pools.stage import PoolRemoval, Pools


def main() -> None:
    options = {
        **HOSTED_CLUSTER_OPTION,
        **OPENSTACK_ARGUMENT,
        **POOLS_ARGUMENTS,
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "allow_disruption": {"type": "bool", "default": False},
        "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
    }
    run_stage(kube_module(options), Pools, PoolRemoval)


if __name__ == "__main__":
    main()
