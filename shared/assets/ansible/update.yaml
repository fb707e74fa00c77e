# Brings a running cluster up to this bundle: one etcd host or control plane at a time, each healthy before the next,
# then the workers. It stops at the first failure. Hosts that are new to the cluster come after those that run.
#
#   ansible-playbook -i ansible/inventory.yaml ansible/update.yaml
#
# It takes install.yaml's options but init, and -e batch=N for the workers to take at once (5).
- name: Tell the running hosts from the new ones
  hosts: etcd:control_plane
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Look for an earlier install
      ansible.builtin.stat:
        path: /etc/systemd/system/kubernetes.target
        get_checksum: false
      register: earlier
    - name: Sort the host
      ansible.builtin.group_by:
        key: "{{ 'running' if earlier.stat.exists else 'joining' }}"
      changed_when: false

- name: Update etcd and the control planes
  hosts: "{{ groups['running'] | default([]) + groups['joining'] | default([]) }}"
  become: true
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  tasks: &update
    - name: Install, and wait until healthy
      ansible.builtin.include_tasks: tasks/install.yaml
      vars:
        step: [--wait]

- name: Update the workers
  hosts: all:!etcd:!control_plane
  become: true
  gather_facts: false
  serial: "{{ batch | default(5) }}"
  any_errors_fatal: true
  tasks: *update
