# Three control planes, so that any one can fail. Each host finds a working one through its own HAProxy.
name: production
kubernetesVersion: 1.37.3

etcd:
  snapshots: {schedule: hourly, keep: 48}

groups:
  gpu:
    kubelet:
      labels: {accelerator: nvidia}
      taints: ["nvidia.com/gpu=present:NoSchedule"]

nodes:
  - {name: cp1, address: 10.0.0.11, roles: [control-plane]}
  - {name: cp2, address: 10.0.0.12, roles: [control-plane]}
  - {name: cp3, address: 10.0.0.13, roles: [control-plane]}
  - {name: worker1, address: 10.0.0.21, roles: [worker]}
  - {name: worker2, address: 10.0.0.22, roles: [worker]}
  - {name: gpu1, address: 10.0.0.31, roles: [worker], groups: [gpu]}
