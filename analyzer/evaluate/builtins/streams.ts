/** Emitters and streams. A stream is a collection of its chunks. */
import { ELEMENT } from '../../ir.js';
import { LISTEN } from '../../models/node.js';
import { objectsIn } from '../choices.js';
import { forEachItem } from '../collections.js';
import { present } from '../computed.js';
import { callsBehind, textsOf } from '../constants.js';
import { baseOf, find, include, own } from '../fields.js';
import { derived } from '../flows.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { ABSENT, HIDDEN, HOLE, INERT, isInput, isScalar, membersOf, Obj, Unknown } from '../values.js';
import type { Native, Single, Value } from '../values.js';
import { bound } from './functions.js';

const LISTENERS = `${HIDDEN}on `;
/** What is to run again when a stream is given chunks. */
const SUBSCRIBERS = `${HIDDEN}subscribers`;
const PIPES = `${HIDDEN}pipes`;

const canHold = (value: Value): value is Obj | Unknown =>
  value instanceof Obj || (value instanceof Unknown && !isScalar(value));
const heldIn = (m: Machine, holder: Obj | Unknown, key: string): readonly Single[] =>
  membersOf(own(m, holder, key)).filter((one) => one !== ABSENT);
const namesOf = (event: Value): string[] => textsOf(event).map((name) => (name.includes(HOLE) ? HOLE : name));

export function subscribe(m: Machine, stream: Value, subscriber: Obj): void {
  if (canHold(stream) && !isInput(stream)) include(m, stream, SUBSCRIBERS, subscriber);
}

const readChunks: Native = (m, { args: [stream, listener] }) =>
  void forEachItem(m, stream, (chunk) => void m.attempt(() => m.call(listener, [chunk], stream)), {
    awaits: true,
    isSilent: true,
  });

const listen: Hook = (m, { receiver, args: [event, listener] }) => {
  if (!canHold(receiver) || listener === undefined) return DECLINED;
  const names = namesOf(event);
  if (!m.heap.isInRequest) for (const name of names) m.names.add(name);
  for (const name of names.length > 0 ? names : [HOLE]) include(m, receiver, LISTENERS + name, listener);
  const source = receiver instanceof Obj ? baseOf(m, receiver) : receiver;
  // The program's own emitters fire only what it emits. Others may fire anything.
  const isForeign =
    source instanceof Unknown && source.origin.kind !== 'inert' && source.api?.lineage.at(-1)?.library !== 'events';
  if (!m.heap.isInRequest && isForeign)
    for (const one of membersOf(listener)) if (one instanceof Obj) m.seen.callbacks.add(one);
  if (!m.heap.isInRequest && !isForeign) return receiver;
  const isChunk = names.some((name) => name === 'data' || name === 'line');
  const run = isChunk
    ? bound(m, m.native(readChunks), undefined, [receiver, listener])
    : bound(m, listener, receiver, [m.unknown(INERT), m.unknown(INERT)]);
  if (isChunk || names.includes('end')) subscribe(m, receiver, run);
  const call = (): Value => (m.heap.isInRequest ? m.call(run, []) : m.tryCallback(() => m.call(run, [])));
  // Whatever order they were added in, the chunks come before the end.
  m.later('later', isChunk ? call : () => void m.later('later', call));
  return receiver;
};

/** The running listeners such as `emitter.emit.bind(emitter)`, which can go round with no function of the program's between. */
const relaying = new Set<Single>();

const emit: Hook = (m, { receiver, args: [event, ...args] }) => {
  if (!canHold(receiver)) return DECLINED;
  const names = namesOf(event);
  const isAny = names.length === 0 || names.includes(HOLE);
  const keys = isAny
    ? [...(receiver.slots?.keys() ?? [])].filter((key) => key.startsWith(LISTENERS))
    : [...names, HOLE].map((name) => LISTENERS + name);
  for (const listener of keys.flatMap((key) => heldIn(m, receiver, key))) {
    if (relaying.has(listener)) continue;
    if (listener instanceof Obj && listener.native) relaying.add(listener);
    try {
      m.maybe(() => m.call(listener, args, receiver));
    } finally {
      relaying.delete(listener);
    }
  }
  return m.unknown(INERT);
};

/** Makes a chunk one of those that come out of a stream. One object may stand for several streams, so pipes can form a ring. */
export function push(m: Machine, stream: Value, chunk: Value, passed: readonly Value[] = []): void {
  m.forEachMember(objectsIn(stream), (one) => {
    if (!canHold(one) || passed.includes(one)) return undefined;
    const [maker] = callsBehind(one);
    const effect = maker?.rows.find((row) => row.effect && !row.flows)?.effect;
    const made = effect && maker ? derived(m, maker, chunk, effect) : chunk;
    if (made !== chunk && made instanceof Unknown && made.isInput && one instanceof Unknown)
      made.api = one.api?.member(ELEMENT);
    include(m, one, ELEMENT, made);
    for (const destination of heldIn(m, one, PIPES)) write(m, destination, made, [...passed, one]);
    // Those that the running function has added run at its end in any case.
    for (const subscriber of heldIn(m, one, SUBSCRIBERS))
      if (subscriber instanceof Obj && subscriber.born < m.heap.activation.start)
        m.later('later', () => m.call(subscriber, []));
    return undefined;
  });
}

function write(m: Machine, destination: Value, chunk: Value, passed?: readonly Value[]): void {
  const method = destination instanceof Obj ? present(find(m, destination, 'write', destination)) : ABSENT;
  if (method === ABSENT) push(m, destination, chunk, passed);
  else m.maybe(() => m.call(method, [chunk], destination));
}

export const STREAMS: Hooks = {
  [`*:${LISTEN}`]: listen,
  '*:{emit,emitAsync}': emit,
  '*:pipe': (m, { receiver, args: [destination] }) => {
    if (!canHold(receiver) || destination === undefined) return DECLINED;
    const isCircular = canHold(destination) && heldIn(m, destination, PIPES).includes(receiver);
    if (!isInput(receiver) && !isCircular) include(m, receiver, PIPES, destination);
    forEachItem(m, receiver, (chunk) => write(m, destination, chunk), { awaits: true, isSilent: true });
    return destination;
  },
  'model#Tools:push': (m, { args: [stream, chunk] }) => void push(m, stream, chunk),
};
