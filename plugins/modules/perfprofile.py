#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: perfprofile
short_description: Plan, check and store a PerformanceProfile, before any node exists
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Builds a PerformanceProfile v2 from options, from an imported profile, or from both. Options win, field by field.
    A field that is set in neither is left out, so the API's default holds.
  - With a flavor or a topology it chooses CPUs, and checks that the profile fits the hardware.
  - A stored profile that means the same is left byte for byte, since another spelling can roll a pool.
  - It does not wait for a rollout. M(cnf.tuning.nodepool) does, and takes the same options under a pool's C(profile).
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
options:
  state:
    description:
      - V(rendered) only returns the result, and needs neither a cluster nor the kubernetes library.
      - V(absent) refuses while a NodePool references the ConfigMap.
    type: str
    choices: [present, absent, rendered]
    default: present
  name:
    description: The profile's name. Required unless an imported profile has one. Give each pool's profile its own.
    type: str
  namespace:
    description: The ConfigMap's namespace. The default is that of an imported ConfigMap, then V(clusters).
    type: str
  config_map_name:
    description: The ConfigMap's name. The default is O(name), then that of an imported ConfigMap, then the profile's.
    type: str
  standalone:
    description:
      - Whether to keep the PerformanceProfile resource itself, in place of a HyperShift tuning ConfigMap.
      - If neither this nor O(namespace) is set, a cluster that has no NodePool API is taken to be standalone.
    type: bool
  allow_disruption:
    description: Whether a change may replace or reboot nodes. Check mode only warns without it.
    type: bool
    default: false
  adopt:
    description: Whether an object that this collection did not make may be changed or deleted. It becomes ours.
    type: bool
    default: false
  src:
    description:
      - A YAML or JSON file, of at most 1 MiB, on the host that runs the module.
      - It may hold a profile, a tuning ConfigMap (also one nested in another), a C(List), or several documents.
        Among several profiles, O(name) chooses.
      - What HyperShift would reject is normalized with a warning if its meaning is clear, and refused if not.
    type: path
  definition:
    description: The same as O(src), as a mapping, a list or text.
    type: raw
  flavor:
    description:
      - The nodes' Nova flavor, as C(vcpus), C(ram) in MiB and C(extra_specs).
      - Nova's other keys, such as C(name), are ignored. A flavor that Nova could not boot is refused.
    type: dict
  topology:
    description:
      - The output of C(lscpu -p) or C(lscpu -e) on a node, with its header.
      - Together with O(flavor), this gives the CPUs and the flavor gives the memory. Use both if the image's properties
        change the layout.
    type: str
  numa_memory:
    description: The MiB of each NUMA node, by its number. Without it, huge pages cannot be checked against O(topology).
    type: dict
  cpu_vendor:
    description: The CPUs' vendor. It adds that vendor's arguments to RV(kernel_args), and settles the architecture.
    type: str
    choices: [intel, amd, arm]
  release:
    description: The OpenShift release, in quotes, such as V(4.20). It adds that release's arguments to RV(kernel_args).
    type: str
  kubelet_only:
    description:
      - Make a KubeletConfig with C(reservedSystemCPUs) and the static CPU policy in place of a profile. Its ConfigMap
        belongs in a NodePool's C(spec.config).
      - Of the tuning options, only O(reserved), O(reserved_count), O(split_reserved_across_numa), O(topology_policy)
        and O(kubelet_config) go with it.
    type: bool
  reserved:
    description:
      - The CPUs that the system keeps, as a CPU list such as V(0-1,8), a number, or a list of those. CPU numbers go up
        to 8191.
    type: raw
  isolated:
    description: The CPUs for pinned pods. With hardware, the default is every online CPU that is in no other set.
    type: raw
  offlined:
    description: The CPUs to switch off, in the same form as O(reserved).
    type: raw
  shared:
    description: The CPUs that pinned containers may share. They need O(mixed_cpus).
    type: raw
  ovs_dpdk:
    description: The CPUs for the poll threads of Open vSwitch. Only on standalone clusters, from 4.23.
    type: raw
  reserved_count:
    description:
      - How many CPUs to reserve, in place of O(reserved). Whole cores are taken, from the lowest NUMA node up.
      - An imported profile's reserved and isolated sets are then planned anew.
    type: int
  offlined_count:
    description:
      - How many CPUs to switch off, in place of O(offlined).
      - Whole sockets without a reserved CPU go first, unless O(high_power_consumption) is set. Then come the second
        threads of cores, and then any CPU but 0.
    type: int
  split_reserved_across_numa:
    description: Whether to take the cores for O(reserved_count) from each NUMA node in turn.
    type: bool
  disable_smt:
    description:
      - Whether to add the kernel argument C(nosmt), and to plan with only the first thread of each core. The other
        threads are then in no set.
    type: bool
  balance_isolated:
    description: Whether the scheduler balances load over the isolated CPUs. The API's default is V(true).
    type: bool
  hugepages:
    description:
      - The huge pages to allocate at boot.
      - They must leave what the kubelet keeps back, which is 1100 MiB by default, and 1 GiB more. On each of several
        NUMA nodes they must leave 512 MiB and the kubelet's C(reservedMemory) there.
    type: list
    elements: dict
    suboptions:
      size:
        description: The size of a page. It is V(2M) or V(1G) on x86, and arm64 has more sizes.
        type: str
        required: true
      count:
        description: The number of pages.
        type: int
        required: true
      node:
        description: The NUMA node that gets the pages. Without it, the kernel spreads them over all nodes.
        type: int
  default_hugepages_size:
    description: The kernel's default huge page size. The default is the imported one, then the largest in O(hugepages).
    type: str
  kernel_page_size:
    description: The kernel's own page size. Only arm64 has V(64k), from 4.18.
    type: str
    choices: [4k, 64k]
  realtime_kernel:
    description: Whether to install the real-time kernel.
    type: bool
  additional_kernel_args:
    description: Kernel arguments to add to the generated ones, of at most 2,048 characters.
    type: list
    elements: str
  topology_policy:
    description: The kubelet's topology manager policy. The API's default is V(best-effort).
    type: str
    choices: [none, best-effort, restricted, single-numa-node]
  user_level_networking:
    description: Whether to cut the queues of network devices down to the number of reserved CPUs.
    type: bool
  net_devices:
    description: The devices that O(user_level_networking) applies to. The default is all.
    type: list
    elements: dict
    suboptions:
      interface_name:
        description: A name, in which V(*) matches anything and a leading V(!) negates.
        type: str
      vendor_id:
        description: A PCI vendor, in quotes, such as V(0x8086).
        type: str
      device_id:
        description: A PCI device, in quotes. It needs O(net_devices[].vendor_id).
        type: str
  globally_disable_irq_load_balancing:
    description: Whether to keep interrupts off all isolated CPUs, and not only off those of pods that ask.
    type: bool
  power_mode:
    description:
      - Sets two hints as performance-profile-creator does. V(default) turns O(realtime_hint) and
        O(high_power_consumption) off, V(low-latency) turns the first on, and V(ultra-low-latency) both.
    type: str
    choices: [default, low-latency, ultra-low-latency]
  realtime_hint:
    description: The workload hint C(realTime). The API's default is V(true), with either kernel.
    type: bool
  high_power_consumption:
    description: The workload hint C(highPowerConsumption), which keeps CPUs out of sleep states.
    type: bool
  per_pod_power_management:
    description: The workload hint C(perPodPowerManagement), which lets each pod choose its CPUs' power states.
    type: bool
  mixed_cpus:
    description: The workload hint C(mixedCpus). It needs O(shared) and the feature gate C(MixedCPUsAllocation).
    type: bool
  isolated_cpu_freq:
    description: The highest frequency of the isolated CPUs, in kHz. It needs O(reserved_cpu_freq).
    type: int
  reserved_cpu_freq:
    description: The highest frequency of the reserved CPUs, in kHz. It needs O(isolated_cpu_freq).
    type: int
  node_selector:
    description:
      - One label. The default is the imported one, then the worker role.
      - Under HyperShift the whole pool is tuned, and this only confines the pods of the profile's RuntimeClass.
    type: dict
  machine_config_label:
    description: One label for the generated MachineConfig, on a standalone cluster.
    type: dict
  machine_config_pool_selector:
    description: One label that selects the MachineConfigPool, on a standalone cluster.
    type: dict
  labels:
    description: Labels of the profile, beside imported ones.
    type: dict
  annotations:
    description: Annotations of the profile, beside imported ones, such as C(performance.openshift.io/enable-rps).
    type: dict
  kubelet_config:
    description:
      - More KubeletConfiguration fields. They become the annotation C(kubeletconfig.experimental).
      - A setting that OpenShift refuses, such as C(featureGates), or with which the kubelet does not start, is an
        error. One that never reaches the kubelet gives a warning, and is left out of RV(kubelet).
    type: dict
