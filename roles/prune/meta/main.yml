---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Remove what a site no longer has
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
