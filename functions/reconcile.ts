import { openEnvelope } from '../shared/events/envelope.js';
import { handleMessage } from '../shared/queue/message.js';
import { serve } from './serve.js';

/** Takes one Pub/Sub push: an event, a recheck or a shard. */
export const reconcile = serve((invocation, body) => handleMessage(invocation, openEnvelope(body)));
