#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pool_info
short_description: Work out what the nodes of a site's pools should look like
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Completes the site's pools with what only the cloud and the cluster know, such as the size of a flavor that is
    given by name, and the name of an adopted profile.
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.site
  - cnf.tuning.site.cloud
notes:
  - Without O(hosted_cluster) no cluster is read, and without O(openstack) no cloud.
"""

EXAMPLES = r"""
- name: Read the plans of a site's pools, for verification or for workloads
  cnf.tuning.pool_info:
    hosted_cluster: {name: demo}
    openstack: "{{ cnf_openstack }}"
    networks: "{{ cnf_networks }}"
    pools: "{{ cnf_pools }}"
  register: planned

- name: Choose CPUs for a flavor whose size only the cloud knows, before the cluster exists
  cnf.tuning.pool_info:
    openstack: {cloud: tenant}
    pools:
      - {name: demo-cnf, replicas: 2, flavor: m1.xlarge.nfv, profile: {reserved_count: 2}}
  register: by_flavor

- name: Plan a pool from the site alone, with neither a cluster nor a cloud
  cnf.tuning.pool_info:
    networks:
      - name: n6
        physical_network: sriov1
        cidr: 203.0.113.0/24
        allocation_pools: [{start: 203.0.113.200, end: 203.0.113.250}]
        ipv6:
          cidr: 2001:db8:6::/64
          allocation_pools: [{start: "2001:db8:6::10", end: "2001:db8:6::ff"}]
        attachments: [{namespace: upf}]
    pools:
      - name: user-plane
        autoscaling: {min: 1, max: 4}
        flavor: {name: m1.xlarge.nfv, vcpus: 8, ram: 16384, disk: 100, threads_per_core: 2}
        networks: [n6]
        taints: [{key: dedicated, value: cnf, effect: NoSchedule}]
        profile: {reserved_count: 2}
        node_config: {sysctls: {net.core.somaxconn: 8192}}
  register: offline
