/** Objects for tests to run in a cluster. None is privileged. */

export const BUSYBOX = 'busybox:lab';

/** A pod that logs "hello from NAME" and serves the same on port 8080. */
export function webPod(name: string, node?: string, spec: object = {}) {
  const script = `echo hello from ${name} | tee /tmp/index.html; exec httpd -f -p 8080 -h /tmp`;
  const container = { name: 'web', image: BUSYBOX, args: ['-c', script] };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, labels: { app: name } },
    spec: {
      // Placed by the scheduler, not by nodeName, so that a pod also shows the scheduler at work.
      nodeSelector: node ? { 'kubernetes.io/hostname': node } : {},
      terminationGracePeriodSeconds: 1,
      containers: [container],
      ...spec,
    },
  };
}

/** A NodePort Service in front of the web pod of the same name. */
export function webService(name: string, spec: object = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name },
    spec: { type: 'NodePort', selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }], ...spec },
  };
}

export function configMap(name: string, data: Record<string, string>, labels: Record<string, string> = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default', labels }, data };
}
