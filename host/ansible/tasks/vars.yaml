# The inventory adds this suffix to a name that Ansible would take for a group.
this_node: "{{ inventory_hostname | replace('_node', '') }}"
passing: "{{ groups['is_joining'] + groups['is_leaving'] }}"
control_planes: "{{ groups['control_plane'] | reject('in', passing) | list }}"
control_plane: "{{ (control_planes | select('in', [via, via ~ '_node']) if via is defined else control_planes) | first | default('') }}"
member: "{{ groups['etcd'] | reject('in', passing) | first | default('') }}"
keepers: "{{ [control_plane] + ([member] if 'etcd' in group_names and control_plane not in groups['etcd'] else []) }}"
