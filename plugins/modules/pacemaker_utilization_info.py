#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pacemaker_utilization_info
short_description: Show the capacity of a Pacemaker cluster, and what does not fit
version_added: 1.0.0
description:
  - Reports each node's capacity, use and remainder, the resources that fit on no node, and settings that Pacemaker
    accepts in silence although they do not work.
  - Placement is what C(crm_simulate) predicts for the cluster's next transition.
author: The cnf.tuning maintainers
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
- name: Read the cluster's capacity
  cnf.tuning.pacemaker_utilization_info:
  become: true
  register: capacity

- name: Require that everything fits, and that this could be told
  ansible.builtin.assert:
    that:
      - capacity.unplaced == []
      - capacity.findings | selectattr('kind', 'in', ['no_node', 'unmanaged', 'unsettled']) | list == []
    fail_msg: "{{ capacity.table + capacity.findings | map(attribute='message') | list }}"
"""

RETURN = r"""
placement_strategy:
  description: The strategy in effect.
  returned: success
  type: str
cpu_factor:
  description: The stored number that stands for one CPU. Every C(cpu) in the result is divided by it.
  returned: success
  type: int
nodes:
  description: The cluster and remote nodes, and those guest nodes that have a capacity or carry a demand.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The node's name.
      type: str
    state:
      description: V(online), V(standby), V(maintenance), V(offline), or V(unknown) if the CIB has no status.
      type: str
    capacity:
      description: The capacity by attribute, as Pacemaker reads it. An attribute that is not defined is left out.
      type: dict
    used:
      description: What the resources on the node demand, by attribute.
      type: dict
    remaining:
      description: What is left of each defined attribute. It can be negative under the default strategy.
      type: dict
    resources:
      description: The resources that the scheduler assigns to the node.
      type: list
      elements: str
unplaced:
  description: The resources that stay stopped, but would run if utilization were ignored.
  returned: success
  type: list
  elements: dict
  contains:
    resource:
      description: The primitive's id, without an instance number.
      type: str
    attributes:
      description: The attributes at fault. Empty if the resource only depends on one that does not fit.
      type: list
      elements: str
    instances:
      description: How many instances do not fit. Above 1 only for a clone.
      type: int
    placed_instances:
      description: How many instances of a clone do fit.
      type: int
    shortfalls:
      description: C(node), C(attribute), C(needed) and C(remaining), which is null if the attribute is not defined.
      type: list
      elements: dict
findings:
  description: What is amiss. Each finding is also given as a warning.
  returned: success
  type: list
  elements: dict
  contains:
    kind:
      description:
        - V(undefined), V(hv_memory_zero), V(misread), V(ignored), V(unknown_strategy), V(agent_overwrites) or
          V(agent_idle).
        - V(no_status), V(no_node), V(unmanaged) and V(unsettled) say that placement is wholly or partly unknown.
      type: str
    subjects:
      description: The nodes or resources concerned.
      type: list
      elements: str
    attribute:
      description: The attribute concerned, or null if it is not a single one.
      type: str
    message:
      description: The finding in words.
      type: str
table:
  description: The capacity table and what does not fit, as lines of text.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.task import run
from ..module_utils._pacemaker.report import inspect


def main() -> None:
    run(AnsibleModule({"cib_file": {"type": "path"}}, supports_check_mode=True), inspect)


if __name__ == "__main__":
    main()