seealso:
  - module: cnf.tuning.nodepool
  - module: cnf.tuning.node_verify
"""

EXAMPLES = r"""
- name: Plan a profile for a flavor, with no cluster
  cnf.tuning.perfprofile:
    state: rendered
    name: cnf
    flavor:
      vcpus: 8
      ram: 16384
      extra_specs: {"hw:cpu_policy": dedicated, "hw:cpu_threads": "2", "hw:mem_page_size": 1GB}
    reserved_count: 2
    hugepages:
      - {size: 1G, count: 4, node: 0}
  register: tuning

- name: Store it for a NodePool's spec.tuningConfig
  cnf.tuning.perfprofile:
    namespace: clusters
    definition: "{{ tuning.profile }}"

- name: Switch a standalone cluster's nodes to the real-time kernel, which reboots them
  cnf.tuning.perfprofile:
    name: du
    standalone: true
    reserved: 0-1,32-33
    isolated: 2-31,34-63
    realtime_kernel: true
    power_mode: ultra-low-latency
    node_selector: {node-role.kubernetes.io/worker-du: ""}
    allow_disruption: true

- name: Only reserve CPUs 0 and 4, for a NodePool's spec.config
  cnf.tuning.perfprofile:
    name: reserved-cpus
    namespace: clusters
    kubelet_only: true
    reserved: 0,4

