import { expect, test } from '../support/lab';
import { eventually } from '../support/process';
import { answerTo, diskState, expectDone, expectRefused, installer } from './observe';

test("the distribution's packages are installed, but only by a run that may", async ({ lab }) => {
  const [w1] = await lab.boot(['w1'], { debian: 12 });
  const absent = [21, 22].map((last) => ({ name: `cp${last}`, address: `10.77.0.${last}`, roles: 'control-plane' }));
  await w1.ship(await lab.render({ nodes: [...absent, w1.node('worker')] }));
  await w1.run('dpkg --remove curl');
  const before = await diskState(w1);

  await test.step('the others name what is missing', async () => {
    for (const option of ['--check', '--dry-run']) {
      expectDone(await installer(w1, option), 'would install the missing 4 packages: curl haproxy iptables nftables');
    }
    for (const options of [['--no-packages'], ['--binaries', '/tmp'], ['--check', '--no-packages']]) {
      expectRefused(await installer(w1, ...options), /the program nft is missing\.\n {2}Run: apt-get install nftables/);
    }
  });

  await test.step('a host that is unfit for another reason gets none', async () => {
    await w1.run('systemd-run -q --unit=squatter busybox httpd -f -p 10250');
    await eventually(async () => expect(await w1.run('ss -ltn')).toContain(':10250'));
    expectRefused(await installer(w1), '1 problem found. Nothing was changed.');
    await w1.run('systemctl stop squatter');
    expect(await diskState(w1)).toBe(before);
  });

  await test.step("dnf is asked for its own family's names, and its failure stops the run", async () => {
    await w1.write('/root/rhel/dnf', '#!/bin/sh\necho "dnf $*"; exit 1\n', '755');
    const asRhel = `mv /etc/debian_version .; trap 'mv /root/debian_version /etc' EXIT; PATH=/root/rhel:$PATH`;
    const answer = await answerTo(w1, `${asRhel}; ${w1.installScript()}`);
    expectRefused(answer, /dnf install --assumeyes .* curl haproxy iptables-nft nftables\n.*could not be installed/);
  });

  await test.step("a real run waits for each of apt's locks", async () => {
    const hold = (file: string, seconds: number) =>
      `systemd-run -q python3 -c 'import fcntl, time; f = open("${file}", "w"); fcntl.lockf(f, fcntl.LOCK_EX); time.sleep(${seconds})'`;
    await w1.run(`${hold('/var/lib/apt/lists/lock', 10)}; ${hold('/var/lib/dpkg/lock-frontend', 18)}`);
    await eventually(async () => expect(await w1.run('lslocks')).toMatch(/(?=[^]*lists\/lock)(?=[^]*lock-frontend)/));
    expectDone(await installer(w1), /installing 4 packages.*\nwaiting for another program to finish with apt/);
    await eventually(() => w1.run('systemctl is-active kube-haproxy'));
    expect(await w1.run('systemctl show --value -p ActiveState,UnitFileState haproxy')).toBe('inactive\ndisabled');
    expect(await w1.install(lab.bundle)).not.toContain('package');
  });
});
