/**
 * A message whose keyed digest has been found right was sent by whoever has the key. That sender may still relay what a
 * stranger typed, so what it reaches is doubtful, and not cleared.
 */
import type { Call, Node } from '../link/graph.js';
import { MAX_DOUBT } from './flow.js';
import { accessOf, NO_LIMIT } from './limits.js';
import type { Access, Fact } from './limits.js';

const SIGNED = { ...NO_LIMIT, doubt: MAX_DOUBT, isDeep: true };
/** Between a digest and its comparison, or a body and its digest. */
const MAX_STEPS = 6;
const RESPELLS = /^(?:from|toString|String|stringify|encode|concat|toLowerCase|trim)$/;

/** The facts about a message that is signed: its parts, and the body that was parsed from it, are signed too. */
export function signed(message: Node | undefined, within: readonly string[] = [], steps = MAX_STEPS): Fact[] {
  if (!message || steps === 0 || message.instruction?.op === 'const') return [];
  const { root, fields } = accessOf(message);
  const own = [...fields, ...within];
  const places: Access[] = [own, ...(own.at(-1) === 'rawBody' ? [own.with(-1, 'body')] : [])].map((fields) => ({
    root,
    fields,
  }));
  return [
    ...places.map((place) => ({ ...place, limit: SIGNED })),
    ...(within.length > 0 ? [] : partsOf(message)).flatMap((part) => signed(part, [], steps - 1)),
  ];
}

/** What is signed once this value is found to be what it should: nothing, unless it is an HMAC. */
export function signedWith(digest: Node | undefined, steps = MAX_STEPS): Fact[] {
  if (!digest || steps === 0) return [];
  const { call } = digest;
  if (call?.name === 'digest') return messagesOf(call).flatMap((message) => signed(message));
  if (!call?.targets.length) return partsOf(digest).flatMap((part) => signedWith(part, steps - 1));
  // `expectedSignature(body)`
  return call.targets.flatMap(({ callee, args }) =>
    (takesDigest(callee.calls) ? callee.fn.returns : [])
      .flatMap(({ value }) => signedWith(callee.node(value), steps - 1))
      .flatMap(({ root: { param }, fields }) => (param === undefined ? [] : signed(args[param], fields))),
  );
}

const takesDigest = (calls: readonly Call[]): boolean => calls.some(({ name }) => name === 'digest');

function messagesOf(digest: Call): (Node | undefined)[] {
  const hmac = makerOf(digest);
  const updates = hmac?.name === 'createHmac' ? digest.frame.calls.filter(({ name }) => name === 'update') : [];
  return updates.filter((update) => makerOf(update) === hmac).map(({ args }) => args[0]);
}

function makerOf({ receiver }: Call): Call | undefined {
  const earlier = receiver?.call;
  return earlier?.name === 'update' ? makerOf(earlier) : earlier;
}

/** The values that this one is only another spelling of, or is put together from. */
function partsOf({ instruction: made, frame, call }: Node): Node[] {
  if (made?.op === 'concat') return made.parts.map((part) => frame.node(part));
  if (made?.op === 'await') return [frame.node(made.value)];
  if (!call || !RESPELLS.test(call.name)) return [];
  return call.name.startsWith('t') && call.receiver ? [call.receiver] : call.args.slice(0, 1);
}
