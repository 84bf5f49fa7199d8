---
DOCUMENTATION:
  name: cpu_union
  short_description: Join CPU lists
  version_added: 1.0.0
  author: The cnf.tuning maintainers
  description:
    - Gives the CPUs that are in any of the lists.
  positional: _others
  options:
    _input:
      description: A CPU list such as V(0-1,8), a number, or a list of those. CPU numbers go up to 8191.
      type: raw
      required: true
    _others:
      description: Any number of further CPU lists.
      type: raw

EXAMPLES: |
  - name: Show 0-3,8
    ansible.builtin.debug:
      msg: "{{ '0-1' | cnf.tuning.cpu_union('2-3', 8) }}"

RETURN:
  _value:
    description: The CPU list.
    type: str
