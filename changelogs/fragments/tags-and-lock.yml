---
minor_changes:
  - >-
    ``deploy_cnf.yml``, ``verify_cnf.yml`` and ``teardown_cnf.yml`` take the tags ``flavors``, ``networks``, ``pools``,
    ``sriov``, ``projects``, ``workloads`` and ``verify``, and ``cnf_only_pools`` chooses some pools.
  - >-
    A deploy or teardown with work to do holds a Lease, so that one run writes to a cluster at a time.
    ``cnf_lock_timeout`` says how long a second run waits. Allow ``get``, ``create``, ``patch`` and ``delete`` on
    ``leases`` for a least-privilege login; without them a run warns and goes on.
bugfixes:
  - With ``--tags`` the playbooks ran nothing and exited with 0. A tag that they do not have is now an error.
