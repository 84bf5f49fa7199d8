---
namespace: cnf
name: tuning
version: 1.1.0
readme: README.md
description: Run network functions on OpenShift, hosted on OpenStack or standalone, and verify that the tuning holds
authors:
  - The cnf.tuning maintainers
license:
  - GPL-3.0-or-later
tags: [cloud, networking, infrastructure, kubernetes, openshift, openstack, nfv]
dependencies:
  kubernetes.core: ">=6.2.0,<7.0.0" # its module_utils may change with a major release
  openstack.cloud: ">=2.6.0" # the modules of 2.5 fail from openstacksdk 4.15
build_ignore:
  - .*
  - "*/__pycache__"
  - "*.tar.gz"
  - Makefile
  - ansible.cfg
  - changelogs/.plugin-cache.yaml
  - changelogs/fragments
  - cnf-reports
  - extensions
  - pyproject.toml
  - requirements-bundle.txt
  - requirements-dev.*
  - site.yml
  - tests
  - tools
