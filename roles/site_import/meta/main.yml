---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Save a cluster and its cloud as a site file
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
