---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Check a whole site before the first write
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
