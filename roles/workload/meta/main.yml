---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Check workloads, apply them to their pools, and wait until they run
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
