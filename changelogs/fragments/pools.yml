---
minor_changes:
  - nodepool - each impact also has ``rounds``, ``nodes_before``, ``nodes_after``, ``evicted`` and ``stranded``, and
    ``state=absent`` returns impacts too. A PodDisruptionBudget that will block a drain is warned of.
  - nodepool - progress reads ``node 2 of 3, round 1 of 2``, and ``-v`` shows the detail.
  - nodepool - ``state=absent`` needs only a pool's name.
  - nodepool - a rerun starts a pool over if it has no node and the cloud has failed its machine.
bugfixes:
  - nodepool - the wait after a live or InPlace edit ends. It relied on a field that TuneD's daemon does not refresh.
  - nodepool - a failed server or port ends the wait within five minutes, in Nova's or Neutron's words. Grant the
    optional Role in ``docs/examples/rbac.yml`` to see why a port or server was refused.
  - nodepool - a TuneD profile that is applied but degraded is no longer done. The pool's new key
    ``allow_degraded_tuned`` turns that failure into a warning.
  - nodepool - a new pool with ``disable_smt`` or offlined CPUs is followed to its last rollout, and an edit that
    upstream could never finish, such as dropping ``disable_smt``, is refused.
  - nodepool - a deleted tuning ConfigMap is put back without ``allow_disruption`` and without a wait for a rollout.
  - nodepool - a wait ends when another run or a person overwrites what it wrote.
  - nodepool - the pause before a rollout expires after two minutes, and does not wait for kernel arguments that only a
    new node can compute. Reserved CPUs are recognised as rendered in any spelling.
  - nodepool, pool_info - ``retry_timeout`` also applies to the cloud.
