---
# Run it with: cnf-lab run -- molecule test
# Keep the next line. Only the lab's environment makes its value a boolean. Anywhere else Molecule refuses this file,
# and so runs no playbook against a real cluster or cloud.
prerun: ${LAB_MOLECULE_PRERUN:-Start Molecule in the environment of the lab}
dependency:
  name: galaxy
  enabled: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --extra-vars=@${MOLECULE_SCENARIO_DIRECTORY}/sites/${CNF_LAB_PLATFORM}.yml
scenario:
  test_sequence: [converge, idempotence, verify]
