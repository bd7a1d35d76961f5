import { eventually } from '../sandbox/index.js';

let stories = 0;

export function title(text: string): void {
  const line = `${++stories}. ${text}`;
  console.log(`\n${line}\n${'─'.repeat(line.length)}`);
}

export const say = (text: string) => console.log(`  ${text}`);

/** Prints what the cluster holds, and fails the demo if that isn't what the story claims. */
export async function show(moment: string, read: () => Promise<string>, expected: string): Promise<void> {
  let seen = '';
  await eventually(async () => (seen = await read()) === expected).catch(() => {
    throw new Error(`expected "${expected}", but the cluster has "${seen}"`);
  });
  console.log(`  ${`${moment}:`.padEnd(8)}${seen}`);
}
