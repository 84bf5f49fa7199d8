---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Set and show a Pacemaker cluster's utilization
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
