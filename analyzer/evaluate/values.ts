/** What the interpreter computes with. No object of the host's is ever a value. */
import type { Primitive } from '../ir.js';
import type { Api } from '../models/catalogue.js';
import type { Bound } from '../models/limit.js';
import type { EffectName, Row } from '../models/row.js';
import type { Traits } from '../models/traits.js';
import type { Site } from '../project/site.js';
import type { Access } from '../result.js';
import type { Activation, Edge, Iteration } from './activation.js';
import type { Code } from './code.js';
import { Detailed } from './details.js';
import type { Machine } from './machine.js';

/** What a slot holds before anything is put in it. No expression gives it. */
export const ABSENT = Symbol('absent') as symbol & { readonly isAbsent: true };

export type Single = Primitive | Obj | Unknown | typeof ABSENT;
export type Value = Single | Choice;

/** Stands in a text for a part that is not known. It is a private-use character, so no pattern means it. */
export const HOLE = '\ue000';
/** A symbol is a string that starts with this, so that it can name a field like any other. */
export const SYMBOL = '\ue001';
/** The names of the slots that no program can see start with this. */
export const HIDDEN = '\0';

/** A variable, or one field of one object. */
export class Slot {
  /** When it was last written and read, by the heap's clock. */
  writtenAt = 0;
  readAt = 0;
  /** Where its value was written. */
  site: Site | undefined = undefined;
  isEnumerable = true;
  /** For a variable: a closure assigns it, so it can change between requests. */
  isShared = false;
  /** Of the frozen heap: the calls that have relied on it, and whether a request has written it. */
  readers: Activation[] | undefined = undefined;
  isVolatile = false;
  /** A request has left something in it where it had nothing, as a cache is filled. */
  isFilled = false;

  constructor(
    public value: Value,
    readonly born: number,
    /** None for a variable. */
    readonly holder?: Obj | Unknown,
    readonly key: string = '',
  ) {}
}

export class Pattern {
  constructor(
    readonly source: string,
    readonly flags: string,
    /** Where it is written or compiled. */
    readonly site: Site,
  ) {}

  toString(): string {
    return `/${this.source}/${this.flags}`;
  }
}

/** A function of the interpreter's own. It keeps what it needs in the slots of `self`, where summaries can see it. */
export type Native = (m: Machine, call: Call, self: Obj) => Value;

/** A `request` is the interpreter's own record of one, and so never data. */
export type Kind = 'object' | 'array' | 'map' | 'set' | 'function' | 'regex' | 'accessor' | 'proxy' | 'request';

/** An object that the program has made. Each executed literal, `new` and closure is one of its own. */
export class Obj {
  slots: Map<string, Slot> | undefined = undefined;
  proto: Value = undefined;
  code: Code | undefined = undefined;
  captures: readonly Slot[] | undefined = undefined;
  native: Native | undefined = undefined;
  pattern: Pattern | undefined = undefined;
  /** For a function of start-up's: the object that it was first stored in. */
  home: Obj | undefined = undefined;
  /** Of the frozen heap: a request has written to it. */
  isChanged = false;
  /** An array that began as a copy of another, or an object that another has been spread into. */
  isCopy = false;

  constructor(
    public kind: Kind,
    readonly born: number,
    readonly site: Site,
  ) {}

  /** For a copy that stands for several objects, of which one may be the prototype of another. */
  inherit(proto: Value): void {
    for (let one = proto; one instanceof Obj; one = one.proto) if (one === this) return;
    this.proto ??= proto;
  }

  /** One of the same kind, with no fields, prototype or variables. */
  emptyTwin(born: number): Obj {
    const twin = new Obj(this.kind, born, this.site);
    twin.code = this.code;
    twin.native = this.native;
    twin.pattern = this.pattern;
    twin.isCopy = this.isCopy;
    return twin;
  }
}