- name: Remove a ConfigMap that no pool references any more
  cnf.tuning.perfprofile:
    state: absent
    name: cnf
    namespace: clusters
"""

RETURN = r"""
profile:
  description: The PerformanceProfile as it is stored. It is null with O(kubelet_only).
  returned: unless O(state=absent)
  type: dict
  sample:
    apiVersion: performance.openshift.io/v2
    kind: PerformanceProfile
    metadata: {name: cnf}
    spec:
      cpu: {reserved: 0-1, isolated: 2-7}
config_map:
  description:
    - The ConfigMap, with the key C(tuning) for a profile or C(config) for a KubeletConfig. It is null on a standalone
      cluster.
  returned: unless O(state=absent)
  type: dict
  sample: {apiVersion: v1, kind: ConfigMap, metadata: {name: cnf, namespace: clusters}}
kernel_args:
  description:
    - Arguments that a tuned node's command line holds. It has others too.
    - Those that depend on a O(release), a O(cpu_vendor) or hardware that was not given are left out. Huge pages with
      O(hugepages[].node) never appear on the command line.
    - On a node, C(tuned.non_isolcpus) and C(systemd.cpu_affinity) may lack the CPUs that are switched off.
  returned: unless O(state=absent)
  type: list
  elements: str
  sample: [nohz=on, rcu_nocbs=2-7, "isolcpus=managed_irq,2-7"]
kubelet:
  description:
    - The KubeletConfiguration fields that the profile gives the running kubelet. A setting that never reaches the
      kubelet is left out.
  returned: unless O(state=absent)
  type: dict
  sample: {cpuManagerPolicy: static, reservedSystemCPUs: 0-1}
runtime_class:
  description: The RuntimeClass that the operator makes for the profile. It is null with O(kubelet_only).
  returned: unless O(state=absent)
  type: str
  sample: performance-cnf
