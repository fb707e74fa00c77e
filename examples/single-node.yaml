# One machine that is its own control plane and worker.
name: single
kubernetesVersion: 1.37.3

addons:
  storage: {enable: true}

nodes:
  - {name: node1, address: 192.168.1.10, roles: [control-plane, worker]}
