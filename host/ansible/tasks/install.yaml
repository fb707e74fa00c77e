# Runs install.sh on `host`, with the options in `step` and those given with -e.
- name: Run the installer
  ansible.builtin.include_tasks: command.yaml
  vars:
    arguments: >-
      {{ step
         + (['--binaries', binaries] if binaries is defined else [])
         + (['--firewall', firewall] if firewall is defined else [])
         + (['--force'] if force | default(false) | bool else [])
         + ([] if packages | default(true) | bool else ['--no-packages']) }}
