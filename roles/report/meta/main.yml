---
galaxy_info:
  author: The cnf.tuning maintainers
  description: Write a run's evidence as JSON, JUnit XML and HTML
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
