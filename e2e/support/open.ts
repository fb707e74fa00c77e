import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';

/** A real `kubeloom open`. */
export class Opened {
  readonly origin: string;
  readonly secret: string;

  private constructor(
    private readonly process: ChildProcess,
    /** As it was printed. */
    readonly address: string,
  ) {
    this.origin = new URL(address).origin;
    this.secret = address.split('#secret=')[1];
  }

  static start([program, ...args]: string[], env?: NodeJS.ProcessEnv): Promise<Opened> {
    const child = spawn(program, args, { env });
    let said = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => (said += text));
    return new Promise((resolve, reject) => {
      child.on('error', reject).on('close', () => reject(new Error(`kubeloom open ended: ${said}`)));
      child.stdout.setEncoding('utf8').once('data', (line: string) => resolve(new Opened(child, line.trim())));
    });
  }

  async stop(): Promise<void> {
    if (this.process.exitCode !== null || this.process.signalCode !== null) return;
    this.process.kill('SIGTERM');
    await once(this.process, 'exit');
  }
}
