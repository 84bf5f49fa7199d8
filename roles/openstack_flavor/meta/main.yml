---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Manage the Nova flavors of a cluster
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
