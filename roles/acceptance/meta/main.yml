---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Measure latency and packet forwarding on the nodes of tuned pools
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
