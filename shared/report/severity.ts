/** Gravest first. A `critical` problem blocks others. */
export const SEVERITIES = ['critical', 'warning', 'info'] as const;

export type ProblemSeverity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: ProblemSeverity, least: ProblemSeverity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(least);
}

export function countBySeverity(items: readonly { severity: ProblemSeverity }[]): Record<ProblemSeverity, number> {
  const counts = { critical: 0, warning: 0, info: 0 };
  for (const { severity } of items) counts[severity]++;
  return counts;
}
