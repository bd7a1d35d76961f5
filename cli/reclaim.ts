#!/usr/bin/env node
import { CommanderError } from 'commander';
import { ConfigError, messageOf } from '../shared/errors.js';
import { keepHeapSmall } from '../shared/heap.js';
import { buildProgram } from './program.js';
import { complain } from './render/terminal.js';

keepHeapSmall();

// `reclaim sweep --apply | head` must not die between a write and its second look.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    for (const line of messageOf(error).split('\n')) complain('error', line);
    process.exitCode = error instanceof ConfigError ? 2 : 1;
  }
}

// A credential plugin or a Pub/Sub call that hangs would keep the process alive after its work is done.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
