---
DOCUMENTATION:
  name: cpu_difference
  short_description: Subtract CPU lists
  version_added: 1.0.0
  author: The cnf.tuning maintainers
  description:
    - Gives the CPUs of the input that are in none of the other lists.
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
  - name: Show 1-3,5-7
    ansible.builtin.debug:
      msg: "{{ '0-7' | cnf.tuning.cpu_difference('0,4') }}"

RETURN:
  _value:
    description: The CPU list, which may be empty.
    type: str
