import { ELEMENT, KEY } from '../ir.js';
import { Node, ROOM, Slot } from './graph.js';
import type { Inflow, Site } from './graph.js';
import { FunctionToken, ObjectToken, RegexToken } from './tokens.js';
import type { Spread, Store, Token } from './tokens.js';

/** Functions and regexes are what linking is for, and cheap to follow, so they are let in when objects no longer are. */
const ROOM_FOR_FUNCTIONS = 256;
const ROOM_FOR_REGEXES = 1024;
/** Past this many objects on either side, a spread or a computed field is a generic `merge`, not a use of one table. */
const MAX_MIXED = 4;

/** Listeners are kept in fields that no computed name can reach. */
export const EVENT_PREFIX = 'on ';

/** `list.push` is never one of the list's elements, whatever was stored under a computed name. */
export const BUILT_IN_MEMBERS = new Set(
  [Object, Array, String, Map, Set, Promise, Function, RegExp]
    .flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype))
    .filter((name) => !['name', 'source', 'flags', 'link', 'sub', 'global'].includes(name)),
);

/** Whether a load of `wanted` can give what was stored under `stored`. */
export function keysOverlap(wanted: string, stored: string): boolean {
  if (wanted === stored) return true;
  if (wanted === ELEMENT) return !stored.startsWith(EVENT_PREFIX) && stored !== 'prototype';
  return stored === ELEMENT && wanted !== KEY && !BUILT_IN_MEMBERS.has(wanted) && !wanted.startsWith(EVENT_PREFIX);
}

/**
 * A computed name could be any name, but taking that literally lets one `merge` or `clone` mix every object with every
 * other. So a computed load sees the named fields of tables only, and a named load sees only those computed stores
 * that define something: `api[verb] = () => …`, `models[name] = require(…)`.
 */
const COMPUTED_MEMBER = '[member]';

const isTable = (token: Token): boolean => token instanceof ObjectToken && token.owner === undefined;

const isContainer = (token: Token): boolean => token instanceof ObjectToken && token.kind === 'container';

const extraRoomFor = (token: Token): number =>
  token instanceof ObjectToken ? 0 : token instanceof RegexToken ? ROOM_FOR_REGEXES : ROOM_FOR_FUNCTIONS;

function definesMember({ value: { instruction: made } }: Store): boolean {
  if (made?.op === 'call') return made.isNew === true || /^(?:require|import|bind|RegExp)$/.test(made.name);
  return made?.op === 'function' || made?.op === 'import' || made?.op === 'regex';
}

/** The points-to solver: tokens move along edges until none is new. */
export class Heap {
  /** Every store of a named field, for calls whose receiver is never found. */
  readonly storesByKey = new Map<string, Store[]>();
  private pending: Slot[] = [];
  private postponed: (() => void)[] = [];

  /** `libraryMember` gives what a library's value has under a key, beyond what the scanned code put there. */
  constructor(private readonly libraryMember: (token: Token, key: string) => Token | undefined) {}

  add(slot: Slot, token: Token): void {
    const { tokens } = slot;
    const isFull = tokens.length >= slot.room && tokens.length >= extraRoomFor(token);
    if (tokens.includes(token)) return;
    if (isFull) slot.overflowed ||= !(token instanceof ObjectToken);
    else if (tokens.push(token) === slot.sent + 1) this.pending.push(slot);
  }

  flow(from: Slot, to: Slot): void {
    if (from === to) return;
    (from.targets ??= []).push(to);
    for (let index = 0; index < from.sent; index++) this.add(to, from.tokens[index] as Token);
  }

  /** Calls back once for each token that the slot has, or ever gets. */
  watch(slot: Slot, watcher: (token: Token) => void): void {
    (slot.watchers ??= []).push(watcher);
    for (let index = 0, { sent } = slot; index < sent; index++) watcher(slot.tokens[index] as Token);
  }

  watchFields(token: Token, watcher: (key: string, field: Slot) => void): void {
    (token.fieldWatchers ??= []).push(watcher);
    for (const [key, field] of [...token.fields]) watcher(key, field);
  }

  /** Runs when no token is on the move. */
  postpone(work: () => void): void {
    this.postponed.push(work);
  }

  solve(): void {
    while (this.pending.length > 0 || this.postponed.length > 0) {
      while (this.pending.length > 0) {
        const batch = this.pending;
        this.pending = [];
        for (const slot of batch) this.send(slot);
      }
      const batch = this.postponed;
      this.postponed = [];
      for (const work of batch) work();
    }
  }

  /** A value that no instruction makes, such as an argument that a library passes to a callback. */
  synthetic({ frame, id }: Site): Node {
    return new Node(frame, id, true);
  }

