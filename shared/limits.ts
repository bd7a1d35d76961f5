/** Bounds on input, each well above what real clusters bring. docs/configuration.md lists them. */
export const LIMITS = {
  configBytes: 256 * 1024,
  aliasBytes: 1024 * 1024,
  configDepth: 32,
  rules: 256,
  expressionLength: 4096,
  expressionDepth: 64,
  expressionSteps: 1_000_000,
  eventsPerBatch: 10_000,
  messageDepth: 256,
  messageBytes: 32 * 1024 * 1024,
  messageValues: 2_000_000,
  pageBytes: 16 * 1024 * 1024,
  replyBytes: 256 * 1024 * 1024,
} as const;
