---
DOCUMENTATION:
  name: cpu_intersect
  short_description: Intersect CPU lists
  version_added: 1.0.0
  author: The cnf.tuning maintainers
  description:
    - Gives the CPUs that are in all of the lists.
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
  - name: Show 4-5
    ansible.builtin.debug:
      msg: "{{ '0-5' | cnf.tuning.cpu_intersect('4-7') }}"

RETURN:
  _value:
    description: The CPU list, which may be empty.
    type: str
