import { expect } from '@playwright/test';
import { test } from '../support/bundle';
import { attempt, bash, quote, run } from '../support/process';
import { sized } from '../support/server';
import { KUBELOOM, kubernetesProgram } from '../support/tools';

const kubeloom = quote(KUBELOOM);

for (const key of ['rsa:2048', 'ec -pkeyopt ec_paramgen_curve:P-384']) {
  test(`an organisation's CA (${key}) signs our three, and its other certificates get no access`, async ({
    bundle,
  }) => {
    await bundle.render(sized(2));
    const sh = (script: string) => run(bash(script), { cwd: bundle.path('..') });
    const sign = 'openssl x509 -req -CA org.crt -CAkey org.key -days 900';
    await sh(`
      openssl req -x509 -newkey ${key} -nodes -subj /CN=org -days 999 -keyout org.key -out org.crt -addext keyUsage=keyCertSign
      ${kubeloom} secrets request bundle -o requests
      for name in ca etcd-ca front-proxy-ca; do
        ${sign} -copy_extensions copy -in requests/$name.csr | cat - org.crt >$name.crt
      done
      ${sign} -in requests/ca.csr -out no-ca.crt
      openssl req -new -newkey rsa:2048 -nodes -subj /O=system:masters/CN=other -keyout other.key | ${sign} -out other.crt`);
    await expect(sh(`${kubeloom} secrets adopt bundle org.crt`)).rejects.toThrow("this cluster's requests");
    await expect(sh(`${kubeloom} secrets adopt bundle no-ca.crt`)).rejects.toThrow('CA:TRUE');
    await sh(`${kubeloom} secrets adopt bundle ca.crt etcd-ca.crt front-proxy-ca.crt`);
    await bundle.render(sized(3));

    const host = 'bundle/secrets/nodes/n0';
    for (const [ca, leaf] of [
      ['ca', 'apiserver'],
      ['etcd-ca', 'etcd-peer'],
      ['front-proxy-ca', 'front-proxy-client'],
    ]) {
      await sh(`openssl verify -x509_strict -CAfile org.crt -untrusted ${host}/${ca}.crt ${host}/${leaf}.crt`);
      await sh(`openssl verify -partial_chain -CAfile ${host}/${ca}.crt ${host}/${leaf}.crt`);
      await expect(sh(`openssl verify -partial_chain -CAfile ${host}/${ca}.crt other.crt`)).rejects.toThrow(
        'local issuer',
      );
    }

    await test.step('it signs their successors too, before any host is to have them', async () => {
      const rotate = `${kubeloom} secrets rotate bundle --by-hand`;
      const trusted = () => bundle.read('secrets/nodes/n0/ca.crt').match(/BEGIN/g)?.length;
      await expect(sh(rotate)).rejects.toThrow('must sign the new ones');
      await sh(`cp ${host}/apiserver.crt old.crt; ${kubeloom} secrets request bundle -o next
        for name in ca etcd-ca front-proxy-ca; do ${sign} -copy_extensions copy -in next/$name.csr -out $name.crt; done
        ${kubeloom} secrets adopt bundle ca.crt etcd-ca.crt`);
      await expect(sh(rotate)).rejects.toThrow('must sign the new ones');
      await sh(`${kubeloom} secrets adopt bundle front-proxy-ca.crt`);
      expect(trusted()).toBe(1);
      for (const [count, flags] of [
        [2, ''],
        [2, ''],
        [2, '--done 1'],
        [1, '--done 2'],
      ] as const) {
        await sh(`${rotate} ${flags}`);
        expect(trusted()).toBe(count);
        await sh(`openssl verify -x509_strict -CAfile org.crt -untrusted ${host}/ca.crt ${host}/apiserver.crt`);
      }
      await expect(sh(`${rotate} --done 2`)).rejects.toThrow('does not hold round 2');
      await expect(sh(`openssl verify -partial_chain -CAfile ${host}/ca.crt old.crt`)).rejects.toThrow('local issuer');
    });
  });
}

test("a person's kubeconfig has their name, all their groups and a short life", async ({ bundle }) => {
  await bundle.render(sized(1));
  const issue = `${kubeloom} secrets kubeconfig bundle --name 'Ann, Jr.' --group dev --group ops --hours 2 >ann.kubeconfig`;
  const read = `${kubernetesProgram('kubectl')} --kubeconfig ann.kubeconfig config view --raw -o 'jsonpath={.users[0].user.client-certificate-data}'`;
  const input = await run(bash(`${issue}; ${read} | base64 -d`), { cwd: bundle.path('..') });
  const openssl = (...args: string[]) => attempt(['openssl', ...args], { input });
  expect((await openssl('x509', '-noout', '-subject', '-nameopt', 'RFC2253')).stdout).toBe(
    'subject=CN=Ann\\, Jr.,O=ops,O=dev\n',
  );
  expect((await openssl('verify', '-purpose', 'sslclient', '-CAfile', bundle.path('secrets/ca/ca.crt'))).status).toBe(
    0,
  );
  expect((await openssl('x509', '-checkend', '3600')).status).toBe(0);
  expect((await openssl('x509', '-checkend', '7300')).status).toBe(1);
});
