---
DOCUMENTATION:
  name: cpu_list_from_mask
  short_description: Turn a hex mask into a CPU list
  version_added: 1.0.0
  author: The cnf.tuning maintainers (!UNKNOWN)
  description:
    - Returns the CPUs whose bits are set.
  options:
    _input:
      description:
        - A hex mask as text, with or without C(0x) and commas.
        - A number is refused, since nothing tells whether YAML read C(10) or C(0x0a).
      type: str
      required: true

EXAMPLES: |
  - name: Read an interrupt's smp_affinity
    ansible.builtin.debug:
      msg: "{{ '00000001,00000003' | cnf.tuning.cpu_list_from_mask }}"
    # Produces: 0-1,32

  - name: Read DPDK's core mask
    ansible.builtin.debug:
      msg: "{{ '0x7e0' | cnf.tuning.cpu_list_from_mask }}"
    # Produces: 5-10

  - name: Find the isolated CPUs that an interrupt may use
    ansible.builtin.debug:
      msg: "{{ '0f' | cnf.tuning.cpu_list_from_mask | cnf.tuning.cpu_intersect('2-7') }}"
    # Produces: 2-3

RETURN:
  _value:
    description: The CPU list.
    type: str
    sample: "5-10"
