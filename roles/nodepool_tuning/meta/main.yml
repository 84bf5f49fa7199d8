---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Manage tuned pools and wait for their nodes
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
