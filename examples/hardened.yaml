# An audit log, encrypted pod traffic, etcd on hosts of its own, and CA keys that stay in the bundle.
name: hardened
kubernetesVersion: 1.37.3

keepalived: {virtualAddress: 10.0.0.10}
flannel: {backend: wireguard}
pki: {caKeysOnControlPlanes: false}

apiserver:
  allowPrivileged: false
  enableAdmissionPlugins: [NodeRestriction, AlwaysPullImages, DenyServiceExternalIPs]
  audit: {enable: true}
  extraOpts: {tls-min-version: VersionTLS13}

kubelet:
  extraConfig: {seccompDefault: true, podPidsLimit: 4096}

nodes:
  - {name: etcd1, address: 10.0.0.5, roles: [etcd]}
  - {name: etcd2, address: 10.0.0.6, roles: [etcd]}
  - {name: etcd3, address: 10.0.0.7, roles: [etcd]}
  - {name: cp1, address: 10.0.0.11, roles: [control-plane]}
  - {name: cp2, address: 10.0.0.12, roles: [control-plane]}
  - {name: worker1, address: 10.0.0.21, roles: [worker]}
  - {name: worker2, address: 10.0.0.22, roles: [worker]}
