import { isObject } from '../format/json.js';
import { valueAt } from '../format/path.js';
import type { ControlPlane } from './plane.js';

/** As `kubectl auth whoami` asks. Servers before 1.28 can't say, and nothing depends on it. */
export async function whoAmI({ connection }: ControlPlane, signal: AbortSignal): Promise<string | undefined> {
  const apiVersion = 'authentication.k8s.io/v1';
  const body = { apiVersion, kind: 'SelfSubjectReview' };
  const review = await connection
    .send({ method: 'POST', path: `/apis/${apiVersion}/selfsubjectreviews`, body, signal }, isObject)
    .catch(() => undefined);
  const user = valueAt(review, ['status', 'userInfo', 'username']);
  return typeof user === 'string' ? user : undefined;
}
