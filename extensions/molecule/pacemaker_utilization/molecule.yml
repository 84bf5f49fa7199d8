---
scenario:
  test_sequence:
    - destroy  # makes Molecule forget an earlier run, after which it would skip prepare
    - prepare
    - converge
    - idempotence
    - verify
    - cleanup
