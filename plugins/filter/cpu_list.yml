---
DOCUMENTATION:
  name: cpu_list
  short_description: Normalise a CPU list
  version_added: 1.0.0
  author: The cnf.tuning maintainers (!UNKNOWN)
  description:
    - Returns the spelling that the kernel and the kubelet print, sorted and with each run as a range.
  extends_documentation_fragment:
    - cnf.tuning.cpu_list

EXAMPLES: |
  - name: Tidy a list that a person wrote
    ansible.builtin.debug:
      msg: "{{ '4, 1,0' | cnf.tuning.cpu_list }}"
    # Produces: 0-1,4

  - name: Make a CPU list from numbers
    ansible.builtin.debug:
      msg: "{{ range(2, 8) | list | cnf.tuning.cpu_list }}"
    # Produces: 2-7

  - name: Compare two lists by what they mean
    ansible.builtin.debug:
      msg: "{{ '0,1' | cnf.tuning.cpu_list == '0-1' | cnf.tuning.cpu_list }}"
    # Produces: True

RETURN:
  _value:
    description: The CPU list.
    type: str
    sample: "0-1,4"
