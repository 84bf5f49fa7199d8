---
argument_specs:
  main:
    short_description: Set and show a Pacemaker cluster's utilization
    description:
      - Run it on any or all of a cluster's nodes. One of them makes one atomic change and prints the capacity table.
      - With nothing to set, it only prints the table.
    author: The cnf.tuning maintainers
    options:
      pacemaker_utilization_cib_file:
        description: A saved CIB of at most 64 MiB on the managed host. It is changed in place, instead of the live cluster.
        type: str
        default: ""
      pacemaker_utilization_nodes:
        description: Node capacities, each with C(name) and C(utilization). They override those from facts. A null amount removes an attribute.
        type: list
        elements: dict
        default: []
      pacemaker_utilization_resources:
        description: Resource demands, each with C(name) and C(utilization).
        type: list
        elements: dict
        default: []
      pacemaker_utilization_strategy:
        description: The cluster's C(placement-strategy). Empty leaves it as it is.
        type: str
        choices: ["", default, utilization, balanced, minimal]
        default: ""
      pacemaker_utilization_cpu_factor:
        description: The whole number that stands for one CPU in the CIB, up to 1000000. Null leaves it as it is, which is 1 at first.
        type: raw
      pacemaker_utilization_from_facts:
        description: Whether each host's node gets C(cpu), C(host_memory) and C(hv_memory) (both in MiB) from its facts, less the reservation.
        type: bool
        default: false
      pacemaker_utilization_reserved:
        description:
          - What a host keeps for itself of C(cpu) (1 unless given), C(host_memory) and C(hv_memory) (512 MiB each).
          - Null leaves an attribute alone. It may differ from host to host.
        type: dict
        default: {}
      pacemaker_utilization_node_name:
        description: The host's name in the cluster, if that is neither its inventory name nor its host name.
        type: str
        default: ""
      pacemaker_utilization_hosts:
        description: The inventory hosts of this host's cluster. By default, all hosts of the play. Set it by group if a play covers several clusters.
        type: list
        elements: str
      pacemaker_utilization_manage_agents:
        description: Turn off the NodeUtilization and VirtualDomain parameters that would undo the change.
        type: bool
        default: true
      pacemaker_utilization_allow_disruption:
        description: Allow a change that stops, restarts or moves a running resource. By default C(cnf_allow_disruption).
        type: bool
      pacemaker_utilization_timeout:
        description: Seconds for each wait on a live cluster. 0 looks once, and fails if the cluster has yet to act. The default is C(cnf_timeout), or 600.
        type: int
