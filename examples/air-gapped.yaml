# No way out: programs come from your mirror, images from your registry, and DNS needs no image at all.
name: airgap
kubernetesVersion: 1.37.3
podNetwork: routes

downloads: {mirror: "https://mirror.example.net/downloads"}
dns: {mode: host, upstreams: [172.16.0.53]}

containerd:
  pauseImage: registry.example.net/pause:3.10.2
  registryMirrors:
    _default: ["https://registry.example.net"]

nodes:
  - {name: cp1, address: 172.16.0.10, roles: [control-plane]}
  - {name: worker1, address: 172.16.0.21, roles: [worker]}
  - {name: worker2, address: 172.16.0.22, roles: [worker]}
