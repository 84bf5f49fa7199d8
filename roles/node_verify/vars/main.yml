---
_node_verify_plans: "{{ [] if node_verify_expected else _node_verify_planned.pools | default(node_verify_plans) }}"
