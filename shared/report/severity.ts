/** Gravest first. A `critical` problem blocks others. */
export const SEVERITIES = ['critical', 'warning', 'info'] as const;

export type ProblemSeverity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: ProblemSeverity, least: ProblemSeverity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(least);
}
