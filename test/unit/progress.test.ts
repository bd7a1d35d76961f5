import { expect, it, vi } from 'vitest';
import { withStatusLine } from '../../cli/render/progress.js';
import * as terminal from '../../cli/render/terminal.js';
import * as execPlugin from '../../shared/cluster/exec-plugin.js';

it("the status line leaves a login's prompt standing, and goes on after it", async () => {
  vi.useFakeTimers();
  vi.spyOn(terminal, 'isInteractive').mockReturnValue(true);
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const linesWhile = (prompting: boolean) => {
    write.mockClear();
    vi.spyOn(execPlugin, 'pluginHasTerminal').mockReturnValue(prompting);
    vi.advanceTimersByTime(2000);
    return write.mock.calls.length;
  };

  const [during, after] = await withStatusLine(
    () => [],
    async () => [linesWhile(true), linesWhile(false)],
  );

  expect(during).toBe(0);
  expect(after).toBeGreaterThan(0);
});
