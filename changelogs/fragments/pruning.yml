---
minor_changes:
  - deploy_cnf.yml, verify_cnf.yml - name the pools, flavors, networks, SR-IOV policies, attachments, tiers and workloads that the
    collection owns for the cluster and the site no longer has.
  - cnf_prune - makes a deploy remove those, so that a rename is one run. The role ``prune`` and the module ``site_prune`` do the
    same in a playbook of your own.
