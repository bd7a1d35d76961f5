import { PRODUCT } from '../../../version.js';
import type { Format } from './news.js';

/** A CloudEvent in structured mode, within the size that every intermediary must carry. */
export const cloudEvent: Format = {
  contentType: 'application/cloudevents+json; charset=utf-8',
  mostBytes: 64_000,
  most: { causes: 100, concerns: 1000 },
  gapMs: 0,
  render: ({ id, time, ...data }) => ({
    specversion: '1.0',
    id,
    source: `/${PRODUCT}/clusters/${encodeURIComponent(data.cluster)}`,
    type: `${PRODUCT}.news.v1`,
    subject: data.topic,
    time,
    datacontenttype: 'application/json',
    data,
  }),
};
