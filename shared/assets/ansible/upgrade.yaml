# Upgrades a running cluster to this bundle's releases: a snapshot, then etcd, every apiserver, the controllers, and
# last each node, drained if its kubelet restarts. One host at a time, each healthy before the next. It stops at the
# first failure, and can be run again.
#
#   ansible-playbook -i ansible/inventory.yaml ansible/upgrade.yaml
#
# It takes install.yaml's options but init, and -e drain=false to leave the pods where they are.
- name: Check every host
  hosts: all
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check
      ansible.builtin.include_tasks: tasks/install.yaml
      vars:
        step: [--check]
    - name: Take a snapshot
      when: inventory_hostname == groups['etcd'] | default([]) | first | default('')
      ansible.builtin.include_tasks: tasks/command.yaml
      vars:
        host: "{{ inventory_hostname }}"
        arguments: [--snapshot]

- name: Upgrade etcd
  hosts: etcd
  become: true
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Install the phase
      ansible.builtin.include_tasks: tasks/install.yaml
      vars:
        step: [--phase, etcd, --wait]

- name: Upgrade the apiservers
  hosts: control_plane
  become: true
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Install the phase
      ansible.builtin.include_tasks: tasks/install.yaml
      vars:
        step: [--phase, apiserver, --wait]

- name: Upgrade the controllers
  hosts: control_plane
  become: true
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Install the phase
      ansible.builtin.include_tasks: tasks/install.yaml
      vars:
        step: [--phase, controllers, --wait]

- name: Upgrade the nodes
  hosts: control_plane:all
  become: true
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  vars:
    host: "{{ groups['control_plane'] | first }}"
    this_node: "{{ inventory_hostname | replace('_node', '') }}"
    install_list: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/../nodes/' ~ this_node ~ '/install.tsv') }}"
    drained: "{{ drain | default(true) | bool and 'kubeletKubeconfig' in install_list }}"
  tasks:
    - name: See what would restart
      when: drained | bool
      ansible.builtin.include_tasks: tasks/install.yaml
      vars:
        step: [--phase, node, --dry-run]
    - name: Drain
      when: drained | bool and 'would restart kubelet.service' in result.stdout
      ansible.builtin.include_tasks: tasks/command.yaml
      vars:
        arguments: [--drain, "{{ this_node }}"]
    - name: Install the phase
      ansible.builtin.include_tasks: tasks/install.yaml
      vars:
        step: [--phase, node, --wait]
    - name: Uncordon
      when: drained | bool
      ansible.builtin.include_tasks: tasks/command.yaml
      vars:
        arguments: [--uncordon, "{{ this_node }}"]
