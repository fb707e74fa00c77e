# Installs every node at once, or those that --limit names. From the bundle's folder:
#
#   ansible-playbook -i ansible/inventory.yaml ansible/install.yaml -e init=true
#
#   -e init=true        the cluster is new
#   -e binaries=DIR     a folder on the hosts, for --binaries
#   -e firewall=KIND    nftables, firewalld or ufw
#   -e secrets=DIR      the folder of the keys, if not secrets/
#   -e force=true       for --force
#   -e packages=false   install none of the distribution's packages
#
# To change a cluster that runs, use update.yaml, which takes the control planes one at a time.
- name: Install the nodes
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Install
      ansible.builtin.include_tasks: tasks/install.yaml
      vars:
        step: "{{ ['--init'] if init | default(false) | bool else [] }}"
