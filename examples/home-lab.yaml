# One control plane and two workers.
name: homelab
kubernetesVersion: 1.37.3

addons:
  storage: {enable: true}

nodes:
  - {name: cp1, address: 192.168.1.10, roles: [control-plane]}
  - {name: worker1, address: 192.168.1.21, roles: [worker]}
  - {name: worker2, address: 192.168.1.22, roles: [worker]}
