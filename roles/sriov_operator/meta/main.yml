---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Offer the nodes' SR-IOV and DPDK ports to pods
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
