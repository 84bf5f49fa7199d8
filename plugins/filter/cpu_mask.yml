---
DOCUMENTATION:
  name: cpu_mask
  short_description: Turn a CPU list into a hex mask
  version_added: 1.0.0
  author: The cnf.tuning maintainers (!UNKNOWN)
  description:
    - Returns the mask in which bit N stands for CPU N.
  extends_documentation_fragment:
    - cnf.tuning.cpu_list
  options:
    grouped:
      description:
        - Whether to write groups of eight digits with commas between, as C(smp_affinity) takes them.
        - V(false) gives one number, as DPDK and C(taskset) take it.
      type: bool
      default: true

EXAMPLES: |
  - name: Make a mask for an interrupt's smp_affinity
    ansible.builtin.debug:
      msg: "{{ '0-1,32' | cnf.tuning.cpu_mask }}"
    # Produces: 00000001,00000003

  - name: Make a mask for taskset
    ansible.builtin.debug:
      msg: "{{ '0-1,32' | cnf.tuning.cpu_mask(grouped=false) }}"
    # Produces: 100000003

  - name: Make DPDK's core mask from the isolated CPUs, less the first core
    ansible.builtin.debug:
      msg: "{{ '0x' ~ '2-7' | cnf.tuning.cpu_difference('2-3') | cnf.tuning.cpu_mask(grouped=false) }}"
    # Produces: 0xf0

RETURN:
  _value:
    description: The mask, without C(0x).
    type: str
    sample: "00000001,00000003"
