import { addAbortListener } from 'node:events';
import { every } from '../clock.js';
import type { ControlPlane } from '../cluster/plane.js';
import { formatDuration } from '../format/duration.js';
import type { Invocation } from '../queue/invocation.js';
import { scanLogged } from '../queue/scan.js';
import { selectPlanes } from '../reconcile/scope/fleet-loop.js';
import type { Scope } from '../reconcile/scope/scope.js';
import { logRemarks } from '../report/sinks/log.js';
import type { Heartbeats } from './heartbeats.js';

const LONGEST_SCAN_MS = 30 * 60_000;
/** A turn that is this overdue is wedged. */
const SLACK_MS = 5 * 60_000;

/** Scans each control plane at the start and at an interval, until the invocation's signal fires. */
export class ScanSchedule {
  /** The control planes that are still at their last scan, and so miss a turn. */
  readonly #running = new Set<string>();

  constructor(
    private readonly invocation: Invocation,
    private readonly scope: Pick<Scope, 'cluster' | 'namespace'>,
    private readonly heartbeats: Heartbeats,
  ) {}

  /** A cluster's loop begins when `ready` says. At the end it doesn't wait for the scans under way, which only read. */
  async run(intervalMs: number, ready: (server: string) => Promise<void> | undefined): Promise<void> {
    const servers = this.invocation.runtime.fleet.serversFor(this.scope.cluster);
    await Promise.all(
      servers.map(async (server) => {
        await ready(server);
        await this.#loop(server, intervalMs);
      }),
    );
  }

  async #loop(server: string, intervalMs: number): Promise<void> {
    const { runtime, signal, log } = this.invocation;
    const loop = `the scan loop of ${server}`;
    await every(intervalMs, runtime.clock, signal, async () => {
      this.heartbeats.beat(loop, intervalMs + LONGEST_SCAN_MS);
      const { planes, errors } = await selectPlanes(runtime, { cluster: this.scope.cluster, server }, signal);
      if (signal.aborted) return;
      logRemarks(log, { errors });
      for (const plane of planes.filter(({ name }) => !this.#running.has(name))) {
        this.#running.add(plane.name);
        void this.#scan(plane).then(() => this.#running.delete(plane.name));
      }
    });
    this.heartbeats.end(loop);
  }

  async #scan(plane: ControlPlane): Promise<void> {
    const { invocation, heartbeats, scope } = this;
    const turn = `the scan of ${plane.name}`;
    const end = new AbortController();
    const tooLong = new Error(`it took more than ${formatDuration(LONGEST_SCAN_MS)}`);
    const timer = setTimeout(() => end.abort(tooLong), LONGEST_SCAN_MS);
    const listening = addAbortListener(invocation.signal, () => end.abort(invocation.signal.reason));
    heartbeats.beat(turn, LONGEST_SCAN_MS + SLACK_MS);
    try {
      await scanLogged(invocation, plane, { namespace: scope.namespace, signal: end.signal });
    } finally {
      clearTimeout(timer);
      listening[Symbol.dispose]();
      heartbeats.end(turn);
    }
  }
}
