all:
  hosts:
    cp1: {ansible_host: 203.0.113.1, ip: 192.168.5.1}
    bastion: {ansible_host: 203.0.113.9}
  vars:
    ansible_password: hunter2
    kube_version: v1.33.4
  children:
    kube-master:
      hosts:
        cp1:
    etcd:
      children:
        kube-master:
    kube-node:
      children:
        gpu:
          hosts:
            w1:
              ansible_host: 192.168.5.11
            w2:
              ansible_port: 2222
              ip: 192.168.5.12
              node_taints: [gpu:NoSchedule]
          vars:
            node_labels: {accelerator: a100}
