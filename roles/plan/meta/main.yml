---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Validate and describe a site offline
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
