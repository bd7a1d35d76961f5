import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const common = {
  // A worker keeps its modules and its servers from one file to the next, so a test may spy on a module but not mock it.
  isolate: false,
  setupFiles: 'test/sandbox/file-setup.ts',
  experimental: { fsModuleCache: true },
  env: {
    METADATA_SERVER_DETECTION: 'none',
    CHECKPOINT_DISABLE: '1',
    // The sandbox's programs are short-lived, so eager collection and optimising cost more than they save.
    GOGC: '400',
    JAVA_TOOL_OPTIONS: '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms256m',
  },
};

export default defineConfig({
  test: {
    // Tests often wait for a server, so more workers than cores are faster.
    maxWorkers: availableParallelism() + 2,
    experimental: common.experimental,
    projects: [
      { test: { ...common, name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 30_000 } },
      {
        test: {
          ...common,
          name: 'integration',
          include: ['test/{integration,deploy}/**/*.test.ts'],
          globalSetup: 'test/sandbox/global-setup.ts',
          testTimeout: 120_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
