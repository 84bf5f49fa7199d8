---
ansible:
  executor:
    args:
      ansible_playbook:
        - --extra-vars=@${MOLECULE_PROJECT_DIRECTORY}/docs/examples/site.yml
        - --extra-vars=cnf_report_dir=${MOLECULE_EPHEMERAL_DIRECTORY}
