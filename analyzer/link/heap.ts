import { at, ELEMENT, KEY } from '../ir.js';
import { appended } from '../lists.js';
import { Node, ROOM, Slot } from './graph.js';
import type { Inflow, Site } from './graph.js';
import { keysOverlap } from './keys.js';
import { BoundToken, ForeignToken, FunctionToken, LibraryToken, ObjectToken, RegexToken } from './tokens.js';
import type { Spread, Store, Token } from './tokens.js';

/** Functions and regexes are what linking is for, and cheap to follow, so they are given more room. */
const ROOM_FOR_FUNCTIONS = 256;
const ROOM_FOR_REGEXES = 1024;
/** Past this many objects on either side, a spread or a computed field is a generic `merge`, not a use of one table. */
const MAX_MIXED = 4;
const MAX_FOREIGN = 2;

/**
 * A computed name could be any name, but taking that literally lets one `merge` or `clone` mix every object with every
 * other. So a computed load sees the named fields of tables only, and a named load sees only those computed stores
 * that define something: `api[verb] = () => …`, `models[name] = require(…)`.
 */
const COMPUTED_MEMBER = '[member]';

function sees(token: Token, wanted: string, stored: string): boolean {
  if (wanted === stored) return true;
  const kind = token instanceof ObjectToken ? token.kind : undefined;
  if (wanted === ELEMENT)
    return (kind === 'object' || kind === 'array' || kind === 'container') && keysOverlap(wanted, stored);
  return (
    keysOverlap(wanted, ELEMENT) && stored === (kind === 'container' || /^\d/.test(wanted) ? ELEMENT : COMPUTED_MEMBER)
  );
}

const extraRoomFor = (token: Token): number =>
  token instanceof RegexToken
    ? ROOM_FOR_REGEXES
    : token instanceof FunctionToken || token instanceof BoundToken || token instanceof LibraryToken
      ? ROOM_FOR_FUNCTIONS
      : 0;

const isForeign = (token: Token): boolean => token instanceof ForeignToken;

function definesMember({ value: { instruction: made } }: Store): boolean {
  if (made?.op === 'call') return made.isNew === true || /^(?:require|import|bind|RegExp)$/.test(made.name);
  return made?.op === 'function' || made?.op === 'import' || made?.op === 'regex';
}

/** The points-to solver: tokens move along edges until none is new. */
export class Heap {
  /** Every store of a named field, for calls whose receiver is never found. */
  readonly storesByKey = new Map<string, Store[]>();
  /** Grows with the code that is linked. Once it is spent, a value gets its first token and no more. */
  stepsLeft = 1_000_000;
  private readonly pending: Slot[] = [];
  private readonly uninherited: [Token, string][] = [];
  private readonly postponed: (() => void)[] = [];

  /** `libraryMember` gives what a library's value has under a key, beyond what the scanned code put there. */
  constructor(private readonly libraryMember: (token: Token, key: string) => Token | undefined) {}

  add(slot: Slot, token: Token): void {
    const { tokens } = slot;
    if (slot.isVague || (--this.stepsLeft < 0 && tokens.length > 0) || tokens.includes(token)) return;
    // One says that the value comes from unknown code, and more say no more.
    if (token instanceof ForeignToken && !token.isModule && tokens.filter(isForeign).length >= MAX_FOREIGN) return;
    const room = extraRoomFor(token);
    if (room > 0 ? tokens.length >= room : ++slot.objects > slot.room) slot.isVague = true;
    else {
      slot.tokens =
        tokens.length === 0 ? token.alone : tokens.length === 1 ? [at(tokens, 0), token] : appended(tokens, token);
      if (slot.tokens.length === slot.sent + 1) this.pending.push(slot);
    }
  }

  flow(from: Slot, to: Slot): void {
    if (from === to) return;
    from.targets = appended(from.targets, to);
    for (let index = 0; index < from.sent; index++) this.add(to, from.tokens[index] as Token);
  }

  /** Calls back once for each token that the slot has, or ever gets. */
  watch(slot: Slot, watcher: (token: Token) => void): void {
    slot.watchers = appended(slot.watchers, watcher);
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
    for (;;) {
      if (this.pending.length > 0) for (const slot of this.pending.splice(0)) this.send(slot);
      else if (this.postponed.length > 0) for (const work of this.postponed.splice(0)) work();
      else if (this.uninherited.length > 0)
        for (const [token, key] of this.uninherited.splice(0)) this.passOn(token, key);
      else return;
    }
  }

  /** A value that no instruction makes, such as an argument that a library passes to a callback. */
  synthetic({ frame, id }: Site): Node {
    return new Node(frame, id, undefined);
  }

