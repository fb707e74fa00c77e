import { expect } from '@playwright/test';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { examples, test } from '../support/bundle';
import { attempt } from '../support/process';

const AUTHORITIES = ['ca', 'etcd-ca', 'front-proxy-ca'];
const PURPOSES = { sslserver: /^(apiserver|etcd-peer|.*-server)$/, sslclient: /^(?!apiserver$|kube.*-server$)/ };

const nameOf = (file: string) => basename(file, '.crt');

function authorityOf(file: string): string {
  if (nameOf(file).includes('etcd')) return 'etcd-ca';
  return nameOf(file).startsWith('front-proxy') ? 'front-proxy-ca' : 'ca';
}

for (const example of examples()) {
  test(`OpenSSL strictly accepts each certificate of ${example.name}, for its purpose only`, async ({ bundle }) => {
    await bundle.render(example.text);
    const leaves = readdirSync(bundle.path('secrets/nodes'), { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.crt') && !nameOf(file).endsWith('ca'))
      .map((file) => `secrets/nodes/${file}`);
    expect(leaves).not.toEqual([]);

    for (const authority of AUTHORITIES) {
      for (const [purpose, names] of Object.entries(PURPOSES)) {
        const trust = ['-no-CApath', '-no-CAstore', '-CAfile', `secrets/ca/${authority}.crt`];
        const verify = ['openssl', 'verify', '-x509_strict', '-purpose', purpose, ...trust, ...leaves];
        const { stdout } = await attempt(verify, { cwd: bundle.folder });
        expect(stdout.match(/.*(?=: OK$)/gm)?.filter(Boolean) ?? [], `${authority}, ${purpose}`).toEqual(
          leaves.filter((file) => authorityOf(file) === authority && names.test(nameOf(file))),
        );
      }
    }

    const keys = leaves.map((file) => bundle.read(file.replace(/crt$/, 'key')));
    const matches = (file: string, index: number) =>
      new X509Certificate(bundle.read(file)).checkPrivateKey(createPrivateKey(keys[index]));
    expect(leaves.filter(matches)).toEqual(leaves);
    expect(new Set(keys).size, 'no key serves twice').toBe(keys.length);
  });
}
