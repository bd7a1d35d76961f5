import pLimit from 'p-limit';
import type { ControlPlane } from '../cluster/plane.js';
import { messageOf } from '../errors.js';
import { formatDuration } from '../format/duration.js';
import type { Invocation } from '../queue/invocation.js';
import { scanLogged } from '../queue/scan.js';
import type { Scope } from '../reconcile/scope.js';
import type { Heartbeats } from './heartbeats.js';

/** Each scan holds an inventory, so this bounds the memory. */
const READING_AT_ONCE = 4;
/** A scan that has read nothing for this long leaves its slot to the next, so clusters that hang delay no others. */
const STALL_MS = 1000;
const LONGEST_SCAN_MS = 30 * 60_000;
/** A turn that is this overdue is wedged. */
const SLACK_MS = 5 * 60_000;

/** Scans each control plane at the start and at an interval, until the invocation's signal fires. */
export class ScanSchedule {
  readonly #slots = pLimit(READING_AT_ONCE);
  /** The control planes that are still at their last scan, and so miss a turn. */
  readonly #running = new Set<string>();

  constructor(
    private readonly invocation: Invocation,
    private readonly scope: Pick<Scope, 'cluster' | 'namespace'>,
    private readonly heartbeats: Heartbeats,
  ) {}

  /** It doesn't wait for the scans under way, which only read. */
  async run(intervalMs: number): Promise<void> {
    const servers = ['every cluster'];
    await Promise.all(servers.map((server) => this.#loop(server, intervalMs)));
  }

  async #loop(server: string, intervalMs: number): Promise<void> {
    const { runtime, signal, log } = this.invocation;
    const { clock, fleet } = runtime;
    const loop = `the scan loop of ${server}`;
    while (!signal.aborted) {
      const startedAt = clock.now();
      this.heartbeats.beat(loop, intervalMs + LONGEST_SCAN_MS);
      const { planes, failures } = await fleet.select(this.scope.cluster, signal);
      for (const { cluster, error } of signal.aborted ? [] : failures)
        log('ERROR', `cannot read the projects: ${messageOf(error)}`, { event: 'error', cluster });
      for (const plane of planes.filter(({ name }) => !this.#running.has(name))) {
        this.#running.add(plane.name);
        void this.#inSlot((onProgress) => this.#scan(plane, onProgress)).then(() => this.#running.delete(plane.name));
      }
      // The clock may have been set back meanwhile.
      await clock.sleep(Math.min(intervalMs, Math.max(0, startedAt + intervalMs - clock.now())), signal);
    }
    this.heartbeats.end(loop);
  }

  async #inSlot(work: (onProgress: () => void) => Promise<void>): Promise<void> {
    const free = await new Promise<() => void>((enter) => void this.#slots(() => new Promise<void>(enter)));
    const stall = setTimeout(free, STALL_MS);
    try {
      await work(() => stall.refresh());
    } finally {
      clearTimeout(stall);
      free();
    }
  }

  async #scan(plane: ControlPlane, onProgress: () => void): Promise<void> {
    const { invocation, heartbeats, scope } = this;
    if (invocation.signal.aborted) return;
    const turn = `the scan of ${plane.name}`;
    const timeUp = new AbortController();
    const timer = setTimeout(
      () => timeUp.abort(new Error(`it took ${formatDuration(LONGEST_SCAN_MS)}`)),
      LONGEST_SCAN_MS,
    );
    const signal = AbortSignal.any([invocation.signal, timeUp.signal]);
    heartbeats.beat(turn, LONGEST_SCAN_MS + SLACK_MS);
    try {
      await scanLogged(invocation, plane, { namespace: scope.namespace, onProgress, signal });
    } finally {
      clearTimeout(timer);
      heartbeats.end(turn);
    }
  }
}
