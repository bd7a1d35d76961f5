import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { eventually } from './eventually.js';
import { tempDir } from './temp.js';
import { afterExit } from './watchdog.js';

export interface ChildOptions {
  env?: Record<string, string | undefined>;
  input?: string | Buffer;
  /** The child's empty home directory by default. */
  cwd?: string;
}

export interface Exit {
  /** Null when a signal ended the process. */
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface Child {
  pid: number;
  readonly stdout: string;
  readonly stderr: string;
  /** Both streams so far, in the order they arrived. */
  readonly output: string;
  done: Promise<Exit>;
  kill(signal?: NodeJS.Signals): void;
  /** Waits until `ready` holds. If the process ends or time runs out, stops it and fails with its last words. */
  until(ready: () => boolean | Promise<boolean>, interval?: number): Promise<void>;
  stop(): Promise<void>;
}

/** Starts a process that cannot outlive this one, and that sees none of the developer's credentials or settings. */
export function startChild(program: string, args: string[], { env, input, cwd }: ChildOptions = {}): Child {
  const home = tempDir();
  const child = spawn(program, args, { cwd: cwd ?? home, env: { ...cleanEnv(home), ...env } });
  if (child.pid) child.once('exit', afterExit('kill -KILL "$1"', String(child.pid)));
  child.stdin.on('error', () => {}).end(input);

  const text = { stdout: '', stderr: '', output: '' };
  const record = (stream: 'stdout' | 'stderr') => (chunk: string) => {
    text[stream] += chunk;
    text.output += chunk;
  };
  child.stdout.setEncoding('utf8').on('data', record('stdout'));
  child.stderr.setEncoding('utf8').on('data', record('stderr'));
  child.on('error', (error) => record('stderr')(error.message));

  const ended = new AbortController();
  const done = new Promise<Exit>((resolve) => {
    child.on('close', (code, signal) => {
      ended.abort(new Error(`it ended with ${signal ?? code}`));
      resolve({ code, signal, stdout: text.stdout, stderr: text.stderr });
    });
  });

  const kill = (signal?: NodeJS.Signals) => void child.kill(signal);
  const stop = async () => {
    // Nothing here is worth a graceful shutdown, and kube-apiserver's takes a minute while watches are open.
    kill('SIGKILL');
    await done;
  };
  const until: Child['until'] = async (ready, interval) => {
    try {
      await eventually(ready, { timeout: 90_000, interval, signal: ended.signal });
    } catch (cause) {
      await stop();
      throw new Error(`${basename(program)} did not start:\n${text.output.slice(-4000)}`, { cause });
    }
  };
  return Object.assign(text, { pid: child.pid ?? NaN, done, kill, until, stop });
}

function cleanEnv(home: string): NodeJS.ProcessEnv {
  const { PATH, TMPDIR, LANG, TZ, JAVA_HOME, JAVA_TOOL_OPTIONS, GOGC } = process.env;
  return {
    ...{ PATH, TMPDIR, LANG, TZ, JAVA_HOME, JAVA_TOOL_OPTIONS, GOGC },
    HOME: home,
    XDG_STATE_HOME: `${home}/state`,
    // Or Google's libraries probe for a metadata server, and Terraform calls home.
    METADATA_SERVER_DETECTION: 'none',
    CHECKPOINT_DISABLE: '1',
  };
}
