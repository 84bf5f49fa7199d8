#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pacemaker_utilization_info
short_description: Show the capacity of a Pacemaker cluster, and what does not fit
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Reports each node's capacity, use and remainder, the resources that fit on no node, and settings that Pacemaker
    accepts in silence although they do not work.
  - Placement is what C(crm_simulate) predicts for the cluster's next transition.
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
requirements:
  - Pacemaker 2.0 or later, or for O(cib_file) only its command-line tools
options:
  cib_file:
    description:
      - A CIB as C(cibadmin --query) saves it, on the managed host, of at most 64 MiB.
      - By default the module reads the cluster that the host is part of.
    type: path
seealso:
  - module: cnf.tuning.pacemaker_utilization
"""

EXAMPLES = r"""
- name: Read the capacity of the live cluster
  cnf.tuning.pacemaker_utilization_info:
  become: true
  run_once: true
  register: capacity

- name: Print the table
  ansible.builtin.debug:
    var: capacity.table
  run_once: true

- name: Fail if a resource in a saved CIB fits on no node
  cnf.tuning.pacemaker_utilization_info:
    cib_file: cib.xml
  delegate_to: localhost
  register: saved
  failed_when: saved is failed or saved.unplaced | length > 0

- name: Wait until the cluster has formed and its placement is known
  cnf.tuning.pacemaker_utilization_info:
  become: true
  register: formed
  until: formed is success and formed.findings | selectattr('kind', 'in', ['no_node', 'unsettled']) | list == []
  retries: 30
  delay: 10
"""

RETURN = r"""
placement_strategy:
  description: The placement strategy that is in effect.
  returned: success
  type: str
  sample: balanced
cpu_factor:
  description: The stored number that stands for one CPU. Every C(cpu) in the result has been divided by it.
  returned: success
  type: int
  sample: 10
nodes:
  description: The cluster and remote nodes, and those guest nodes that have a capacity or carry a demand.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The name of the node.
      returned: always
      type: str
      sample: node1
    state:
      description:
        - The node is V(online), V(standby), V(maintenance) or V(offline). It is V(unknown) if the CIB has no status.
      returned: always
      type: str
      sample: online
    capacity:
      description: The capacity for each attribute, as Pacemaker reads it. An attribute that is not defined is left out.
      returned: always
      type: dict
      sample: {cpu: 7, hv_memory: 32768}
    used:
      description: What the resources on the node demand of each attribute.
      returned: always
      type: dict
      sample: {cpu: 2.5, hv_memory: 4096}
    remaining:
      description: What is left of each defined attribute. It can be negative under the default strategy.
      returned: always
      type: dict
      sample: {cpu: 4.5, hv_memory: 28672}
    resources:
      description: The resources that the scheduler assigns to the node.
      returned: always
      type: list
      elements: str
      sample: [vm1, web]
unplaced:
  description:
    - The resources that stay stopped, but would run if utilization were ignored. A resource that is disabled or banned
      is not among them.
  returned: success
  type: list
  elements: dict
  contains:
    resource:
      description: The id of the primitive, without an instance number.
      returned: always
      type: str
      sample: web
    attributes:
      description:
        - The attributes that are short. The list is empty if the resource only depends on one that does not fit.
      returned: always
      type: list
      elements: str
      sample: [cpu]
    instances:
      description: How many instances do not fit. It is above 1 only for a clone.
      returned: always
      type: int
      sample: 1
    placed_instances:
      description: How many instances of a clone do fit.
      returned: always
      type: int
      sample: 0
    shortfalls:
      description: What each node lacks.
      returned: always
      type: list
      elements: dict
      contains:
        node:
          description: The name of the node.
          returned: always
          type: str
          sample: node1
        attribute:
          description: The attribute that is short.
          returned: always
          type: str
          sample: cpu
        needed:
          description: How much of it the resource demands.
          returned: always
          type: float
          sample: 8
        remaining:
          description: How much the node has left, or null if it does not define the attribute.
          returned: always
          type: float
          sample: 4.5
findings:
  description: What is amiss. Each finding is also given as a warning.
  returned: success
  type: list
  elements: dict
  contains:
    kind:
      description:
        - V(undefined) means that a node does not define an attribute that a resource needs, or that VirtualDomain will
          add.
        - V(hv_memory_zero) means that a resource needs C(hv_memory) and a node has 0, as NodeUtilization writes on KVM.
        - V(misread) means that a value is a fraction, is negative, is too large or has a unit.
        - V(ignored) means that resources have demands, and the strategy is V(default).
        - V(unknown_strategy) means that the strategy is misspelt, and so acts as V(default).
        - V(agent_overwrites) means that a resource agent will overwrite or delete values.
        - V(agent_idle) means that NodeUtilization has no recurring monitor, and so writes nothing.
        - V(no_status) means that the file has no status. It is simulated with all nodes online and nothing running.
        - V(no_node), V(unmanaged) and V(unsettled) mean that placement is wholly or partly unknown, because no node is
          available, maintenance is on, or the cluster lacks quorum or a controller.
      returned: always
      type: str
      choices:
        - undefined
        - hv_memory_zero
        - misread
        - ignored
        - unknown_strategy
        - agent_overwrites
        - agent_idle
        - no_status
        - no_node
        - unmanaged
        - unsettled
      sample: undefined
    subjects:
      description: The nodes or resources that are concerned.
      returned: always
      type: list
      elements: str
      sample: [node1, node2]
    attribute:
      description: The attribute that is concerned, or null if it is not a single one.
      returned: always
      type: str
      sample: cpu
    message:
      description: The finding in words.
      returned: always
      type: str
      sample: "cpu is not defined on node1, node2"
table:
  description: The capacity table and what does not fit, as lines to print.
  returned: success
  type: list
  elements: str
  sample: ["placement-strategy default, CPU factor 1"]
changes:
  description: The list is empty, since the module only reads.
  returned: always
  type: list
  elements: str
  sample: []
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.task import run
from ..module_utils._pacemaker.report import inspect


def main() -> None:
    run(AnsibleModule({"cib_file": {"type": "path"}}, supports_check_mode=True), inspect)


if __name__ == "__main__":
    main()
