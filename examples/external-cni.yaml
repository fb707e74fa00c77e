# Dual-stack, for Cilium in place of both flannel and kube-proxy. Add its chart to `addons.charts`.
name: cilium
kubernetesVersion: 1.37.3
podNetwork: external
clusterCidr: [10.244.0.0/16, "fd00:10:244::/56"]
serviceCidr: [10.96.0.0/16, "fd00:10:96::/112"]

proxy: {enable: false}
firewall: {extraTcpPorts: [4240], extraUdpPorts: [8472]}

nodes:
  - {name: cp1, address: [192.168.1.10, "fd00::10"], roles: [control-plane]}
  - {name: worker1, address: [192.168.1.21, "fd00::21"], roles: [worker]}
  - {name: worker2, address: [192.168.1.22, "fd00::22"], roles: [worker]}
