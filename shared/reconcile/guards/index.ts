import { brake } from './brake.js';
import { confirm } from './confirm.js';
import type { Guard } from './guard.js';
import { memory } from './memory.js';
import { memoryCurrent } from './memory-current.js';
import { ownerStays } from './owner-stays.js';
import { pause } from './pause.js';
import { plan } from './plan.js';
import { proof } from './proof.js';
import { system } from './system.js';
import { volumes } from './volumes.js';

/**
 * What stands between a record whose owners are gone and its release, in order. `reclaim explain` prints the answers.
 * `plan` reads the cluster's id, which findings carry from there on, and `brake` also counts what `memory` has made wait.
 */
export const GUARDS: readonly Guard[] = [
  system,
  pause,
  plan,
  proof,
  volumes,
  memory,
  confirm,
  brake,
  memoryCurrent,
  ownerStays,
];
