---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Overcommit a cluster with the ClusterResourceOverride operator
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
