---
cnf_cluster: {name: demo}
cnf_openstack: {cloud: tenant, admin_cloud: admin}
cnf_pools:
  - name: first
    flavor: {name: molecule.site, vcpus: 8, ram: 16384, disk: 20, threads_per_core: 2}
  - name: second
    flavor: molecule.site
own_flavors:
  - {name: molecule.own, vcpus: 4, ram: 4096, disk: 20, page_size: 2MB}
