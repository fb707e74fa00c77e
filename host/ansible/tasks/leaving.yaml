- name: See that the bundle lists it
  run_once: true
  ansible.builtin.assert:
    that: groups['all'] | intersect([node, node ~ '_node']) | length == 1
    fail_msg: Name one node of this bundle, as -e node=NAME.
    quiet: true

- name: Mark it
  run_once: true
  ansible.builtin.add_host:
    name: "{{ groups['all'] | intersect([node, node ~ '_node']) | first }}"
    groups: is_leaving
  changed_when: false

- name: See that the cluster can do without it
  run_once: true
  ansible.builtin.assert:
    that: [control_plane != '', "member != '' or not groups['etcd']"]
    fail_msg: Another control plane and another etcd host must stay, and -e via=NAME must name such a control plane.
    quiet: true
