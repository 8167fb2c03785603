/** Buffers, typed arrays and data views. */
import { LARGEST } from '../meter.js';
import { NS } from '../prices.js';
import { BLIND, Box, Bytes, List, stateOf, UNSEEN } from '../things.js';
import type { Numbers, Value } from '../things.js';
import type { BuiltIn, Members, Native, World } from '../world.js';
import { itemsFrom, READERS } from './lists.js';
import { each, primitives } from './texts.js';

const TYPED = {
  Uint8Array,
  Int8Array,
  Uint8ClampedArray,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
};

type Typed = typeof Uint8Array;
type Methods = Record<string, (...args: unknown[]) => unknown>;

/** How much of a range that is read at once is noted as read. */
const NOTED = 16;
const START_OF_A_VAST_ONE = 4096;

export const bufferOf = (world: World, view: Uint8Array): Bytes => new Bytes(world, world.prototypeOf('Buffer'), view);

function bytesIn(value: Value): Bytes {
  if (value instanceof Bytes) return value;
  throw BLIND;
}

const asBuffer = ({ buffer, byteOffset, byteLength }: Numbers): Buffer => Buffer.from(buffer, byteOffset, byteLength);

/** The operands of a host's method: bytes, and primitives. */
const operands = (world: World, args: Value[]): unknown[] =>
  args.map((arg) =>
    arg instanceof Bytes ? arg.view : arg instanceof List ? numbersIn(world, [arg]) : world.seen(arg),
  );

const numbersIn = (world: World, args: Value[]): number[] => itemsFrom(world, args).map((item) => world.number(item));

/** The host's method, on the view that `as` gives. `units` says how much it goes through, given the result. */
const delegated =
  (
    as: (view: Numbers) => object,
    name: string,
    units: (bytes: Bytes, args: unknown[], result: unknown) => number,
  ): Native =>
  (world, self, args) => {
    const [bytes, given] = [bytesIn(self), operands(world, args)];
    const host = as(bytes.view);
    const result = (host as Methods)[name]?.(...given);
    world.meter.charge(units(bytes, given, result), bytes.length > LARGEST ? NS.page : NS.sweep);
    if (result === host) return self;
    return ArrayBuffer.isView(result) ? new Bytes(world, bytes.proto, result as Numbers) : (result as Value);
  };

const itself = (view: Numbers): object => view;
const nothing = (): number => 0;
/** A fill may be given a range. */
const whole = ({ length }: Bytes, [, start = 0, end = length]: unknown[]): number => Number(end) - Number(start);
const sizeOf = (value: unknown): number => (value as { length?: number } | undefined)?.length ?? 0;

/** `readUInt32BE(at)` and `getUint32(at)`. The read is noted first, since one past the end throws. */
const reader =
  (as: (view: Numbers) => object, name: string): Native =>
  (world, self, args) => {
    const width = Number(/\d+/.exec(name)?.[0] ?? 0) / 8 || Number(world.seen(args[1])) || 4;
    if (/^(?:read|get)/.test(name)) bytesIn(self).noteRead(Number(world.seen(args[0]) ?? 0), Math.min(width, NOTED));
    return delegated(as, name, nothing)(world, self, args);
  };

const namesOf = (holder: object, pattern: RegExp): string =>
  Object.getOwnPropertyNames(holder)
    .filter((name) => pattern.test(name) && !name.includes('Big'))
    .join(' ');

const PLACE: Members = {
  ...each('byteLength byteOffset', (name) => ({ get: (_, self) => bytesIn(self).view[name as 'byteLength'] })),
  buffer: { get: (world, self) => world.box('ArrayBuffer', bytesIn(self).view.buffer) },
};

const TYPED_METHODS: Members = {
  ...READERS,
  ...PLACE,
  ...each('fill reverse copyWithin', (name) => delegated(itself, name, whole)),
  subarray: delegated(itself, 'subarray', nothing),
  slice(world, self, args) {
    const copy = delegated(itself, 'slice', (_, __, result) => sizeOf(result))(world, self, args);
    world.noteCopy(bytesIn(copy).view, bytesIn(self).view, Math.max(0, Number(world.seen(args[0])) || 0));
    return copy;
  },
  set: delegated(itself, 'set', (_, [source]) => sizeOf(source)),
};