"""

RETURN = r"""
pools:
  description: The plan of each pool, which says what its nodes should look like. Pass the list on unchanged.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The name of the pool.
      returned: always
      type: str
      sample: demo-cnf
    replicas:
      description: The number of nodes. It is null with autoscaling, or if a selector chooses nodes that exist.
      returned: always
      type: int
      sample: 2
    autoscaling:
      description: The bounds of an autoscaled pool, or null.
      returned: always
      type: dict
      contains:
        min:
          description: The least number of nodes.
          returned: always
          type: int
          sample: 1
        max:
          description: The greatest number of nodes.
          returned: always
          type: int
          sample: 4
    node_selector:
      description: The labels that select the pool's nodes on this kind of cluster.
      returned: always
      type: dict
      sample: {hypershift.openshift.io/nodePool: demo-cnf}
      version_added: 1.1.0
    labels:
      description: The labels that the pool gives its nodes, with those for its networks.
      returned: always
      type: dict
      sample: {network.cnf.tuning/n3: "true"}
    taints:
      description: The taints that the pool gives its nodes.
      returned: always
      type: list
      elements: dict
      contains:
        key:
          description: The key of the taint.
          returned: always
          type: str
          sample: dedicated
        value:
          description: The value of the taint.
          returned: when the taint has a value
          type: str
          sample: cnf
        effect:
          description: The effect of the taint.
          returned: always
          type: str
          sample: NoSchedule
    flavor:
      description: The pool's flavor. It is null if its size is not known, or if the pool consists of nodes that exist.
      returned: always
      type: dict
      contains:
        name:
          description: The name of the flavor.
          returned: always
          type: str
          sample: m1.xlarge.nfv
        vcpus:
          description: The number of virtual CPUs.
          returned: always
          type: int
          sample: 8
        ram:
          description: The memory, in MiB.
          returned: always
          type: int
          sample: 16384
        extra_specs:
          description: The extra specs that the flavor has in the cloud, with the site's on top.
          returned: always
          type: dict
          sample: {"hw:cpu_policy": dedicated}
    topology:
      description:
        - The CPUs and memory of a node, or null if they are not known.
        - It has the keys of RV(cnf.tuning.perfprofile#module:topology).
      returned: always
      type: dict
    profile:
      description: The pool's PerformanceProfile, or null if it has none.
      returned: always
      type: dict
      sample: {kind: PerformanceProfile, spec: {cpu: {reserved: 0-1, isolated: 2-7}}}
    kubelet:
      description: The KubeletConfiguration fields that a tuned node has.
      returned: always
      type: dict
      sample: {cpuManagerPolicy: static, reservedSystemCPUs: 0-1}
    kernel_args:
      description: The arguments that the profile and the node configuration put on a node's command line.
      returned: always
      type: list
      elements: str
      sample: [nohz=on, rcu_nocbs=2-7]
    runtime_class:
      description: The RuntimeClass of the profile, or null if the pool has no profile.
      returned: always
      type: str
      sample: performance-demo-cnf
    resources:
      description: The number of devices that each node offers, by the name of their resource.
      returned: always
      type: dict
      sample: {openshift.io/n3: 1}
    networks:
      description: The networks that the pool attaches, each listed once and with its defaults filled in.
      returned: always
      type: list
      elements: dict
      contains:
        name:
          description: The name of the network.
          returned: always
          type: str
          sample: n3
        id:
          description: The id of the network, or null if it is not known.
          returned: always
          type: str
          sample: 3b9a6c1e-52d4-4f07-8e6b-a1c7d9e04f25
        where:
          description: The entry that describes the network, as messages name it.
          returned: always
          type: str
          sample: "networks[0]"
        defined:
          description:
            - Whether the site defines the network. If it only refers to one, the network's own settings are null here.
          returned: always
          type: bool
          sample: true
        kind:
          description: Whether the ports are SR-IOV VFs or OVS-DPDK ports.
          returned: always
          type: str
          choices: [sriov, dpdk]
          sample: sriov
        physical_network:
          description: Neutron's physical network.
          returned: always
          type: str
          sample: sriov0
        vlan:
          description: The VLAN, or null on a flat network.
          returned: always
          type: int
          sample: 103
        mtu:
          description: The MTU, or null if Neutron chooses it.
          returned: always
          type: int
          sample: 9000
        port_security:
          description: Whether the ports have port security, or null if the network decides.
          returned: always
          type: bool
          sample: false
        cidr: &cidr
          description: The addresses of the subnet.
          returned: always
          type: str
          sample: 198.51.100.0/24
        gateway: &gateway
          description: The gateway of the subnet, or null if it has none.
          returned: always
          type: str
          sample: 198.51.100.1
        dhcp: &dhcp
          description: Whether the subnet has DHCP.
          returned: always
          type: bool
          sample: false
        allocation_pools: &allocation_pools
          description: The ranges from which Neutron gives out addresses, or null if Neutron chooses them.
          returned: always
          type: list
          elements: dict
          version_added: 1.1.0
          contains:
            start:
              description: The first address of the range.
              returned: always
              type: str
              sample: 198.51.100.10
            end:
              description: The last address of the range.
              returned: always
              type: str
              sample: 198.51.100.99
        ipv6:
          description: The second subnet of a dual-stack network, or null.
          returned: always
          type: dict
          version_added: 1.1.0
          contains:
            name:
              description: The name of the network that the subnet belongs to.
              returned: always
              type: str
              sample: n3
            where:
              description: The entry that describes the subnet, as messages name it.
              returned: always
              type: str
              sample: "networks[0].ipv6"
            cidr: *cidr
            gateway: *gateway
            dhcp: *dhcp
            allocation_pools: *allocation_pools
        nic:
          description: The kind of network card.
          returned: always
          type: str
          sample: intel
        device_type:
          description: The driver that the SR-IOV operator binds the device to.
          returned: always
          type: str
          sample: vfio-pci
        rdma:
          description: Whether the device is offered with RDMA.
          returned: always
          type: bool
          sample: false
        vnic_type:
          description: The type of the Neutron ports.
          returned: always
          type: str
          sample: direct
        resource_name:
          description: The name of the resource in the SR-IOV policy.
          returned: always
          type: str
          sample: n3
        resource:
          description: The resource that a pod requests.
          returned: always
          type: str
          sample: openshift.io/n3
        node_label:
          description: The label of the nodes that have a port on the network.
          returned: always
          type: str
          sample: network.cnf.tuning/n3
        attachments:
          description: The network attachments through which pods use the network.
          returned: always
          type: list
          elements: dict
          contains:
            namespace:
              description: The namespace of the pods.
              returned: always
              type: str
              sample: upf
            name:
              description: The name by which a pod asks for the attachment.
              returned: always
              type: str
              sample: n3
            ipam:
              description: The configuration of the IPAM plugin, or null.
              returned: always
              type: dict
              sample: {type: whereabouts, range: 203.0.113.0/25}
    node_config:
      description:
        - The rest of the nodes' configuration, or null if the pool has none. The settings include what the pool's own
          manifests give.
      returned: always
      type: dict
      version_added: 1.1.0
      contains:
        sysctls:
          description: The value of each sysctl.
          returned: always
          type: dict
          sample: {net.core.somaxconn: "8192"}
        kernel_modules:
          description: The kernel modules that are loaded at boot.
          returned: always
          type: list
          elements: str
          sample: [sctp]
        allowed_unsafe_sysctls:
          description: The unsafe sysctls that pods may set.
          returned: always
          type: list
          elements: str
          sample: [net.ipv6.conf.all.accept_ra]
        kdump:
          description: Whether a crash kernel is loaded.
          returned: always
          type: bool
          sample: true
        container_runtime:
          description: The fields of the ContainerRuntimeConfig.
          returned: always
          type: dict
          sample: {pidsLimit: 4096}
        manifests:
          description: The pool's own manifests.
          returned: always
          type: list
          elements: dict
          sample: [{kind: MachineConfig, metadata: {name: chrony}}]
        tuned_profile:
          description: The TuneD profile that sets the sysctls, or null if there is none.
          returned: always
          type: str
          sample: cnf-tuning-demo-cnf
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
  sample:
    - variable: pools[0].replica
      value: null
      reason: is not a known key
      mend: Write 'replicas' if that is what you meant
"""

from ..module_utils._core.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._site.arguments import OPENSTACK_ARGUMENT, POOLS_ARGUMENTS
from ..module_utils._stages.base import Context
from ..module_utils._stages.pools.stage import describe_pools


def main() -> None:
    run(kube_module({**HOSTED_CLUSTER_OPTION, **OPENSTACK_ARGUMENT, **POOLS_ARGUMENTS}), describe_pools, Context)


if __name__ == "__main__":
    main()
