---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Check that CPU limits are enforced and that pinned containers have no quota
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