  feed(node: Node, inflow: Inflow): void {
    (node.inflows ??= []).push(inflow);
    if (inflow.kind === 'copy') this.flow(inflow.from, node);
    else if (inflow.kind === 'load') this.load(inflow.from, inflow.key, node);
  }

  /** A new node for `from[key]`. */
  select(from: Node, key: string, site: Site): Node {
    const node = this.synthetic(site);
    this.feed(node, { kind: 'load', from, key, site });
    return node;
  }

  make(node: Node, token: Token): Node {
    this.add(node, (node.made = token));
    return node;
  }

  load(object: Slot, key: string, result: Slot): void {
    if (key === KEY || key === 'length') return;
    if (key !== ELEMENT) return this.watch(object, (token) => this.flow(this.lookUp(token, key), result));
    let tables = 0;
    result.room = ROOM.table;
    this.watch(object, (token) => {
      const isMixed = token instanceof ObjectToken && token.kind === 'object' && ++tables > MAX_MIXED;
      this.flow(isMixed ? this.field(token, key) : this.lookUp(token, key), result);
    });
  }

  store(object: Slot, store: Store): void {
    if (store.key !== ELEMENT) {
      const named = this.storesByKey.get(store.key);
      if (named) named.push(store);
      else this.storesByKey.set(store.key, [store]);
    }
    this.watch(object, (token) => this.storeOn(token, store));
  }

  storeOn(token: Token, store: Store): void {
    token.stores.push(store);
    this.flow(store.value, this.field(token, store.key));
    if (store.key === ELEMENT && definesMember(store)) this.flow(store.value, this.field(token, COMPUTED_MEMBER));
  }

  spread(object: Slot, spread: Spread): void {
    const sources = new Slot();
    let targets = 0;
    sources.room = MAX_MIXED;
    this.flow(spread.source, sources);
    this.watch(object, (token) => {
      if (++targets > MAX_MIXED) return;
      (token.spreads ??= []).push(spread);
      // A file that exports everything from fifty others is no vaguer for it.
      token.parentSlot.room += 2;
      this.flow(sources, token.parentSlot);
    });
  }

  lookUp(token: Token, key: string): Slot {
    let found = (token.lookups ??= new Map()).get(key);
    if (found) return found;
    const result = (found = new Slot());
    token.lookups.set(key, result);
    if (key === ELEMENT) result.room = ROOM.table;
    this.flow(this.field(token, key), result);
    if (key === ELEMENT && isTable(token))
      this.watchFields(token, (name, field) => keysOverlap(key, name) && this.flow(field, result));
    else if (key !== ELEMENT && key !== 'prototype' && keysOverlap(key, ELEMENT))
      this.flow(this.field(token, /^\d/.test(key) || isContainer(token) ? ELEMENT : COMPUTED_MEMBER), result);
    const member = this.libraryMember(token, key);
    if (member) this.add(result, member);
    // Later, when it is known whether the token has a method of its own that hides the inherited one.
    this.postpone(() => this.inherit(token, key, result));
    return found;
  }

  instanceOf(owner: FunctionToken): ObjectToken {
    if (!owner.instance) {
      owner.instance = new ObjectToken('instance', owner.site, owner);
      this.flow(this.field(owner, 'prototype'), owner.instance.parentSlot);
    }
    return owner.instance;
  }

  private inherit(token: Token, key: string, result: Slot): void {
    const isClassPart = token instanceof FunctionToken || (token instanceof ObjectToken && token.kind === 'prototype');
    if (isClassPart && key !== ELEMENT && token.fields.get(key)?.tokens.length) return;
    this.watch(token.parentSlot, (parent) => this.flow(this.lookUp(parent, key), result));
  }

  private field(token: Token, key: string): Slot {
    let field = token.fields.get(key);
    if (field) return field;
    token.fields.set(key, (field = new Slot()));
    if (key === ELEMENT && token instanceof ObjectToken && token.kind === 'array') field.room = ROOM.table;
    if (key === 'prototype' && token instanceof FunctionToken) {
      const prototype = new ObjectToken('prototype', token.site, token);
      this.add(field, prototype);
      this.add(this.field(prototype, 'constructor'), token);
    }
    for (const watcher of token.fieldWatchers?.slice() ?? []) watcher(key, field);
    return field;
  }

  private send(slot: Slot): void {
    while (slot.sent < slot.tokens.length) {
      const token = slot.tokens[slot.sent++] as Token;
      // Those added meanwhile are given this token as they join.
      const { targets = [], watchers = [] } = slot;
      const watching = watchers.length;
      for (const target of targets) this.add(target, token);
      for (let index = 0; index < watching; index++) watchers[index]?.(token);
    }
  }
}
