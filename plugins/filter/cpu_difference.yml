---
DOCUMENTATION:
  name: cpu_difference
  short_description: Subtract CPU lists
  version_added: 1.0.0
  author: The cnf.tuning maintainers (!UNKNOWN)
  description:
    - Returns the CPUs of the input that are in none of the other lists.
  extends_documentation_fragment:
    - cnf.tuning.cpu_list
    - cnf.tuning.cpu_list.others
  positional: _others

EXAMPLES: |
  - name: Isolate every CPU that is not reserved
    ansible.builtin.debug:
      msg: "{{ '0-7' | cnf.tuning.cpu_difference('0,4') }}"
    # Produces: 1-3,5-7

  - name: Leave out the reserved and the offline CPUs
    ansible.builtin.debug:
      msg: "{{ '0-15' | cnf.tuning.cpu_difference('0-1', '12-15') }}"
    # Produces: 2-11

  - name: Check that a container runs only on isolated CPUs
    ansible.builtin.debug:
      msg: "{{ '4-5' | cnf.tuning.cpu_difference('2-7') == '' }}"
    # Produces: True

RETURN:
  _value:
    description: The CPU list, which may be empty.
    type: str
    sample: "1-3,5-7"
