---
minor_changes:
  - With ``--check``, ``deploy_cnf.yml`` and ``teardown_cnf.yml`` end with a short list of what is created, updated and
    deleted. Diffs leave out ownership records, and a real teardown ends with a summary.
  - site_report - the report has the OpenShift version and the networks, names each drifted field, and keeps the last
    passing report beside a failed one. The module returns ``unproven``.
  - site_check - new options ``preview`` and ``role_variables``, and new return values ``differences`` and ``role_variables``.
bugfixes:
  - A deploy refuses any ``<role>_state=absent``, which deleted what the site still listed.
  - A role's own variables are checked and applied when they are set beside a playbook, and a near miss of one is an error.
  - The playbook ``verify_cnf.yml`` fails when something could not be checked, or when a stage is written but not in effect.
    A deploy warns of the first.
  - Nothing is written once ``ansible-playbook`` has been killed.
  - site_report - take a flavor that is given by name, and show no outdated workloads after a failed deploy.
