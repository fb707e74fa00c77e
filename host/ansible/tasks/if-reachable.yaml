- name: See whether the host answers
  ansible.builtin.ping:
  ignore_unreachable: true
  any_errors_fatal: false
  register: answer

- name: Run the installer
  when: answer is reachable
  ansible.builtin.include_tasks: command.yaml
