import { afterAll, vi } from 'vitest';

// The next file runs in this same process.
afterAll(() => void vi.restoreAllMocks().unstubAllEnvs().useRealTimers());
