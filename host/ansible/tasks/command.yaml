# Ships `host` its own part of the bundle and nothing else, and runs `install.sh host arguments...` there.
# The part stays in /opt/kubeloom, less its keys, for --status and the like.
- name: Ship and run
  vars:
    bundle: "{{ playbook_dir }}/.."
    host_node: "{{ host | replace('_node', '') }}"
    pack: >-
      {{ [host_node, '--about', this_node]
         + (['--secrets', secrets] if secrets is defined else []) }}
  block:
    # The next task shows nothing, not even its errors.
    - name: See that the host's part is at hand
      delegate_to: localhost
      become: false
      ansible.builtin.shell:
        chdir: "{{ bundle }}"
        cmd: sh pack.sh {{ pack | map('quote') | join(' ') }} >/dev/null
      when: secrets is defined or (bundle ~ '/install.sh') is not file
      changed_when: false
      check_mode: false

    - name: Pack the host's part
      delegate_to: localhost
      become: false
      ansible.builtin.shell:
        chdir: "{{ bundle }}"
        executable: bash
        cmd: set -o pipefail; sh pack.sh {{ pack | map('quote') | join(' ') }} | base64
      register: part
      changed_when: false
      check_mode: false
      no_log: true

    # A command's arguments and input would reach the host's journal, so the keys travel as a file.
    - name: Ship it
      delegate_to: "{{ host }}"
      ansible.builtin.copy:
        content: "{{ part.stdout }}"
        dest: /run/kubeloom-part
        mode: "0600"
      diff: false
      check_mode: "{{ ansible_check_mode and '--check' not in arguments }}"
      changed_when: false

    - name: "install.sh {{ host_node }} {{ arguments | join(' ') }}"
      delegate_to: "{{ host }}"
      ansible.builtin.command:
        argv: "{{ ['bash', '-ec', script, 'install.sh', host_node] + arguments }}"
      vars:
        script: |
          trap 'rm -rf /run/kubeloom-part /opt/kubeloom/secrets' EXIT
          rm -rf /opt/kubeloom
          install -d -m 0700 /opt/kubeloom
          base64 -d /run/kubeloom-part | tar -xzf - --no-same-owner -C /opt/kubeloom
          bash /opt/kubeloom/install.sh "$@"
      register: result
      check_mode: "{{ ansible_check_mode and '--check' not in arguments }}"
      changed_when: "'is up to date' not in result.stdout and '--check' not in arguments"

    - name: The installer warns
      ansible.builtin.debug:
        msg: "{{ result.stderr_lines }}"
      when: "'warning: ' in result.stderr | default('') and '--check' not in arguments"
