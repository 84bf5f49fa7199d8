---
DOCUMENTATION:
  name: cpu_list
  short_description: Normalise a CPU list
  version_added: 1.0.0
  author: The cnf.tuning maintainers
  description:
    - Gives the spelling that the kernel and the kubelet print, sorted and with each run as a range.
  options:
    _input:
      description: A CPU list such as V(0-1,8), a number, or a list of those. CPU numbers go up to 8191.
      type: raw
      required: true

EXAMPLES: |
  - name: Show 0-1,4
    ansible.builtin.debug:
      msg: "{{ '4, 1,0' | cnf.tuning.cpu_list }}"

RETURN:
  _value:
    description: The CPU list.
    type: str
