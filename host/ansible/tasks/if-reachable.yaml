- name: See whether the host answers
  ansible.builtin.ping:
  ignore_unreachable: true
  register: answer

- name: Run the installer
  when: answer is reachable
  ansible.builtin.include_tasks: command.yaml