topology:
  description: The CPUs and memory of a node, or null if neither O(flavor) nor O(topology) was given.
  returned: unless O(state=absent)
  type: dict
  contains:
    cpus:
      description: The logical CPUs.
      returned: always
      type: list
      elements: dict
      contains:
        cpu:
          description: The number of the CPU.
          returned: always
          type: int
          sample: 3
        core:
          description: Its core. CPUs with the same socket and core are sibling threads.
          returned: always
          type: int
          sample: 1
        socket:
          description: Its socket.
          returned: always
          type: int
          sample: 0
        node:
          description: Its NUMA node.
          returned: always
          type: int
          sample: 0
        online:
          description: Whether it is online.
          returned: always
          type: bool
          sample: true
    memory_mib:
      description: The memory of each NUMA node in MiB, by the node's number. It is empty if the memory is not known.
      returned: always
      type: dict
      sample: {"0": 16384}
cpu_map:
  description: The role of each core's threads, as lines to print.
  returned: unless O(state=absent)
  type: list
  elements: str
  sample: ["NUMA  SOCKET  CORE  THREAD 0    THREAD 1", "0     0       0     reserved 0  reserved 1"]
left_for_pods:
  description: What a tuned node has left for pods. A value that the options do not tell is null.
  returned: unless O(state=absent)
  type: dict
  contains:
    numa:
      description: The same figures for each NUMA node. It is empty if the hardware is not known.
      returned: always
      type: dict
      contains:
        <number>:
          description: The figures of the NUMA node with this number.
          returned: always
          type: dict
          contains: &left
            cpus:
              description: The number of CPUs that are online and not reserved.
              returned: always
              type: int
              sample: 6
            exclusive_cpus:
              description: The CPUs that the CPU manager can give to pinned containers.
              returned: always
              type: str
              sample: 2-7
            memory_mib:
              description:
                - The memory outside huge pages, in MiB. It is an upper bound, since the kernel takes a few percent.
              returned: always
              type: int
              sample: 11188
            hugepages:
              description:
                - The number of huge pages, by the name of their resource. Pages from O(additional_kernel_args) count
                  too.
              returned: always
              type: dict
              sample: {hugepages-1Gi: 4}
    <<: *left
unchecked:
  description: What could not be checked because the hardware was not given. It can hold V(cpus), V(numa) and V(memory).
  returned: unless O(state=absent)
  type: list
  elements: str
  sample: [memory]
differences:
  description: The fields whose meaning differs from the stored object's.
  returned: unless O(state=absent)
  type: list
  elements: dict
  contains:
    field:
      description: The path of the field.
      returned: always
      type: str
      sample: spec.cpu.reserved
    before:
      description: The stored value, or null if the field is not set.
      returned: always
      type: raw
      sample: 0-1
    after:
      description: The new value, or null if the field is removed.
      returned: always
      type: raw
      sample: 0-3
    live:
      description: Whether the change applies without a rollout.
      returned: always
      type: bool
      sample: false
changes:
  description: The write to the ConfigMap or the PerformanceProfile. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create ConfigMap clusters/cnf]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample: [{variable: "hugepages[0].count", value: four, reason: must be a whole number, mend: Leave out any unit}]
"""

from typing import Any

from ..module_utils._core.arguments import DISRUPTION_ARGUMENT
from ..module_utils._core.task import run
from ..module_utils._kube.connection import kube_module
from ..module_utils._model.profile.options import PROFILE_OPTIONS
from ..module_utils._stages.pools.profile import manage_profile

OPTIONS: dict[str, dict[str, Any]] = {
    "state": {"type": "str", "choices": ["present", "absent", "rendered"], "default": "present"},
    "namespace": {"type": "str"},
    "config_map_name": {"type": "str"},
    "standalone": {"type": "bool"},
    **DISRUPTION_ARGUMENT,
    "adopt": {"type": "bool", "default": False},
    "flavor": {"type": "dict"},
    **PROFILE_OPTIONS,
}


def main() -> None:
    run(kube_module(OPTIONS), manage_profile)


if __name__ == "__main__":
    main()