function decoded(world: World, bytes: Bytes, [encoding, start = 0, end]: Value[]): string {
  const given = primitives(world, [encoding, start, end]) as [BufferEncoding, number, number];
  const text = asBuffer(bytes.view).toString(...given);
  bytes.noteRead(given[1], Math.min(NOTED, (given[2] ?? bytes.view.length) - given[1]));
  world.meter.charge(Math.min(given[2] ?? Infinity, bytes.length) - given[1], NS.item);
  return text;
}

/** A buffer of its own, and no part of the pool that the host's small buffers share. */
const owned = (world: World, bytes: ArrayLike<number>): Bytes => bufferOf(world, Uint8Array.from(bytes));

/** A new buffer costs nothing until it is gone through, so of a large one only the start is made. */
function allocate({ meter }: World, Kind: Typed, length: number): Uint8Array {
  if (length > 2 ** 32) throw new RangeError('Invalid typed array length');
  if (length > LARGEST) meter.vast = meter.call;
  const view = new Kind(length > LARGEST ? START_OF_A_VAST_ONE : length);
  meter.toil(view.byteLength >> 5);
  return view;
}

const alloc: Native = (world, _, [size, fill]) => {
  if (typeof size !== 'number' || !(size >= 0)) throw size === UNSEEN ? BLIND : new RangeError('Invalid size');
  const view = allocate(world, Uint8Array, size);
  if (fill) world.meter.charge(size, NS.page);
  if (fill) asBuffer(view).fill(world.seen(fill) as number);
  return new Bytes(world, world.prototypeOf('Buffer'), view, Math.trunc(size));
};

const from: Native = (world, _, [source, ...others]) => {
  const rest = primitives(world, others);
  if (source instanceof Box)
    return bufferOf(world, new Uint8Array(stateOf<ArrayBuffer>(source, 'ArrayBuffer'), ...(rest as [number])));
  if (typeof source === 'number') throw new TypeError('The first argument must not be a number');
  if (typeof source !== 'string' && !(source instanceof Bytes)) return owned(world, numbersIn(world, [source]));
  const given = typeof source === 'string' ? Buffer.from(source, rest[0] as BufferEncoding) : source.view;
  world.meter.charge(given.length, NS.sweep);
  return typeof source === 'string'
    ? owned(world, given)
    : bufferOf(world, world.noteCopy(Uint8Array.from(given), given));
};

const comparing =
  (name: string): Native =>
  (world, self, args) => {
    const [own, [other]] = [bytesIn(self), args];
    const sought = other instanceof Bytes ? asBuffer(other.view).toString('latin1', 0, NOTED) : world.seen(other);
    if (typeof sought === 'string' || typeof sought === 'number') {
      own.noteRead(0, Math.min(NOTED, own.view.length));
      world.meter.hint(
        /^(?:equals|compare)$/.test(name) ? asBuffer(own.view).toString('latin1', 0, NOTED) : '',
        sought,
      );
    }
    const passed = (_: Bytes, [, start]: unknown[], found: unknown): number =>
      (name === 'indexOf' && Number(found) >= 0 ? Number(found) : own.view.length) - (Number(start) || 0);
    return delegated(asBuffer, name, passed)(world, self, args);
  };

