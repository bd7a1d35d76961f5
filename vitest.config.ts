import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Each integration file runs its own API server.
    maxWorkers: 2,
    env: {
      METADATA_SERVER_DETECTION: 'none',
      CHECKPOINT_DISABLE: '1',
      // The sandbox's programs live for seconds, in which eager collection and optimising cost more than they save.
      GOGC: '400',
      JAVA_TOOL_OPTIONS: '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms256m',
    },
    experimental: { fsModuleCache: true },
    projects: [
      { extends: true, test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 30_000 } },
      {
        extends: true,
        test: {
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
