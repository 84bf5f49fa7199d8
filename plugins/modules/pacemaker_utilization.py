#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pacemaker_utilization
short_description: Set node capacity, resource demand and the placement strategy of a Pacemaker cluster
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Makes one atomic change of the CIB, which names only the values that differ. Whatever the options leave out stays.
  - Every change is simulated with C(crm_simulate) first. If somebody else edits the configuration meanwhile, the change
    is planned and simulated again; if they edited one of the values asked for, the module fails.
  - Run it on one node of the cluster.
extends_documentation_fragment:
  - cnf.tuning.attributes
requirements:
  - Pacemaker 2.0 or later, or for O(cib_file) only its command-line tools
options:
  cib_file:
    description:
      - A CIB as C(cibadmin --query) saves it, on the managed host, of at most 64 MiB. It is changed in place.
      - By default the module changes the cluster that the host is part of.
    type: path
  nodes:
    description:
      - Node capacities. Each entry has C(name), a cluster, remote or guest node, and C(utilization), a mapping of
        attributes to numbers.
      - C(cpu) is in CPUs and may be a fraction that O(cpu_factor) can represent. All others are whole numbers.
        Null removes an attribute.
      - A value given here overrides the one from O(hosts).
    type: list
    elements: dict
  hosts:
    description:
      - Node capacities from Ansible's facts. Each entry has C(name), C(facts), and optionally C(node) and C(reserved).
      - The node is C(node), or else the first of C(name) and the facts C(nodename), C(hostname) and C(fqdn) that the
        cluster knows.
      - C(cpu) is the fact C(processor_vcpus), and C(host_memory) and C(hv_memory) are C(memtotal_mb), each less its
        value in the mapping C(reserved). That defaults to 1 CPU and 512 MiB; null leaves the attribute alone.
    type: list
    elements: dict
  resources:
    description:
      - Resource demands. Each entry has C(name) and C(utilization), as in O(nodes).
      - The name is that of a primitive or a template. That of a clone or bundle stands for the primitive in it, and the
        demand is that of each instance. A group's members are named one by one.
    type: list
    elements: dict
  placement_strategy:
    description: The cluster's C(placement-strategy). V(default) ignores utilization.
    type: str
    choices: [default, utilization, balanced, minimal]
  cpu_factor:
    description:
      - The stored number that stands for one CPU, from 1 to 1000000. With V(10), C(0.5) is stored as 5.
      - It is kept in the cluster property C(cnf-tuning-cpu-factor). By default it stays as it is, and at first it is 1.
      - A new factor rescales the C(cpu) of every node, resource and template, whether named here or not.
    type: int
  manage_agents:
    description:
      - Turn off the parameters with which NodeUtilization and VirtualDomain would overwrite or delete a value that this
        run changes, and, with a factor other than 1, any C(cpu). Pacemaker restarts a resource for that.
      - On a live cluster these parameters are written first, and the values once the agents have restarted.
      - With V(false) no parameter is touched, and a factor other than 1 is refused while an agent writes C(cpu).
    type: bool
    default: true
  allow_disruption:
    description: Allow a change that stops, restarts, moves, migrates or demotes a running resource.
    type: bool
    default: false
  timeout:
    description:
      - Seconds for each wait on a live cluster, which is for agents to restart and for it to act on the change.
      - V(0) looks once and does not wait, so the task fails if the cluster has anything left to do for the change.
    type: int
    default: 600
seealso:
  - module: cnf.tuning.pacemaker_utilization_info
"""

EXAMPLES = r"""
- name: Place resources by tenths of a CPU
  cnf.tuning.pacemaker_utilization:
    placement_strategy: balanced
    cpu_factor: 10
    nodes:
      - {name: node1, utilization: {cpu: 7, hv_memory: 32768}}
      - {name: node2, utilization: {cpu: 7, hv_memory: 32768}}
    resources:
      - {name: vm1, utilization: {cpu: 2, hv_memory: 4096}}
      - {name: web, utilization: {cpu: 0.5}}
  become: true
  run_once: true

