---
DOCUMENTATION:
  name: cpu_union
  short_description: Join CPU lists
  version_added: 1.0.0
  author: The cnf.tuning maintainers (!UNKNOWN)
  description:
    - Returns the CPUs that are in any of the lists.
  extends_documentation_fragment:
    - cnf.tuning.cpu_list
    - cnf.tuning.cpu_list.others
  positional: _others

EXAMPLES: |
  - name: Join the reserved and the isolated CPUs
    ansible.builtin.debug:
      msg: "{{ '0-1' | cnf.tuning.cpu_union('2-7') }}"
    # Produces: 0-7

  - name: Join several lists and a single CPU
    ansible.builtin.debug:
      msg: "{{ '0-1' | cnf.tuning.cpu_union('2-3', 8) }}"
    # Produces: 0-3,8

  - name: Add the sibling threads of two cores
    ansible.builtin.debug:
      msg: "{{ [0, 1] | cnf.tuning.cpu_union([32, 33]) }}"
    # Produces: 0-1,32-33

RETURN:
  _value:
    description: The CPU list.
    type: str
    sample: "0-3,8"
