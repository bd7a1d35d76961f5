import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import pLimit from 'p-limit';
import * as z from 'zod';
import { type Clock, within } from '../clock.js';
import { ConfigError, messageOf } from '../errors.js';
import { tryParseJson } from '../format/json.js';
import type { ApiServer, Credentials, ExecSettings } from './login.js';

/** Time for a person to log in with a browser and a second factor. */
const LOGIN_MS = 10 * 60_000;

const execCredential = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine((status) => Boolean(status.token) || Boolean(status.clientCertificateData && status.clientKeyData)),
});

/** There is one terminal, so the plugins of several clusters take turns at it. */
const terminal = pLimit(1);

/** While this is true, anything redrawn on the terminal would erase a plugin's prompt. */
export function pluginHasTerminal(): boolean {
  return terminal.activeCount > 0;
}

/** Runs a credential plugin as kubectl does. */
export class ExecPlugin {
  #last: { key: string; credentials: Credentials; expires: number } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly timeoutMs: number,
  ) {}

  /** Credentials with no expiry are kept until `forget`, or a person would be asked to log in again and again. */
  async credentials(settings: ExecSettings, cluster: ApiServer): Promise<Credentials> {
    const key = JSON.stringify([settings, cluster]);
    if (this.#last?.key === key && this.clock.now() < this.#last.expires) return this.#last.credentials;

    const parsed = execCredential.safeParse(tryParseJson(await this.#run(settings, cluster)));
    if (!parsed.success) throw new Error(`${settings.command} printed no ExecCredential with a token or a key pair`);
    const { token, clientCertificateData: cert, clientKeyData: certKey, expirationTimestamp } = parsed.data.status;
    const credentials = {
      ...(token && { token }),
      ...(cert && certKey && { certData: base64(cert), keyData: base64(certKey) }),
    };
    this.#last = { key, credentials, expires: expirationTimestamp ? Date.parse(expirationTimestamp) : Infinity };
    return credentials;
  }

  forget(): void {
    this.#last = undefined;
  }

  async #run(settings: ExecSettings, cluster: ApiServer): Promise<string> {
    const { apiVersion, command, interactiveMode, provideClusterInfo, clusterConfig } = settings;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive) {
      throw new ConfigError(`${command} has interactiveMode: Always, and standard input is not a terminal`);
    }
    const spec = { interactive, ...(provideClusterInfo && { cluster: await describe(cluster, clusterConfig) }) };
    const info = JSON.stringify({ apiVersion, kind: 'ExecCredential', spec });

    // A plugin that reads nothing may still print an address to open, and wait for the browser.
    if (!interactive && !isatty(2)) return output(settings, info, ['ignore', 'pipe'], this.timeoutMs);
    return terminal(output, settings, info, [interactive ? 'inherit' : 'ignore', 'inherit'], LOGIN_MS).catch(
      (error: unknown) => {
        // Trying again would only repeat the prompt that a person has just turned down.
        throw new ConfigError(messageOf(error));
      },
    );
  }
}

async function output(
  { command, args, env, installHint }: ExecSettings,
  info: string,
  [stdin, stderr]: readonly ['ignore' | 'inherit', 'pipe' | 'inherit'],
  timeoutMs: number,
): Promise<string> {
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  const child = spawn(command, args, {
    env: { ...process.env, ...variables, KUBERNETES_EXEC_INFO: info },
    stdio: [stdin, 'pipe', stderr],
  });
  try {
    const [printed, complaint] = [child.stdout, child.stderr].map(async (stream) => (stream ? text(stream) : ''));
    const [stdout = '', lastWords] = await within(timeoutMs, Promise.all([printed, complaint, once(child, 'close')]));
    if (child.exitCode === 0) return stdout;
    throw new Error(`it ended with ${child.signalCode ?? `code ${child.exitCode}`}${lastWords && `: ${lastWords}`}`);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') {
      throw new ConfigError(`the plugin ${command} was not found. ${installHint ?? ''}`);
    }
    throw new Error(`${command}: ${messageOf(error)}`, { cause: error });
  } finally {
    child.kill('SIGKILL');
    // A process that the plugin started may still hold these, which would keep us from exiting.
    for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  }
}

/** The `cluster` of an ExecCredential's spec. */
async function describe(cluster: ApiServer, config: unknown): Promise<object> {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': cluster.caFile ? await readFile(cluster.caFile, 'base64') : cluster.caData,
    'proxy-url': cluster.proxyUrl,
    'disable-compression': cluster.disableCompression || undefined,
    config: config ?? null,
  };
}

function base64(pem: string): string {
  return Buffer.from(pem).toString('base64');
}