/** What kind of code an unknown value comes from, which says what a call of it does with input. */
export interface Origin {
  /**
   * `foreign` code passes input on. A `store` keeps it, and gives stored data. Node's own is `inert`, but where a row
   * says otherwise. `later` stands for what another request may have put in a slot by now.
   */
  kind: 'foreign' | 'store' | 'inert' | 'later' | 'addon';
  /** The import that it comes from. */
  specifier?: string;
  importer?: string;
  slot?: Slot;
  /** For a model, a query or a record: the table that it is of. */
  table?: string;
  /** For a part of a record: the fields that lead to it. */
  fields?: readonly string[];
  /** One row of the table is meant, and it is not known which. */
  isOfSomeRow?: true;
  /** It says who the client is, so a test of it is a check of access. */
  identity?: Identity;
  /** `name` is what it is exported as; `owner` the export whose result it is a member of. */
  addon?: { folder: string; name: string; owner?: string };
}

/** A `session` may be a stranger's. The others are there only once the client has signed in; `admin` is true only of one. */
export type Identity = 'session' | 'user' | 'role' | 'admin';

/** Whether values from the two behave alike. Which field of a record a value is matters only to the search. */
export const isLikeOrigin = (a: Origin, b: Origin): boolean =>
  a.kind === b.kind &&
  a.identity === b.identity &&
  (a.fields ? b.fields !== undefined : !b.fields && a.table === b.table);

export const FOREIGN: Origin = { kind: 'foreign' };
export const INERT: Origin = { kind: 'inert' };

/** One way for input to get into an unknown value. The search follows these backward. */
export type Inflow =
  | { kind: 'same'; from: Unknown; guard: Guard | undefined }
  /** It is that field of `from`. */
  | { kind: 'field'; from: Unknown; key: string }
  /** It is an object, with `from` under that key. */
  | { kind: 'holds'; from: Unknown; key: string; site: Site | undefined }
  | { kind: 'effect'; from: Unknown; effect: EffectName; call: LibraryCall; operand: Value }
  /** It is a text, in which `from` follows `prefix`. */
  | { kind: 'text'; from: Unknown; prefix: string; appends: boolean }
  | { kind: 'number'; from: Unknown }
  /** It is as large, in the sense of `when`, as `from` is in the sense of `measure`. */
  | { kind: 'size'; from: Unknown; when: Traits; measure: Traits; tally?: Tally }
  /** It is what `from` was in the call that a summary was made of. */
  | { kind: 'summary'; from: Unknown; edge: Edge }
  /** The client writes it: it is a value of the type, or with none an export's argument. */
  | { kind: 'input'; from?: undefined; type: Api | undefined; index: number; root: Activation | undefined }
  /** A request has left `source` in the frozen heap, in that call and under that guard. */
  | { kind: 'shared'; from?: undefined; source: Unknown; activation: Activation; guard: Guard | undefined }
  /** It comes from a file, a database or another server. */
  | { kind: 'stored'; from?: undefined; call: LibraryCall | undefined; origin: Origin };

/** What is known of the size of a collection that a loop builds. */
export interface Tally {
  /** A loop that sorts items makes some `groups`, and all their `members` add up to its rounds. */
  counts: 'groups' | 'members' | 'rounds';
  isGrowing: boolean;
  /** The comparisons that the size is put to while it grows, as that of a batch or a window is. */
  checks: Comparison[];
  /** Some round takes items out of it, or starts a new one in its place. */
  isCut: boolean;
}

/** An operator's result, which says something about its operands once it is tested. */
export interface Comparison {
  operator: string;
  left: Value;
  right: Value;
  site: Site | undefined;
}

export const NO_INFLOWS: readonly Inflow[] = [];

/** A value from outside: a library's, a setting, or the client's. It remembers how it was made. */
export class Unknown extends Detailed {
  /** Input may be in it. Only then does it have inflows. */
  isInput = false;
  inflows = NO_INFLOWS;
  type: 'string' | 'number' | 'boolean' | 'object' | 'function' | undefined = undefined;
  /** What it is a member of, and under which name. */
  parent: Unknown | undefined = undefined;
  key = '';

  constructor(
    readonly born: number,
    public origin: Origin,
    public site?: Site,
  ) {
    super();
  }

