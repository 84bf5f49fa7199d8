---
argument_specs:
  main:
    short_description: Offer the nodes' SR-IOV and DPDK ports to pods
    description:
      - Installs the SR-IOV operator, writes a policy for each network that a pool attaches, and ends when the VFs are allocatable.
      - Registers the result of M(cnf.tuning.sriov_config) as C(sriov_operator_result).
    author: The cnf.tuning maintainers
    options:
      sriov_operator_cluster:
        description: The cluster that gets the operator. The default is C(cnf_cluster).
        type: dict
      sriov_operator_openstack:
        description: The cloud in which networks with no C(id) are looked up. The default is C(cnf_openstack).
        type: dict
      sriov_operator_networks:
        description: The networks, a list. The default is C(cnf_networks).
        type: raw
      sriov_operator_pools:
        description: The pools that attach them, a list. The default is C(cnf_pools).
        type: raw
      sriov_operator_settings:
        description: How the operator is installed and configured, a mapping. The default is C(cnf_sriov).
        type: raw
      sriov_operator_state:
        description: V(absent) removes the attachments and policies, and the operator unless something else needs it.
        type: str
        choices: [present, absent]
        default: present
      sriov_operator_purge:
        description: Whether V(absent) also covers the collection's policies and attachments for networks that are not listed.
        type: bool
        default: false
      sriov_operator_allow_disruption:
        description: Whether a change may drain nodes or take VFs from pods. The default is C(cnf_allow_disruption), or false.
        type: bool
      sriov_operator_timeout:
        description: How many seconds each wait may take. The default is C(cnf_timeout), or 900.
        type: int
