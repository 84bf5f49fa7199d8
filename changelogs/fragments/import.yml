---
minor_changes:
  - The playbook ``import_cnf.yml``, over the role and the module ``site_import``, saves a hosted or standalone cluster and
    its cloud as a site file whose deploy adopts them without a rollout. It lists what a site cannot say.
