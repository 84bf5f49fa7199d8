---
DOCUMENTATION:
  name: cpu_ids
  short_description: Parse a CPU list
  version_added: 1.0.0
  author: The cnf.tuning maintainers
  description:
    - Gives the numbers that a CPU list names.
  options:
    _input:
      description: A CPU list such as V(0-1,8), a number, or a list of those. CPU numbers go up to 8191.
      type: raw
      required: true

EXAMPLES: |
  - name: Show [0, 1, 4]
    ansible.builtin.debug:
      msg: "{{ '4,0-1' | cnf.tuning.cpu_ids }}"

RETURN:
  _value:
    description: The CPU numbers, in order.
    type: list
    elements: int
