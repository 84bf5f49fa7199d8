---
DOCUMENTATION:
  name: cpu_ids
  short_description: Parse a CPU list
  version_added: 1.0.0
  author: The cnf.tuning maintainers (!UNKNOWN)
  description:
    - Returns the numbers that a CPU list names.
  extends_documentation_fragment:
    - cnf.tuning.cpu_list

EXAMPLES: |
  - name: List the CPUs of a CPU list
    ansible.builtin.debug:
      msg: "{{ '4,0-1' | cnf.tuning.cpu_ids }}"
    # Produces: [0, 1, 4]

  - name: Count the CPUs of a profile's isolated set
    ansible.builtin.debug:
      msg: "{{ '2-31,34-63' | cnf.tuning.cpu_ids | length }}"
    # Produces: 60

  - name: Take the lowest CPU of several lists for a main thread
    ansible.builtin.debug:
      msg: "{{ ['8-11', 6] | cnf.tuning.cpu_ids | first }}"
    # Produces: 6

RETURN:
  _value:
    description: The CPU numbers, in order.
    type: list
    elements: int
    sample: [0, 1, 4]
