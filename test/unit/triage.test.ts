import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../shared/config/load.js';
import { reasonToIgnore } from '../../shared/scan/triage.js';

const widget = {
  ...{ id: 'abc', type: 'stuck-finalizer', cluster: 'milo/orchard' },
  object: { group: 'example.com', kind: 'Widget', namespace: 'shop', name: 'cart' },
};
const namespace = { ...widget, type: 'stuck-namespace', object: { group: '', kind: 'Namespace', name: 'shop' } };
const NOW = Date.parse('2027-06-30T23:59:00Z');

const entries = (entry: string) => parseConfig(`scan:\n  ignore:\n    - { ${entry} }`).scan.ignore;

describe('scan.ignore', () => {
  it.each([
    ['id: abc', true, true],
    ['id: abd', false, false],
    ['type: stuck-finalizer', true, false],
    ['namespace: shop', true, true],
    ['namespace: "sh*", name: cart', true, false],
    ['namespace: shop, name: basket', false, false],
    ['cluster: "milo/*"', true, true],
    ['cluster: milo', false, false],
    ['kind: Widget', true, false],
    ['kind: Widget.example.com', true, false],
    ['kind: Widget.example.org', false, false],
    ['id: abc, until: 2027-06-30', true, true],
    ['id: abc, until: 2027-06-29', false, false],
    ['id: abc, until: "2027-06-30T12:00:00Z"', false, false],
  ])('%s', (entry, ...expected) => {
    const reasons = [widget, namespace].map((each) => reasonToIgnore(each, entries(`${entry}, reason: known`), NOW));
    expect(reasons).toEqual(expected.map((isIgnored) => (isIgnored ? 'known' : undefined)));
  });

  it.each([
    ['id: abc', 'scan.ignore[0].reason: is missing'],
    ['id: abc, reason: " "', 'scan.ignore[0].reason'],
    ['reason: all of it', 'needs at least one of id, type, cluster, namespace, kind, name'],
    ['type: stuck, reason: x', 'stuck-finalizer'],
    ['kind: widgets, reason: x', 'expected a kind such as Widget'],
    ['id: 1234567890123456, reason: x', 'in quotes'],
    ['id: abc, reason: x, until: 2027-02-30', 'expected a date such as 2027-06-30'],
    ['id: abc, reason: x, until: 30.06.2027', 'expected a date such as 2027-06-30'],
  ])('refuses %s', (entry, message) => expect(() => entries(entry)).toThrow(message));
});
