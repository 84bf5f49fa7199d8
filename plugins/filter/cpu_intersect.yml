---
DOCUMENTATION:
  name: cpu_intersect
  short_description: Intersect CPU lists
  version_added: 1.0.0
  author: The cnf.tuning maintainers (!UNKNOWN)
  description:
    - Returns the CPUs that are in all of the lists.
  extends_documentation_fragment:
    - cnf.tuning.cpu_list
    - cnf.tuning.cpu_list.others
  positional: _others

EXAMPLES: |
  - name: Find the isolated CPUs of one NUMA node
    ansible.builtin.debug:
      msg: "{{ '2-15' | cnf.tuning.cpu_intersect('0-7') }}"
    # Produces: 2-7

  - name: Check that two sets do not overlap
    ansible.builtin.debug:
      msg: "{{ '0-1' | cnf.tuning.cpu_intersect('2-7') == '' }}"
    # Produces: True

  - name: Find the CPUs that three lists share
    ansible.builtin.debug:
      msg: "{{ '0-5' | cnf.tuning.cpu_intersect('4-7', [5, 6]) }}"
    # Produces: 5

RETURN:
  _value:
    description: The CPU list, which may be empty.
    type: str
    sample: "4-5"
