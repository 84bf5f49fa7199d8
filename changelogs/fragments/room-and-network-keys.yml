---
minor_changes:
  - nodepool, site_check - with ``admin_cloud``, a run that needs servers asks Placement whether the peak of all pools
    can fit the compute hosts, and is refused before any write if it cannot. ``impacts`` has the answer as ``room``.
    ``allow_over_quota`` makes this refusal a warning too.
  - nodepool, site_check - a standalone pool is refused if its server group would exceed the project's quota on members.
  - nodepool, site_check - ``hypervisors`` tells which nodes share a compute host.
  - nfv_network - a network takes ``allocation_pools``, and ``ipv6`` for a second subnet.
  - nfv_network - a network that was made for this cluster alone is renamed in place when its segment and ``cidr`` stay.
  - workload, workload_check, site_check, site_plan - a workload may name a pool that the site does not manage. Where
    the cluster is not asked, a pool that the site lacks is now a warning.