  feed(node: Node, inflow: Inflow): void {
    node.inflows = appended(node.inflows, inflow);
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
      if (object.tokens.length > MAX_MIXED) result.room = ROOM.usual;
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
    let holders = 0;
    store.holder = object;
    this.watch(object, (token) => {
      // A base class stores on each of its subclasses; any other store with many targets would only mix them.
      const isInstance = token instanceof ObjectToken && token.kind === 'instance' && store.key !== ELEMENT;
      if (token instanceof ForeignToken && !definesMember(store)) return;
      if (isInstance || ++holders <= MAX_MIXED) this.storeOn(token, store);
    });
  }

  storeOn(token: Token, store: Store): void {
    token.addStore(store);
    this.flow(store.value, this.field(token, store.key));
    if (store.key === ELEMENT && definesMember(store)) this.flow(store.value, this.field(token, COMPUTED_MEMBER));
  }

  spread(object: Slot, spread: Spread): void {
    const sources = new Slot();
    let targets = 0;
    spread.holder = object;
    sources.room = MAX_MIXED;
    this.flow(spread.source, sources);
    this.watch(object, (token) => {
      if (++targets > MAX_MIXED) return;
      (token.spreads ??= []).push(spread);
      this.inherit(token, sources);
    });
  }

  lookUp(token: Token, key: string): Slot {
    let result = token.lookups?.get(key);
    if (result) return result;
    if (key === 'prototype' && token instanceof FunctionToken) return this.field(token, key);
    (token.lookups ??= new Map()).set(key, (result = new Slot()));
    if (key === ELEMENT) result.room = ROOM.table;
    const { fields } = token;
    if (fields.size > 0)
      for (const name of key === ELEMENT ? fields.keys() : [key, ELEMENT, COMPUTED_MEMBER]) {
        const field = fields.get(name);
        if (field && sees(token, key, name)) this.flow(field, result);
      }
    const member = this.libraryMember(token, key);
    if (member) this.add(result, member);
    // Later, when it is known whether the token has a method of its own that hides the inherited one.
    if (token.parents) this.uninherited.push([token, key]);
    return result;
  }

  /** Makes the token inherit from whatever the slot holds. */
  inherit(token: Token, parents: Slot): void {
    // A file that exports everything from fifty others is no vaguer for it.
    this.parentsOf(token).room += 2;
    this.flow(parents, this.parentsOf(token));
  }

  parentsOf(token: Token): Slot {
    if (token.parents) return token.parents;
    this.watch((token.parents = new Slot()), (parent) => {
      for (const key of token.inherited ?? []) this.flow(this.lookUp(parent, key), this.lookUp(token, key));
    });
    for (const key of token.lookups?.keys() ?? []) this.uninherited.push([token, key]);
    return token.parents;
  }

  instanceOf(owner: FunctionToken): ObjectToken {
    if (!owner.instance) {
      owner.instance = new ObjectToken('instance', owner.site, owner);
      this.inherit(owner.instance, this.field(owner, 'prototype'));
    }
    return owner.instance;
  }

  private passOn(token: Token, key: string): void {
    const isClassPart = token instanceof FunctionToken || (token instanceof ObjectToken && token.kind === 'prototype');
    if (!token.parents || (isClassPart && token.fields.has(key))) return;
    (token.inherited ??= []).push(key);
    for (const parent of token.parents.tokens.slice(0, token.parents.sent))
      this.flow(this.lookUp(parent, key), this.lookUp(token, key));
  }

  private field(token: Token, key: string): Slot {
    let field = token.fields.get(key);
    if (field) return field;
    token.addField(key, (field = new Slot()));
    if (key === ELEMENT && token instanceof ObjectToken && token.kind === 'array') field.room = ROOM.table;
    if (key === 'prototype' && token instanceof FunctionToken) {
      const prototype = new ObjectToken('prototype', token.site, token);
      this.add(field, prototype);
      this.add(this.field(prototype, 'constructor'), token);
    }
    const { lookups, fieldWatchers } = token;
    if (lookups)
      for (const name of key === ELEMENT || key === COMPUTED_MEMBER ? lookups.keys() : [key, ELEMENT]) {
        const result = lookups.get(name);
        if (result && sees(token, name, key)) this.flow(field, result);
      }
    if (fieldWatchers) for (const watcher of fieldWatchers.slice()) watcher(key, field);
    return field;
  }

  private send(slot: Slot): void {
    while (slot.sent < slot.tokens.length) {
      const token = slot.tokens[slot.sent++] as Token;
      // Those added meanwhile are given this token as they join.
      const { targets, watchers } = slot;
      const watching = watchers.length;
      for (const target of targets) this.add(target, token);
      for (let index = 0; index < watching; index++) watchers[index]?.(token);
    }
  }
}
