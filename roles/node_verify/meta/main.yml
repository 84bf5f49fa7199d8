---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Check that nodes run with their planned tuning
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
