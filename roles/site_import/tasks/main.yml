---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'site_import') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'site_import') | length > 0

- name: Ask for the file's name
  ansible.builtin.fail:
    msg: "cnf_site_file: is required. Name the file to write, as in -e cnf_site_file=site.yml."
  when: site_import_file | length == 0

- name: Import the site
  cnf.tuning.site_import:
    hosted_cluster: "{{ site_import_cluster or omit }}"
    openstack: "{{ site_import_openstack or omit }}"
    dest: "{{ site_import_file }}"
    overwrite: "{{ site_import_overwrite }}"
  vars:
    _cnf_show: [summary]
  register: site_import_result
