/** Guesses at a message to a WebSocket, socket.io or TCP server. The scan knows the event and the field. */
import type { InputSource } from '../../analyzer/result.js';
import type { Case, Plan, Words } from '../plan.js';
import { protocolOf } from '../protocols.js';
import { distinct, INPUT, interleave, nest, toPort, type Carrier } from './carrier.js';
import { headBytes, type Request } from './http.js';
import { asText, MOST_BYTES, type Payload, type Value } from './payload.js';
import { companyOf, describe, filled, pathsIn, placingsOf } from './requests.js';
import { sendOverTcp, sendOverWebSocket, type Talk } from './sockets.js';

type Session = Talk & { handshake: Request };
type Guess = (value: Value) => Session;

const MOST_WORDS = 12;
/** The scan does not say which of an event's arguments holds the input. */
const POSITIONS = [0, 1, 2];
/** The headers that ask for a WebSocket. */
const UPGRADE_BYTES = 120;
const KIND_FIELD = /^(?:type|kind|action|event|op|cmd|command|method)$/i;
const CONNECTING = /^(?:connect(?:ion)?$|\/)/;
const ENGINE_QUERY = 'EIO=4&transport=websocket';

export function messagesTo(portIndex: number, item: Case, plan: Plan, payload: Payload): Carrier[] {
  const { finding, lifelines, words } = item;
  const guesses = finding.inputs.map((source) => {
    const lifeline = lifelines.find(({ id }) => id === source.lifelineId);
    if (!lifeline) return [];
    const subject = lifeline.name.replace(/^\w+ /, '');
    const opening = (url: string): Request => ({ method: 'GET', url, headers: plan.headers });
    const carriers = (made: Guess[]): Carrier[] => made.map((guess) => carrierOf(guess, source, portIndex, plan));
    switch (protocolOf(lifeline)) {
      case 'WS':
        return carriers(toWebSocket(source, [lifeline.route?.path ?? '/', ...pathsIn(words)].map(opening), words));
      case 'SOCKET':
        return carriers(toSocketIo(source, subject, opening, words));
      case 'TCP':
        return (payload.contentType ? [whole] : textsOf(source, words)).flatMap((spell) =>
          overTcp(spell, source, portIndex),
        );
      default:
        return [];
    }
  });
  return distinct(interleave(guesses));
}

function toWebSocket(source: InputSource, handshakes: Request[], words: Words): Guess[] {
  // A handler may read its connection's headers only when a message comes.
  if (source.part !== 'message') return inHandshake(source, handshakes, words, [{}, { message: '{}' }]);
  return textsOf(source, words).flatMap((spell) =>
    handshakes.map((handshake): Guess => (value) => ({
      handshake: { ...handshake, url: filled(handshake.url) },
      message: spell(value),
    })),
  );
}

function toSocketIo(source: InputSource, event: string, opening: (url: string) => Request, words: Words): Guess[] {
  // A path in the code may be a namespace's, or the one that the server is attached at.
  const places = [
    { path: '/socket.io', namespace: '' },
    ...pathsIn(words).flatMap((path) => [
      { path: '/socket.io', namespace: `${path},` },
      { path: path.replace(/\/$/, ''), namespace: '' },
    ]),
  ];
  const guesses = places.map(({ path, namespace }): Guess[] => {
    const handshake = opening(`${path}/?${ENGINE_QUERY}`);
    const joining = `40${namespace}`;
    const emitting = (...args: unknown[]): string | undefined =>
      CONNECTING.test(event) ? undefined : `42${namespace}${JSON.stringify([event, ...args])}`;
    if (source.part !== 'message') return inHandshake(source, [handshake], words, [{ joining, message: emitting() }]);
    return structuresOf(source, words).flatMap((build): Guess[] => [
      ...POSITIONS.map((position): Guess => (value) => {
        return { handshake, joining, message: emitting(...Array<string>(position).fill('a'), build(value)) };
      }),
      // The handshake's `auth`.
      (value) => ({ handshake, joining: joining + JSON.stringify(build(value)), message: emitting() }),
    ]);
  });
  return interleave(guesses);
}

function inHandshake(source: InputSource, handshakes: Request[], words: Words, talks: Talk[]): Guess[] {
  return talks.flatMap((talk) =>
    handshakes.flatMap((request) =>
      placingsOf(source, request.url, words).map((place): Guess => (value) => ({
        ...talk,
        handshake: place(request, value),
      })),
    ),
  );
}

const whole = (value: Value): string | Buffer => (Buffer.isBuffer(value) ? value : asText(value));

function textsOf(source: InputSource, words: Words): (typeof whole)[] {
  const inJson = structuresOf(source, words).map((build) => (value: Value) => JSON.stringify(build(value)));
  return source.path.every((key) => key === '[]') ? [whole, ...inJson] : inJson;
}

/** One handler mostly takes several kinds of message, and tells them apart by a field that holds one of its strings. */
function structuresOf({ path }: InputSource, words: Words): ((value: Value) => unknown)[] {
  const [alone = {}, samples = {}] = companyOf(words);
  const telling = words.properties.filter((name) => KIND_FIELD.test(name));
  const kinds = words.strings
    .slice(0, MOST_WORDS)
    .map((kind) => Object.fromEntries((telling.length > 0 ? telling : words.properties).map((name) => [name, kind])));
  return [alone, samples, ...kinds].map((others) => (value) => nest(path, value, others));
}

function carrierOf(guess: Guess, source: InputSource, portIndex: number, plan: Plan): Carrier {
  const { handshake, joining, message } = guess(INPUT);
  const said = [joining, message].flatMap((text) => (text === undefined ? [] : `then ${text}`));
  return {
    written: [describe({ ...handshake, method: 'WebSocket' }, plan), ...said].join(', '),
    fits(value) {
      const { handshake, joining = '', message = '' } = guess(value);
      const sizes =
        source.part === 'message'
          ? [joining, message].map((text) => Buffer.byteLength(text))
          : [headBytes(handshake) + UPGRADE_BYTES];
      return Math.max(...sizes) <= limitOf(source);
    },
    carry(value) {
      const { handshake, ...talk } = guess(value);
      return toPort(portIndex, (port, signal, session) =>
        sendOverWebSocket(session.applyTo(handshake), talk, { port, signal, plan }),
      );
    },
  };
}

function overTcp(spell: typeof whole, source: InputSource, portIndex: number): Carrier[] {
  return ['', '\n'].map((ending) => {
    const data = (value: Value): Buffer => Buffer.concat([Buffer.from(spell(value)), Buffer.from(ending)]);
    return {
      written: `TCP ${spell(INPUT)}${ending && ' and a newline'}`,
      fits: (value) => data(value).length <= limitOf(source),
      carry: (value) => toPort(portIndex, (port, signal) => sendOverTcp(data(value), port, signal)),
    };
  });
}

const limitOf = ({ maxBytes }: InputSource): number => Math.min(maxBytes ?? MOST_BYTES, MOST_BYTES);
