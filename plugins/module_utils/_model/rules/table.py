"""Every rule, by its set. Sites name rules in their waivers, so a rule keeps its name."""

from __future__ import annotations

from . import budgets, node_config, pods, pools, sriov
from .pods import each_pod
from .verdicts import Rule

_CPUS = "Telco core reference design, CPU partitioning and performance tuning"
_SCHEDULING = "Telco core reference design, Scheduling"
_WORKLOADS = "Telco core reference design, Application workloads"
_FILE = "openshift-kni/telco-reference 4.22, telco-core, "
_PROFILE = _FILE + "PerformanceProfile.yaml"
_OPERATOR = _FILE + "SriovOperatorConfig.yaml"
_CPU_MAP = (pools.planned, pools.known_hardware, pools.pinned_to_host)

# fmt: off
SETS = {
    "telco-core": (
        Rule("performance-profile", "required", "pools", "A pool has a PerformanceProfile",
             _PROFILE, [pools.has_profile]),
        Rule("all-cpus-assigned", "required", "pools", "Each CPU is reserved or isolated",
             _CPUS, [*_CPU_MAP, pools.all_cpus_assigned]),
        Rule("whole-cores", "required", "pools", "The threads of a core are in the same set",
             _CPUS, [*_CPU_MAP, pools.sees_threads, pools.whole_cores]),
        Rule("reserved-core", "required", "pools", "At least one whole core is reserved",
             _CPUS, [*_CPU_MAP, pools.reserves_a_core]),
        Rule("first-cores-reserved", "required", "pools", "The first core of each NUMA node is reserved",
             _CPUS, [*_CPU_MAP, pools.reserves_first_cores]),
        Rule("system-reserved-memory", "recommended", "pools", "At least 11Gi are reserved for the system",
             _CPUS, [pools.planned, pools.system_memory]),
        Rule("topology-policy", "required", "pools", "The topology policy is single-numa-node",
             _PROFILE, [pools.planned, pools.topology_policy]),
        Rule("irq-load-balancing", "required", "pools", "Interrupts are kept off only the CPUs of pods that ask for it",
             _PROFILE, [pools.planned, pools.irq_load_balancing]),
        Rule("realtime-kernel", "required", "pools", "The real-time kernel is off",
             _PROFILE, [pools.planned, pools.ordinary_kernel]),
        Rule("realtime-hint", "required", "pools", "The realTime hint is off",
             _PROFILE, [pools.planned, pools.no_realtime_hint]),
        Rule("power-hints", "required", "pools", "perPodPowerManagement is on, and highPowerConsumption is off",
             _PROFILE, [pools.bare_metal, pools.planned, pools.power_hints]),
        Rule("huge-pages", "required", "pools", "A pool has huge pages",
             _PROFILE, [pools.planned, pools.huge_pages]),
        Rule("irdma-blacklisted", "required", "pools", "The kernel does not load irdma",
             _PROFILE, [pools.may_have_intel_nic, pools.planned, pools.irdma_blacklisted]),
        Rule("kernel-arguments", "required", "pools", "The profile adds only the reference's kernel arguments",
             _PROFILE, [pools.planned, pools.reference_args_only]),
        Rule("user-level-networking", "required", "pools", "User-level networking is off",
             _PROFILE, [pools.planned, pools.kernel_networking]),
        Rule("numa-aware-scheduler", "required", "pools", "Several NUMA nodes need the NUMA Resources Operator",
             _SCHEDULING, [pools.known_hardware, pools.numa_aware_scheduler]),
        Rule("kdump", "recommended", "pools", "kdump is on",
             _FILE + "kdump-worker.yaml", [node_config.kdump]),
        Rule("container-runtime", "required", "pools", "The default runtime, if one is set, is crun",
             _FILE + "container-runtime.yaml", [node_config.crun]),
        Rule("sriov-webhooks", "required", "sriov", "The injector and the operator's webhook are on",
             _OPERATOR, [sriov.webhooks]),
        Rule("sriov-drain", "required", "sriov", "The operator drains a node before it changes it",
             _OPERATOR, [sriov.drains]),
        Rule("sriov-injector-gate", "required", "sriov", "The feature gate resourceInjectorMatchCondition is on",
             _OPERATOR, [sriov.injector_fails_closed]),
        Rule("sriov-subscription", "required", "sriov", "The channel is stable, and upgrades are approved by hand",
             _FILE + "SriovSubscription.yaml", [sriov.subscription]),
    ),
    "certsuite": (
        Rule("whole-core-requests", "recommended", "workloads", "A container with CPUs of its own has whole cores",
             _WORKLOADS, [pods.has_exclusive_threads, each_pod(pods.whole_cores)]),
        Rule("cpu-isolation", "required", "workloads", "A pinned pod has a runtime class, and no load balancing",
             "certsuite, lifecycle-cpu-isolation", [pods.has_pinned_pod, each_pod(pods.cpu_isolation)]),
        Rule("exclusive-cpu-pool", "recommended", "workloads", "A pod does not mix exclusive and shared CPUs",
             "certsuite, performance-exclusive-cpu-pool", [each_pod(pods.one_cpu_pool)]),
        Rule("pinned-exec-probes", "required", "workloads", "A pinned pod has no exec probe",
             "certsuite, performance-cpu-pinning-no-exec-probes", [pods.has_pinned_pod, each_pod(pods.no_exec_probes)]),
        Rule("exec-probe-period", "recommended", "workloads", "An exec probe runs at most every 10 s",
             "certsuite, performance-max-resources-exec-probes", [each_pod(pods.exec_probe_period)]),
        Rule("exec-probe-count", "recommended", "site", "All pods together have at most 9 exec probes",
             "certsuite, performance-max-resources-exec-probes", [pods.exec_probe_count]),
        Rule("container-requests", "required", "workloads", "Each container requests CPU and memory",
             "certsuite, access-control-requests", [each_pod(pods.requests)]),
        Rule("sys-nice", "required", "workloads", "On the real-time kernel each container adds SYS_NICE",
             "certsuite, access-control-sys-nice-realtime-capability",
             [pods.on_realtime_kernel, each_pod(pods.sys_nice)]),
        Rule("disruption-budget", "required", "workloads", "Each Deployment and StatefulSet has a valid budget",
             "certsuite, observability-pod-disruption-budget", [budgets.has_replicas, each_pod(budgets.has_budget)]),
        Rule("budget-allows-drain", "recommended", "workloads", "No budget keeps a node from being drained",
             "Kubernetes, the Eviction API", [budgets.has_replicas, each_pod(budgets.allows_drain)]),
    ),
}
# fmt: on
