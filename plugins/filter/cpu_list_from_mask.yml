---
DOCUMENTATION:
  name: cpu_list_from_mask
  short_description: Turn a hex mask into a CPU list
  version_added: 1.0.0
  author: The cnf.tuning maintainers
  description:
    - Gives the CPUs whose bits are set.
  options:
    _input:
      description: A hex mask as text, with or without C(0x) and commas.
      type: str
      required: true

EXAMPLES: |
  - name: Show 5-10
    ansible.builtin.debug:
      msg: "{{ '000007e0' | cnf.tuning.cpu_list_from_mask }}"

RETURN:
  _value:
    description: The CPU list.
    type: str
