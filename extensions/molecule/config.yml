---
# Every scenario runs on localhost, against the lab that the environment names. See tests/lab/README.md.
# Only the lab's environment, which is free of K8S_AUTH_* and OS_* credentials, makes this a boolean. Without it Molecule
# refuses its configuration, and so runs no playbook, not even a cleanup, against somebody's real cluster.
prerun: ${LAB_MOLECULE_PRERUN:-Start Molecule in the environment of the lab}
dependency:
  name: galaxy
  enabled: false
ansible:
  cfg:
    defaults:
      callback_result_format: yaml
      display_skipped_hosts: false
      internal_poll_interval: 0.01
    connection:
      pipelining: true
scenario:
  test_sequence:
    - destroy  # does nothing but make Molecule forget an earlier run, after which it would skip prepare
    - prepare
    - converge
    - idempotence
    - verify
    - cleanup
