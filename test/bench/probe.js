// Preloaded into the process under measurement, which needs no hook of its own.
import process from 'node:process';

process.on('SIGUSR2', () => {
  globalThis.gc();
  process.stderr.write(`peakKiB=${process.resourceUsage().maxRSS} heapUsed=${process.memoryUsage().heapUsed}\n`);
});
process.on('exit', () => {
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  process.stderr.write(`cpuSeconds=${(userCPUTime + systemCPUTime) / 1e6} maxRssKiB=${maxRSS}\n`);
});
