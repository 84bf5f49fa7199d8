---
site_import_cluster: "{{ cnf_cluster | default({}, true) }}"
site_import_openstack: "{{ cnf_openstack | default({}, true) }}"
site_import_file: "{{ cnf_site_file | default('', true) }}"
site_import_overwrite: false
