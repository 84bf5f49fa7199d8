---
DOCUMENTATION:
  name: cpu_mask
  short_description: Turn a CPU list into a hex mask
  version_added: 1.0.0
  author: The cnf.tuning maintainers
  description:
    - Gives the mask in which bit N stands for CPU N.
  options:
    _input:
      description: A CPU list such as V(0-1,8), a number, or a list of those. CPU numbers go up to 8191.
      type: raw
      required: true
    grouped:
      description:
        - Whether to write groups of eight digits with commas between, as C(smp_affinity) takes them.
        - V(false) gives one number, as DPDK and C(taskset) take it.
      type: bool
      default: true

EXAMPLES: |
  - name: Show 00000001,00000003
    ansible.builtin.debug:
      msg: "{{ '0-1,32' | cnf.tuning.cpu_mask }}"

RETURN:
  _value:
    description: The mask, without C(0x).
    type: str