- name: Take each node's capacity from its facts, and keep two CPUs for the host
  cnf.tuning.pacemaker_utilization:
    hosts:
      - name: "{{ inventory_hostname }}"
        facts: "{{ ansible_facts }}"
        reserved: {cpu: 2}
  become: true
  throttle: 1

- name: Take hv_memory from a virtual machine for good, which restarts it
  cnf.tuning.pacemaker_utilization:
    resources:
      - {name: vm1, utilization: {hv_memory: null}}
    allow_disruption: true
  become: true
  run_once: true

- name: Try another strategy on a saved copy of the CIB
  cnf.tuning.pacemaker_utilization:
    cib_file: cib.xml
    placement_strategy: minimal
  check_mode: true
  register: trial
"""

RETURN = r"""
disruptions:
  description:
    - What the change does to running resources. It leaves out what the cluster was about to do anyway, and includes
      what maintenance mode only puts off.
  returned: on success, and when O(allow_disruption) is lacking
  type: list
  elements: dict
  contains:
    action:
      description: What Pacemaker does, such as V(stop), V(restart), V(move), V(migrate) or V(demote).
      returned: always
      type: str
      sample: stop
    resource:
      description: The resource.
      returned: always
      type: str
      sample: web
    where:
      description: The node, or the two nodes of a move, in the words of C(crm_simulate).
      returned: always
      type: str
      sample: node2
    reason:
      description: The reason that C(crm_simulate) gives. It may be empty.
      returned: always
      type: str
      sample: due to node availability
placement_strategy:
  description: The placement strategy after the change.
  returned: success
  type: str
  sample: balanced
cpu_factor:
  description: The stored number that stands for one CPU after the change.
  returned: success
  type: int
  sample: 10
nodes:
  description:
    - The nodes' capacity and use after the change. In check mode it is a prediction.
    - Each has the keys of RV(cnf.tuning.pacemaker_utilization_info#module:nodes).
  returned: success
  type: list
  elements: dict
unplaced:
  description:
    - The resources that fit on no node after the change.
    - Each has the keys of RV(cnf.tuning.pacemaker_utilization_info#module:unplaced).
  returned: on success, and when O(allow_disruption) is lacking
  type: list
  elements: dict
findings:
  description:
    - What is amiss after the change.
    - Each has the keys of RV(cnf.tuning.pacemaker_utilization_info#module:findings).
  returned: success
  type: list
  elements: dict
table:
  description: The capacity table after the change, as lines to print.
  returned: success
  type: list
  elements: str
  sample: ["placement-strategy balanced, CPU factor 10"]
changes:
  description: The writes to nodes, resources and cluster properties. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [update cluster properties, update parameters of resource vm1]
missing:
  description: What the cluster still had to do when the wait ended.
  returned: when a wait has failed
  type: list
  elements: str
  sample: [Start web (node2)]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: nodes[0].name
      value: node3
      reason: is not a node of the cluster
      mend: Write 'node2' if that is what you meant
"""

from ..module_utils._core.arguments import DISRUPTION_ARGUMENT
from ..module_utils._core.secrets import SecretiveModule
from ..module_utils._core.task import run
from ..module_utils._pacemaker.converge import converge
from ..module_utils._pacemaker.settling import DEFAULT_TIMEOUT
from ..module_utils._pacemaker.values import STRATEGIES


def main() -> None:
    options = {
        "cib_file": {"type": "path"},
        "nodes": {"type": "list", "elements": "dict"},
        "hosts": {"type": "list", "elements": "dict"},
        "resources": {"type": "list", "elements": "dict"},
        "placement_strategy": {"type": "str", "choices": list(STRATEGIES)},
        "cpu_factor": {"type": "int"},
        "manage_agents": {"type": "bool", "default": True},
        **DISRUPTION_ARGUMENT,
        "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
    }
    run(SecretiveModule(options, supports_check_mode=True), converge)


if __name__ == "__main__":
    main()