const typed = (name: string, Kind: Typed): BuiltIn => ({
  call(world, self, [source = 0, ...range]) {
    const view =
      source instanceof Box
        ? new Kind(stateOf<ArrayBuffer>(source, 'ArrayBuffer'), ...(primitives(world, range) as [number]))
        : source instanceof Bytes
          ? (world.meter.charge(source.view.length, NS.sweep), world.noteCopy(Kind.from(source.view), source.view))
          : typeof source === 'object' && source
            ? Kind.from(numbersIn(world, [source]))
            : allocate(world, Kind, Number(source) || 0);
    const proto = (typeof self === 'object' && self?.proto) || world.prototypeOf(name);
    return new Bytes(
      world,
      proto,
      view,
      typeof source === 'number' && source > LARGEST ? Math.trunc(source) : view.length,
    );
  },
  statics: {
    BYTES_PER_ELEMENT: Kind.BYTES_PER_ELEMENT,
    from: (world, _, args) => new Bytes(world, world.prototypeOf(name), Kind.from(numbersIn(world, args))),
  },
  methods: { ...TYPED_METHODS, BYTES_PER_ELEMENT: Kind.BYTES_PER_ELEMENT },
});

const asDataView = ({ buffer, byteOffset, byteLength }: Numbers): DataView =>
  new DataView(buffer, byteOffset, byteLength);

export const BYTES: Record<string, BuiltIn> = {
  ...Object.fromEntries(Object.entries(TYPED).map(([name, Kind]) => [name, typed(name, Kind as Typed)])),
  Buffer: {
    parent: 'Uint8Array',
    call: (world, self, args) => (typeof args[0] === 'number' ? alloc : from)(world, self, args),
    statics: {
      ...each('alloc allocUnsafe allocUnsafeSlow', () => alloc),
      from,
      isBuffer: (world, _, [value]) =>
        value === UNSEEN ? UNSEEN : value instanceof Bytes && value.proto === world.prototypeOf('Buffer'),
      byteLength: (world, _, args) => Buffer.byteLength(...(operands(world, args) as [string])),
      concat(world, _, [list]) {
        const parts = world.itemsOf(list).map((part) => asBuffer(bytesIn(part).view));
        world.meter.charge(
          parts.reduce((sum, { length }) => sum + length, 0),
          NS.sweep,
        );
        return owned(world, Buffer.concat(parts));
      },
    },
    methods: {
      ...each(namesOf(Buffer.prototype, /^(?:read|write)[A-Z]/), (name) => reader(asBuffer, name)),
      ...each('indexOf lastIndexOf includes equals compare', comparing),
      ...each('copy write', (name) => delegated(asBuffer, name, (_, __, count) => Number(count))),
      fill: delegated(asBuffer, 'fill', whole),
      slice: delegated(itself, 'subarray', nothing),
      toString: (world: World, self: Value, args: Value[]) => decoded(world, bytesIn(self), args),
    },
  },
  ArrayBuffer: {
    call: (world, _, [length]) =>
      world.box('ArrayBuffer', allocate(world, Uint8Array, world.number(length) || 0).buffer),
    statics: { isView: (_, __, [value]) => value instanceof Bytes },
    methods: {
      byteLength: { get: (_, self) => stateOf<ArrayBuffer>(self, 'ArrayBuffer').byteLength },
      slice(world, self, range) {
        const copy = stateOf<ArrayBuffer>(self, 'ArrayBuffer').slice(...(primitives(world, range) as [number]));
        world.meter.charge(copy.byteLength, NS.sweep);
        return world.box('ArrayBuffer', copy);
      },
    },
  },
  DataView: {
    call(world, _, [buffer, ...range]) {
      if (buffer !== UNSEEN && !(buffer instanceof Box))
        throw new TypeError('The first argument must be an ArrayBuffer');
      const view = new Uint8Array(
        stateOf<ArrayBuffer>(buffer, 'ArrayBuffer'),
        ...(primitives(world, range) as [number]),
      );
      return new Bytes(world, world.prototypeOf('DataView'), view);
    },
    methods: { ...PLACE, ...each(namesOf(DataView.prototype, /^[gs]et/), (name) => reader(asDataView, name)) },
  },
  TextDecoder: {
    call: (_, self) => self,
    methods: { decode: (world, _, [bytes]) => (bytes === undefined ? '' : decoded(world, bytesIn(bytes), [])) },
  },
  TextEncoder: {
    call: (_, self) => self,
    methods: { encode: (world, self, [text = '']) => from(world, self, [world.text(text)]) },
  },
};
