# Takes one node out of the cluster: drains it, deletes its Node and its etcd member, and clears its host if that answers.
# Run it from the bundle that still lists the node. Then drop the node from cluster.yaml, render, and run update.yaml.
#
#   ansible-playbook -i ansible/inventory.yaml ansible/remove.yaml -e node=NAME
#
# With -e via=NAME, that control plane does the work instead of the first.
- name: Find the node
  hosts: localhost
  gather_facts: false
  tasks:
    - name: See that the bundle lists it
      ansible.builtin.assert:
        that: groups['all'] | intersect([node, node ~ '_node']) | length == 1
        fail_msg: Name one node of this bundle, as -e node=NAME.
        quiet: true

- name: Remove a node
  hosts: "{{ groups['all'] | intersect([node, node ~ '_node']) }}"
  become: true
  gather_facts: false
  vars:
    candidates: "{{ groups['control_plane'] | reject('eq', inventory_hostname) | list }}"
    control_plane: "{{ (candidates | intersect([via, via ~ '_node']) if via is defined else candidates) | first | default('') }}"
    etcd_hosts: "{{ groups['etcd'] | default([]) }}"
    etcd_host: >-
      {{ control_plane if control_plane in etcd_hosts or inventory_hostname not in etcd_hosts
         else etcd_hosts | reject('eq', inventory_hostname) | first | default('') }}
  tasks:
    - name: See that the cluster can do without it
      ansible.builtin.assert:
        that: [control_plane != '', etcd_host != '']
        fail_msg: Another control plane and another etcd host must stay, and -e via=NAME must name such a control plane.
        quiet: true
    - name: Take it out of the cluster
      ansible.builtin.include_tasks: tasks/command.yaml
      loop: "{{ [control_plane, etcd_host] | unique }}"
      loop_control:
        loop_var: host
      vars:
        arguments: [--remove-node, "{{ inventory_hostname | replace('_node', '') }}"]
    - name: See whether its host answers
      ansible.builtin.ping:
      ignore_unreachable: true
      register: answer
    - name: Clear its host
      when: answer is reachable
      ansible.builtin.include_tasks: tasks/command.yaml
      vars:
        host: "{{ inventory_hostname }}"
        arguments: [--uninstall, --purge]
