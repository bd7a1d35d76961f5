// The least that a reader must do: these documents and lists, gzipped and parsed, and nothing with them. The last argument is the JSON of
// steps, which follow each other. The lists of one step run side by side. It prints how many objects it has read.
import process from 'node:process';
import { gunzipSync } from 'node:zlib';
import { agent, METADATA, send } from './bare-client.js';

let objects = 0;

async function list({ path, whole }) {
  for (let token = ''; token !== undefined;) {
    const accept = whole ? 'application/json' : METADATA;
    const page = `${path}?limit=2000&continue=${encodeURIComponent(token)}`;
    const bytes = await send('GET', page, accept, '', { 'accept-encoding': 'gzip' });
    // The server leaves a short reply as it is.
    const { items, metadata } = JSON.parse(bytes[0] === 0x1f ? gunzipSync(bytes) : bytes);
    objects += items?.length ?? 0;
    token = metadata?.continue || undefined;
  }
}

for (const step of JSON.parse(process.argv.at(-1))) await Promise.all(step.map(list));
process.stdout.write(String(objects));
agent.destroy();
