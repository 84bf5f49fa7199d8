---
# What the reference says of a set or a rule, beyond the rule table's own demand and source.
sets:
  telco-core: >-
    The sources are the chapters of Red Hat's telco core reference design in OpenShift's documentation, and the templates with which
    `openshift-kni/telco-reference` compares a 4.22 cluster (commit 6fdaa259). A pool with a `flavor` counts as VMs, and a pool with
    `nodes` counts as bare metal. The SR-IOV rules are judged only if a pool has a network. For them, a key that `cnf_sriov` leaves out
    counts as its default, even if somebody else has installed the operator with another value.
  certsuite: >-
    The source is the code of `redhat-best-practices-for-k8s/certsuite` (commit 2079c146), and a rule's level is its class there for
    Telco. Pods are judged with their project's defaults, and without a chart's hooks. As in certsuite, init containers are ignored, and
    a pod is pinned if all its containers ask for whole CPUs, with requests equal to limits.
rules:
  all-cpus-assigned: &dedicated It does not apply to VMs without dedicated CPUs.
  whole-cores: It does not apply to VMs without dedicated CPUs, or to VMs that see no threads.
  reserved-core: *dedicated
  first-cores-reserved: *dedicated
  system-reserved-memory: The amount is the kubelet's `systemReserved.memory`.
  irq-load-balancing: That is, `globallyDisableIrqLoadBalancing` is off.
  realtime-hint: >-
    The hint is on by default. The reference's template forbids it, although its text advises it for real-time work, so waive the rule
    for such a pool.
  power-hints: It does not apply to VMs. Waive it for a pool whose `nodes` are VMs.
  huge-pages: Any size and count will do.
  irdma-blacklisted: The kernel argument is `module_blacklist=irdma`. The rule does not apply to VMs that can have no Intel VF.
  kernel-arguments: Those are `module_blacklist=irdma` and `intel_idle.max_cstate=0`.
  numa-aware-scheduler: >-
    A site cannot say that the operator runs, so the result is `unknown` until you waive the rule. It does not apply to nodes with one
    NUMA node.
  kdump: The reference's comparison demands kdump, and its text calls it optional.
  sriov-drain: That is, `disable_drain` is off.
  sriov-injector-gate: Set `injector_match_condition` in `cnf_sriov`.
  sriov-subscription: "Set `approval: Manual` in `cnf_sriov`."
  cpu-isolation: Its annotations must say `disable` for both CPU and IRQ load balancing.
  pinned-exec-probes: &testpmd >-
    A startup probe counts too. The generated `testpmd` pod has one, so waive the rule for it, or set its `startup_probe: false`.
  exec-probe-period: *testpmd
  exec-probe-count: Each replica counts.
  disruption-budget: >-
    The PodDisruptionBudget must keep a pod, and let the pods of one zone go. The zones are the distinct values of the pools'
    `availability_zone`. A budget counts if a workload of the run brings it to the namespace.
  budget-allows-drain: One budget must cover a pod, and let at least one pod go. certsuite itself passes a budget that blocks every drain.
