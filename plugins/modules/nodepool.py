#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nodepool
short_description: Manage tuned pools of a hosted or a standalone cluster, and wait for their nodes
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Writes each pool and the ConfigMaps of its profile and its node config, then waits until the nodes themselves show
    the tuning. Several pools roll out side by side.
  - On a standalone cluster a pool is a MachineConfigPool and a profile, with a MachineSet or with nodes that exist.
  - A new pool is created empty, gets one node once its config has settled, and grows when that node is tuned.
  - What means the same as the stored object is left byte for byte, so another spelling never rolls a pool.
  - Labels and taints go into the pool's spec and onto its present nodes.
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
seealso:
  - module: cnf.tuning.perfprofile
  - module: cnf.tuning.pool_info
"""

EXAMPLES = r"""
- name: Run two nodes, each with two reserved CPUs, four huge pages and a VF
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

- name: Retune a live pool, replacing one node at a time and booting no spare server
  cnf.tuning.nodepool:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant}
    pools:
      - name: signalling
        replicas: 3
        flavor: m1.xlarge.nfv
        profile: {reserved_count: 4}
        node_config: {kernel_modules: [sctp]}
        rollout: {max_surge: 0, max_unavailable: 1}
    allow_disruption: true

- name: Tune two existing workers of a standalone cluster, which reboots them
  cnf.tuning.nodepool:
    hosted_cluster: {name: edge, platform: standalone}
    pools:
      - name: user-plane
        nodes: [worker-0, worker-1]
        profile: {reserved: 0-1, isolated: 2-7}
    allow_disruption: true

- name: Delete a pool with its nodes
  cnf.tuning.nodepool:
    hosted_cluster: {name: demo}
    pools:
      - name: demo-cnf
    state: absent
"""

RETURN = r"""
pools:
  description:
    - The plan of each pool, for M(cnf.tuning.node_verify) and M(cnf.tuning.workload). The list is empty with
      O(state=absent).
    - Each has the keys of RV(cnf.tuning.pool_info#module:pools).
  returned: success
  type: list
  elements: dict
impacts:
  description: What the run does to each pool's nodes. Check mode shows it beforehand.
  returned: success
  type: list
  elements: dict
  contains:
    pool:
      description: The name of the pool.
      returned: always
      type: str
      sample: demo-cnf
    effect:
      description:
        - V(live) means that the change applies without disruption. V(replace), V(reboot) and V(evict) need
          O(allow_disruption).
        - With O(state=absent), a pool that this collection made has V(delete), and one that it adopted has V(release).
          On a standalone cluster, nodes that exist and return to the worker pool give V(reboot) or V(live).
      returned: always
      type: str
      choices: [none, create, live, replace, reboot, evict, delete, release]
      sample: replace
    nodes:
      description: How many nodes are created, replaced, rebooted, cleared of pods or deleted with the pool.
      returned: always
      type: int
      sample: 2
    rounds:
      description: How often each of these nodes is replaced or rebooted. It is V(2) if the online CPUs change.
      returned: always
      type: int
      sample: 1
    nodes_before:
      description: The size of the pool before the run.
      returned: always
      type: int
      sample: 2
    nodes_after:
      description: The size of the pool after the run.
      returned: always
      type: int
      sample: 2
    evicted:
      description:
        - The workloads whose pods lose their nodes, or may lose them if the pool only shrinks. DaemonSets and
          OpenShift's own pods are left out.
      returned: always
      type: list
      elements: str
      sample: [Deployment core/upf]
    stranded:
      description:
        - Those of the evicted workloads that have no node to return to. Such a pod has no controller, or no remaining
          node has its labels, tolerated taints and room for its requests. Affinity and the load on other nodes are not
          considered.
      returned: always
      type: list
      elements: str
      sample: [Pod cnf/testpmd]
    causes:
      description: The fields whose change disrupts the nodes.
      returned: always
      type: list
      elements: str
      sample: [spec.cpu.isolated]
    live:
      description: The fields whose change applies without disruption.
      returned: always
      type: list
      elements: str
      sample: [replicas]
    ineffective:
      description: The fields whose change will not reach the present nodes of an InPlace pool.
      returned: always
      type: list
      elements: str
      sample: [flavor]
    room:
      description:
        - Whether the cloud has room for the pool. It is null if the pool needs no server, or without O(openstack).
      returned: always
      type: dict
      version_added: 1.1.0
      contains:
        answer:
          description:
            - V(no) means that the servers cannot fit. V(at_most) means that the quota and the hosts allow them, though
              NUMA cells, huge pages and VFs are not checked. V(unknown) means that the hosts' room could not be read.
          returned: always
          type: str
          choices: ["no", at_most, unknown]
          sample: at_most
        needed:
          description: How many more servers the pool has at its peak than it has now.
          returned: always
          type: int
          sample: 2
        most:
          description: How many more of its servers could boot at best, or null if no limit is known.
          returned: always
          type: int
          sample: 31
        resource:
          description: What is lacking or sets that limit, or null if no limit is known.
          returned: always
          type: str
          sample: the quota on cores
        summary:
          description: The answer in words.
          returned: always
          type: str
          sample: "needs 2 more servers at its peak: no room, for lack of cores"
    summary:
      description: The whole impact as one line.
      returned: always
      type: str
      sample: "demo-cnf: replaces 2 nodes because of flavor"
hypervisors:
  description:
    - For each node's name, the first 12 characters of Nova's C(hostId). Nodes with the same value share a hypervisor.
  returned: when O(state=present)
  type: dict
  sample: {demo-cnf-x7k2p: 9f2c41d7a0be}
  version_added: 1.1.0
cloud:
  description: What a teardown may go on to remove in the cloud.
  returned: when O(state=absent)
  type: dict
  contains:
    flavors:
      description: The flavors that the remaining pools name. Pass them as O(cnf.tuning.nfv_flavor#module:keep).
      returned: always
      type: list
      elements: str
      sample: [m1.large]
    networks:
      description:
        - The names or ids of the networks that the remaining pools use. Pass them as
          O(cnf.tuning.nfv_network#module:keep).
      returned: always
      type: list
      elements: str
      sample: [n3]
    purge:
      description: Whether no managed pool remains, so that what an earlier site named can go too.
      returned: always
      type: bool
      sample: true
ready:
  description: Whether the pools are as wanted. It can be false only in check mode.
  returned: success
  type: bool
  sample: true
changes:
  description: The writes to the pools, their configuration and their nodes. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create ConfigMap clusters/demo-cnf-tuning, create NodePool clusters/demo-cnf]
missing:
  description: What the pools still lacked when the wait ended. A rerun carries on from there.
  returned: when a wait has failed
  type: list
  elements: str
  sample: [demo-cnf is being deleted]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: pools[0].autoscaling
      value: {min: 0, max: 3}
      reason: needs 1 <= min <= max on OpenStack
      mend: ''
"""

from ..module_utils._core.arguments import DISRUPTION_ARGUMENT, STATE_ARGUMENT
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
        **STATE_ARGUMENT,
        **DISRUPTION_ARGUMENT,
        "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
    }
    run_stage(kube_module(options), Pools, PoolRemoval)


if __name__ == "__main__":
    main()
