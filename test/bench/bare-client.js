// Requests with no product around them. The server, its CA file and a token file are the process's first arguments.
import { Buffer } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import process from 'node:process';

const [server, caFile, tokenFile] = process.argv.slice(2);
const authorization = `Bearer ${readFileSync(tokenFile, 'utf8')}`;

export const agent = new Agent({ keepAlive: true, maxSockets: 32, ca: readFileSync(caFile) });
export const METADATA = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

export function send(method, path, accept, body = '', more = {}) {
  const headers = { authorization, accept, 'content-type': 'application/json', 'content-length': body.length, ...more };
  return new Promise((resolve, reject) => {
    const outgoing = request(server + path, { method, agent, headers }, (reply) => {
      const chunks = [];
      reply.on('data', (chunk) => chunks.push(chunk));
      reply.on('end', () =>
        reply.statusCode === 200
          ? resolve(Buffer.concat(chunks))
          : reject(new Error(`${method} ${path}: ${reply.statusCode}`)),
      );
    });
    outgoing.on('error', reject).end(body);
  });
}