  /** One of the same kind, with no fields and no input. */
  emptyTwin(born: number): Unknown {
    const twin = new Unknown(born, this.origin, this.site);
    twin.isCarrier = this.isCarrier;
    twin.type = this.type;
    twin.text = this.text;
    twin.api = this.api;
    if (this.api) twin.call = this.call;
    return twin;
  }
}

/** Any of several values. A guard says what held where its member was chosen. */
export class Choice {
  constructor(
    readonly members: readonly Single[],
    readonly guards: readonly (Guard | undefined)[] | undefined,
  ) {}
}

/** The conditions under which code runs, as far as they concern input. The newest comes first. */
export type Guard = { parent: Guard | undefined } & (
  | { kind: 'test'; test: Value; outcome: Outcome }
  | { kind: 'either'; branches: Guard[] }
  /** What held when a call came back; `edge` if that was a summary's. */
  | { kind: 'after'; inner: Guard; edge: Edge | undefined }
  /** What held for `item` held for every element. */
  | { kind: 'each'; inner: Guard; item: Unknown }
  | { kind: 'within'; data: Unknown; bounds: readonly Bound[] }
  /** Of the request as a whole: the client has shown that it has this access, or the code runs under a time limit. */
  | { kind: 'context'; access?: Access; timeoutMs?: number }
);

/** `returned` only says that a call did not throw. */
export type Outcome = 'truthy' | 'falsy' | 'returned';

export interface Call {
  site: Site;
  /** The called name; `ELEMENT` if it is computed. */
  name: string;
  receiver: Value;
  args: readonly Value[];
  /** Stands for the arguments of a spread whose length is not known. */
  tail: Value;
  /** Set by `new`, and by `super`, which also has a receiver. */
  newTarget: Value;
  isUnused: boolean;
}

/** Where something happens: in which call, under which conditions, and inside which loops. */
export interface Moment {
  site: Site;
  activation: Activation;
  guard: Guard | undefined;
  loops: Iteration | undefined;
}

export interface LibraryCall extends Call, Moment {
  callee: Value;
  api: Api;
  rows: readonly Row[];
  result: Value;
  /** For a call that a rule watches: the input that was in each object among its operands. */
  contents: Map<Value, Unknown | undefined> | undefined;
}

function scalar(type: Unknown['type']): Unknown {
  const value = new Unknown(0, FOREIGN);
  value.type = type;
  Object.freeze(value);
  return value;
}

/** These hold no input and have no fields, so one of each will do. */
export const SOME_TEXT = scalar('string');
export const SOME_NUMBER = scalar('number');
export const SOME_BOOLEAN = scalar('boolean');

export const isScalar = ({ type }: Unknown): boolean => type === 'string' || type === 'number' || type === 'boolean';
export const isPrimitive = (value: Value): value is Primitive =>
  value === null || (typeof value !== 'object' && value !== ABSENT);
export const isNullish = (value: Value): boolean => value === undefined || value === null || value === ABSENT;
export const isLater = (value: Value): boolean => value instanceof Unknown && value.origin.kind === 'later';
export const membersOf = (value: Value): readonly Single[] => (value instanceof Choice ? value.members : [value]);
export const isFunction = (value: Value): value is Obj => value instanceof Obj && value.kind === 'function';
export const isArray = (value: Value): value is Obj => value instanceof Obj && value.kind === 'array';

/** Whether it is input itself. An object that holds some is not. */
export const isInput = (value: Value): boolean =>
  value instanceof Unknown ? value.isInput : value instanceof Choice && value.members.some(isInput);

/** Undefined if it can be either. */
export function truthOf(value: Value): boolean | undefined {
  if (value instanceof Obj) return true;
  if (value instanceof Unknown)
    return value.type === 'object' || value.type === 'function' || value.text !== undefined || undefined;
  if (!(value instanceof Choice)) return value !== ABSENT && Boolean(value);
  const first = truthOf(value.members[0]);
  return value.members.every((member) => truthOf(member) === first) ? first : undefined;
}
