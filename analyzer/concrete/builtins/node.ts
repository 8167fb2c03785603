/** As much of Node as parsers and helpers lean on. The rest is unseen. */
import { posix } from 'node:path';
import { NS } from '../prices.js';
import { Thing, UNSEEN } from '../things.js';
import type { Value } from '../things.js';
import { Namespace, NativeFn } from '../world.js';
import type { BuiltIn, Members, Native, World } from '../world.js';
import { each } from './texts.js';

const global = (name: string): Members[string] => ({ get: (world) => world.global(name) });

const onPaths =
  (name: string): Native =>
  (world, _, args) => {
    const paths = args.map((arg) => world.text(arg));
    world.meter.charge(
      paths.reduce((sum, { length }) => sum + length, 0),
      /^(?:join|resolve|normalize)$/.test(name) ? NS.path : 0,
    );
    return posix[name as 'join'](...(name === 'resolve' ? ['/', ...paths] : paths));
  };

const PATH: Members = {
  ...each('join resolve normalize dirname basename extname isAbsolute', onPaths),
  sep: '/',
  posix: { get: (_, self) => self },
};

const assert: Native = (world, _, [value]) => {
  if (!value) throw world.error('Error', 'Assertion failed');
  return undefined;
};

const MODULES: Record<string, Members> = {
  path: PATH,
  'path/posix': PATH,
  buffer: { Buffer: global('Buffer') },
  util: {
    ...each('TextDecoder TextEncoder', global),
    deprecate: (_, __, [callee]) => callee,
    inherits(world, _, [child, parent]) {
      const prototype = world.get(child, 'prototype');
      if (prototype instanceof Thing) world.setPrototype(prototype, world.get(parent, 'prototype'));
      return undefined;
    },
  },
};

export function nodeModule(world: World, specifier: string): Value {
  const name = specifier.replace(/^node:/, '');
  if (name === 'assert' || name === 'assert/strict') return new NativeFn(world, assert, { ok: assert }, UNSEEN);
  return Object.hasOwn(MODULES, name) ? new Namespace(world, MODULES[name] as Members, UNSEEN) : UNSEEN;
}

export const NODE: Record<string, BuiltIn> = {
  console: { statics: each('log info warn error debug trace', () => () => undefined) },
  performance: { statics: { now: (world) => world.ticks++ } },
  process: {
    statics: {
      env: { get: (world) => world.object({ NODE_ENV: 'production' }) },
      platform: 'linux',
      browser: undefined,
      nextTick: (world, _, [callback, ...args]) => void world.timers.push(() => world.call(callback, undefined, args)),
    },
  },
};
