/**
 * A message whose keyed digest has been found right was sent by whoever has the key. That sender may still relay what a
 * stranger typed, so what it reaches is doubtful, and not cleared.
 */
import { memberOf } from '../evaluate/unknowns.js';
import { membersOf, Unknown } from '../evaluate/values.js';
import type { Inflow, Value } from '../evaluate/values.js';
import { MAX_DOUBT, NO_LIMIT } from '../models/limit.js';
import { asSeenAt, factOn } from './facts.js';
import type { Fact } from './facts.js';

const SIGNED = [{ fields: [], limit: { ...NO_LIMIT, doubt: MAX_DOUBT, isDeep: true } }];

const isDigested = (inflow: Inflow): inflow is Inflow & { kind: 'effect'; effect: 'digested' } =>
  inflow.kind === 'effect' && inflow.effect === 'digested';

const isPart = (inflow: Inflow): inflow is Inflow & { kind: 'same' | 'text' | 'holds' | 'effect' } =>
  ['same', 'text', 'holds', 'effect'].includes(inflow.kind) && !isDigested(inflow);

/** The input that a value is another spelling of, or is put together from; itself too. */
function partsOf(value: Value): Set<Unknown> {
  const parts = new Set(membersOf(value).filter((one): one is Unknown => one instanceof Unknown && one.isInput));
  for (const { inflows } of parts) for (const inflow of inflows) if (isPart(inflow)) parts.add(inflow.from);
  return parts;
}

/** The facts about a message that is signed: its parts, and the body that was parsed from it, are signed too. */
export function signed(message: Value): Fact[] {
  return [...partsOf(message)]
    .flatMap((part) => (part.parent && part.key === 'rawBody' ? [part, memberOf(part.parent, 'body')] : part))
    .map((part) => factOn(part, SIGNED));
}

/** Values that no keyed digest went into. Most are, and a parser compares thousands that share their parts. */
const plain = new WeakSet<Unknown>();

function mayBeDigest(value: Value): boolean {
  const behind = new Set(membersOf(value).filter((one): one is Unknown => one instanceof Unknown && !plain.has(one)));
  for (const { inflows } of behind)
    for (const inflow of inflows) {
      if (isDigested(inflow)) return true;
      if ((isPart(inflow) || inflow.kind === 'summary') && !plain.has(inflow.from)) behind.add(inflow.from);
    }
  for (const one of behind) plain.add(one);
  return false;
}

/** What is signed once this value is found to be what it should: nothing, unless it is an HMAC. */
export function signedWith(digest: Value, open = new Set<Value>()): Fact[] {
  if (open.has(digest) || !mayBeDigest(digest)) return [];
  open.add(digest);
  return [...partsOf(digest)]
    .flatMap(({ inflows }) => inflows)
    .flatMap((inflow) => {
      if (inflow.kind === 'summary') return asSeenAt(inflow.edge, signedWith(inflow.from, open)) ?? [];
      return isDigested(inflow) ? signed(inflow.from) : [];
    });
}
