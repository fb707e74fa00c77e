# Has each host check the bundle, and puts it into a group for each trait that it reports.
- name: Check
  ansible.builtin.include_tasks: install.yaml
  vars:
    host: "{{ inventory_hostname }}"
    step: [--check, --json]

- name: Sort the host
  vars:
    survey: "{{ result.stdout_lines | map('from_json') | selectattr('event', 'eq', 'survey') | first }}"
    traits:
      is_joining: "{{ survey.joins }}"
      is_moving: "{{ survey.moves }}"
      is_upgrading: "{{ survey.upgrade or upgrade | default(false) | bool }}"
      is_draining: "{{ survey.drain and drain | default(true) | bool }}"
  ansible.builtin.group_by:
    key: "{{ item }}"
  loop: "{{ traits | list }}"
  when: traits[item] | bool
  changed_when: false

# A worker that failed is left out, unless the others would then go ahead of it.
- name: See that the rest can go on
  vars:
    failed: "{{ ansible_play_hosts_all | reject('in', ansible_play_hosts) | list }}"
  ansible.builtin.assert:
    that: failed | reject('in', [] if groups['is_upgrading'] else groups['workers']) | list == []
    fail_msg: Nothing was changed, since {{ failed | join(', ') }} did not pass the check. --limit leaves hosts out.
    quiet: true
