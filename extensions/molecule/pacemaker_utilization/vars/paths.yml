---
scratch: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
cib_file: "{{ scratch }}/cib.xml"
tools:
  PATH: "{{ scratch }}/pacemaker-bin:{{ lookup('env', 'PATH') }}"
  CIB_shadow_dir: "{{ scratch }}"
