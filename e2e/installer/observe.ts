/** Ways to see what an install did to a host, none of which relies on the installer's own word. */
import { expect } from '@playwright/test';
import type { Host } from '../support/host';
import type { Lab } from '../support/lab';
import { eventually, quote } from '../support/process';

export const PKI = '/etc/kubernetes/pki';

export interface Answer {
  status: number | null;
  said: string;
}

/** Runs a script whatever its exit status, and gives both its outputs as an operator sees them. */
export async function answerTo(host: Host, script: string): Promise<Answer> {
  const { status, stdout } = await host.attempt(`exec 2>&1; ${script}`);
  return { status, said: stdout };
}

export const installer = (host: Host, ...args: string[]) => answerTo(host, host.installScript(...args));

export function expectDone({ status, said }: Answer, words: string | RegExp = ''): void {
  expect(status, said).toBe(0);
  expect(said).toMatch(words);
}

export function expectRefused({ status, said }: Answer, words: string | RegExp): void {
  expect(status, said).toBe(1);
  expect(said).toMatch(words);
}

export const healthy = (...hosts: Host[]) =>
  Promise.all(hosts.map((host) => eventually(async () => expectDone(await installer(host, '--status')))));

/** Every file and folder that an install could touch, with whatever a write or a chmod would change. */
export const diskState = (host: Host) =>
  host.run(`find /etc /usr/local /opt /var/lib/kubeloom -path /opt/lab -prune \
    -o -type d -printf '%p\\n' -o -printf '%p %i %s %C@\\n' 2>/dev/null | sort || true`);

const UNIT_STARTED = 'MESSAGE_ID=39f53479d3a045ac8e11786248231fbf';
const UNIT_EXITED_AND_RETURNS = 'MESSAGE_ID=5eb03494b6584870a536b337290809b3';
/** These exit by design when their apiserver is away for longer than their lease allows. No install asks for that. */
const LEADERS = ['kube-controller-manager.service', 'kube-scheduler.service'];

async function watchRestarts(host: Host): Promise<() => Promise<string[]>> {
  const running = await host.run(`cd /etc/systemd/system; for unit in *.service; do
    if [ ! -L "$unit" ] && systemctl -q is-active "$unit"; then echo "$unit"; fi; done`);
  const cursor = await host.run(`journalctl --sync; journalctl -q -n0 --show-cursor | sed 's/^-- cursor: //'`);
  return async () => {
    // A path unit acts a second after its file has changed.
    await host.run('sleep 2');
    await eventually(async () => expect(await host.run('systemctl list-jobs --no-legend')).not.toContain('.service'));
    const unitsIn = async (message: string) => {
      const log = await host.run(`journalctl --sync; journalctl -q --after-cursor=${quote(cursor)} -o json ${message}`);
      return [...log.matchAll(/"UNIT":"([^"]+)"/g)].map(([, unit]) => unit);
    };
    const started = await unitsIn(UNIT_STARTED);
    for (const unit of await unitsIn(UNIT_EXITED_AND_RETURNS)) {
      if (LEADERS.includes(unit) && started.includes(unit)) started.splice(started.indexOf(unit), 1);
    }
    return started.filter((unit) => running.split('\n').includes(unit)).sort();
  };
}

/** For each host, the services that ran before and that systemd started again: twice in the list if it did so twice. */
export async function restartsDuring(hosts: Host[], action: () => Promise<unknown>): Promise<Record<string, string[]>> {
  const watches = await Promise.all(hosts.map(watchRestarts));
  await action();
  const restarts = await Promise.all(watches.map((finish) => finish()));
  const entries = hosts.map((host, index) => [host.name, restarts[index]] as const);
  return Object.fromEntries(entries.filter(([, units]) => units.length > 0));
}

/** etcdctl on a host, against its own member. With these flags it also works where format 1 installed it. */
export const etcdctl = (host: Host, args: string) =>
  host.run(`etcdctl --endpoints=https://127.0.0.1:2379 --cacert=${PKI}/etcd-ca.crt \
    --cert=${PKI}/etcd-client.crt --key=${PKI}/etcd-client.key ${args}`);

/** The names of the members that have a vote. */
export async function etcdVoters(host: Host): Promise<string[]> {
  const rows = (await etcdctl(host, 'member list')).split('\n').map((row) => row.split(', '));
  return rows
    .filter((row) => row[5] === 'false')
    .map((row) => row[2])
    .sort();
}

export const logs = (host: Host, unit: string, words: string | RegExp) =>
  eventually(async () => expect(await host.journal(unit)).toMatch(words));

/** Does a connection from outside get through to this port? */
export const reaches = async (lab: Lab, host: Host, port: number) =>
  (await lab.attempt(`timeout 3 bash -c ': <>/dev/tcp/${host.address}/${port}'`)).status === 0;
