/** The abstract values that linking tracks. Strings and numbers are not among them: those are folded on demand. */
import { at } from '../ir.js';
import type { FunctionIr } from '../ir.js';
import { appended, NONE } from '../lists.js';
import type { Api } from '../models/catalogue.js';
import type { Call, Frame, Node, Site, Slot } from './graph.js';
import { keysOverlap } from './keys.js';

export interface Store {
  key: string;
  value: Node;
  /** What computes the key, if it is not written out. */
  index?: Node;
  /** The value that it is stored through. */
  holder?: Slot;
  site: Site;
}

export interface Spread {
  source: Node;
  except: string[];
  holder?: Slot;
  site: Site;
}

const NO_FIELDS: ReadonlyMap<string, Slot> = new Map();

export class Token {
  /** The tokens of every slot that holds only this one. */
  readonly alone: readonly Token[] = [this];
  /** What has been stored under each key. */
  fields = NO_FIELDS;
  /** What a load of each key gives, inherited and computed fields included. */
  lookups?: Map<string, Slot>;
  stores: readonly Store[] = NONE;
  spreads?: Spread[];
  /** Its prototypes, and the objects spread into it. */
  parents?: Slot;
  fieldWatchers?: ((key: string, field: Slot) => void)[];

  /** The keys whose lookups go on to the parents. */
  inherited?: string[];
  private byKey?: Map<string, Store[]>;

  addField(key: string, field: Slot): void {
    const fields = this.fields === NO_FIELDS ? new Map<string, Slot>() : (this.fields as Map<string, Slot>);
    this.fields = fields.set(key, field);
  }

  addStore(store: Store): void {
    this.stores = appended(this.stores, store);
    this.byKey = undefined;
  }

  /** The stores that a load of `key` can see. */
  storesAt(key: string): readonly Store[] {
    if (this.stores.length === 0) return NONE;
    let stores = this.byKey?.get(key);
    if (!stores)
      (this.byKey ??= new Map()).set(key, (stores = this.stores.filter((store) => keysOverlap(key, store.key))));
    return stores;
  }
}

export class ObjectToken extends Token {
  constructor(
    /** `container`: made by a built-in, as a Map or the result of `map` is. */
    readonly kind: 'object' | 'array' | 'container' | 'instance' | 'prototype',
    readonly site: Site,
    /** The class of an instance or a prototype. */
    readonly owner?: FunctionToken,
  ) {
    super();
  }
}

export class RegexToken extends Token {
  constructor(readonly site: Site) {
    super();
  }
}

export class FunctionToken extends Token {
  readonly fn: FunctionIr;
  /** By call site for a function that is copied, else under `undefined`. */
  readonly frames = new Map<Site | undefined, Frame>();
  /** One token stands for all the instances of a class. */
  instance?: ObjectToken;
  /** The object that it is written as a method of. */
  home?: Node;

  constructor(
    readonly site: Site,
    readonly functionId: number,
  ) {
    super();
    this.fn = at(site.frame.module.ir.functions, functionId);
  }
}

/** The result of `bind`. */
export class BoundToken extends Token {
  constructor(
    readonly target: Node,
    readonly receiver: Node | undefined,
    readonly args: Node[],
  ) {
    super();
  }
}

/** A function that a library hands to the scanned code, such as a promise's `resolve`. */
export class CallbackToken extends Token {
  readonly params = new Map<number, Node>();
}

/** A value of a library that the catalogue knows. */
export class LibraryToken extends Token {
  members?: Map<string, Token>;

  constructor(
    readonly api: Api,
    /** What it is a member of, or the function that gave it. */
    readonly parent?: LibraryToken,
    /** The call that gave it. */
    readonly call?: Call,
  ) {
    super();
  }

  /** Itself and each value that it came from: a socket, its server, the server's class. */
  *ancestry(): Generator<LibraryToken> {
    yield this;
    if (this.parent) yield* this.parent.ancestry();
  }
}

/** A field of a request or its like that no row names, such as `req.user` or `res.locals`. */
export class StateToken extends Token {}

/** Anything at all from one package that the catalogue does not know. */
export class ForeignToken extends Token {
  constructor(
    readonly specifier: string,
    /** The module itself, and not something got from it. */
    readonly isModule: boolean,
    /** One of Node's own: it never hands input back, or a row would say so. */
    readonly isInert: boolean,
  ) {
    super();
  }

  private derivative?: ForeignToken;

  /** Stands for its members and results. */
  get derived(): ForeignToken {
    return this.isModule ? (this.derivative ??= new ForeignToken(this.specifier, false, this.isInert)) : this;
  }
}

export const isPerRequest = (token: Token): boolean =>
  token instanceof StateToken || (token instanceof LibraryToken && token.api.isPerRequest);
