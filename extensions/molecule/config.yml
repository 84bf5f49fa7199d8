---
# Every scenario runs on localhost, against the lab that the environment names. See tests/lab/README.md.
prerun: false
dependency:
  name: galaxy
  enabled: false
ansible:
  cfg:
    defaults:
      callback_result_format: yaml
      display_skipped_hosts: false
    connection:
      pipelining: true
  env:
    # These keep a scenario from its user's kubeconfig. They do not outrank K8S_AUTH_* or stop the stock OpenStack
    # modules from looking for another clouds.yaml, so start Molecule through `lab run`, or after the lab's env.
    KUBECONFIG: ${LAB_DIR}/run/management.kubeconfig
    OS_CLIENT_CONFIG_FILE: ${LAB_DIR}/run/clouds.yaml
scenario:
  test_sequence:
    - destroy  # does nothing but make Molecule forget an earlier run, after which it would skip prepare
    - prepare
    - converge
    - idempotence
    - verify
    - cleanup
