---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Label a pool's present and future nodes
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
