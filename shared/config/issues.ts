import type * as z from 'zod';

export interface ConfigIssue {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

/** One plain sentence for each thing that zod found, at the key that it is about. Parse with `reportInput`. */
export function problemsOf(issues: readonly z.core.$ZodIssue[], base: readonly PropertyKey[] = []): ConfigIssue[] {
  return issues.flatMap((issue): ConfigIssue[] => {
    const path = [...base, ...issue.path];
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.map((key) => ({ path: [...path, key], message: `unknown key "${key}"` }));
    }
    if (issue.input === undefined && (issue.code === 'invalid_type' || issue.code === 'invalid_union')) {
      return [{ path, message: 'is missing' }];
    }
    if (issue.code === 'invalid_union') {
      // The alternative that is of the right type is the one that was meant.
      const meant = issue.errors.find(
        (found) => !found.some(({ code, path }) => code === 'invalid_type' && !path.length),
      );
      if (meant) return problemsOf(meant, path);
    }
    return [{ path, message: issue.message.replace(/^Invalid (input|option): /, '') }];
  });
}

export function formatProblem({ path, message }: ConfigIssue): string {
  const place = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  return place ? `${place.replace(/^\./, '')}: ${message}` : message;
}

/** For input that isn't worth a list of its faults. */
export function firstProblem(issues: readonly z.core.$ZodIssue[]): string {
  return problemsOf(issues.slice(0, 1)).map(formatProblem).join();
}
