---
# deploy_cnf.yml sets _prune_only. Its preflight has checked the site's variables, so the role's own do not count then.
- name: Remove what the site no longer has
  cnf.tuning.site_prune:
    hosted_cluster: "{{ (cnf_cluster if _prune_only is defined else prune_cluster) or omit }}"
    openstack: "{{ (cnf_openstack | default({}) if _prune_only is defined else prune_openstack) or omit }}"
    networks: "{{ (cnf_networks or []) if cnf_networks is defined else omit }}"
    pools: "{{ (cnf_pools or []) if cnf_pools is defined else omit }}"
    projects: "{{ (cnf_projects or []) if cnf_projects is defined else omit }}"
    workloads: "{{ (cnf_workloads or []) if cnf_workloads is defined else omit }}"
    sriov: "{{ cnf_sriov | default({}, true) }}"
    rendered: "{{ _prune_rendered | default(_prune_render.rendered) | default(omit) }}"
    variables: "{{ query('ansible.builtin.varnames', '(?i)^(cnf|cfn|ncf)') }}"
    only: "{{ _prune_only | default(omit) }}"
    allow_disruption: "{{ cnf_allow_disruption | default(false, true) if _prune_only is defined else prune_allow_disruption }}"
    timeout: "{{ cnf_timeout | default(omit) }}"
  register: prune_result
