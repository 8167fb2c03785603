/** One evaluation of one package: its heap, the call that is running, and what has been seen so far. */
import type { Api, Catalogue } from '../models/catalogue.js';
import type { ApiPath } from '../models/row.js';
import { COUNT, ITEMS } from '../models/traits.js';
import type { Package, Project } from '../project/project.js';
import type { Site } from '../project/site.js';
import type { Beat, Edge, Iteration, Timing } from './activation.js';
import { both, join } from './choices.js';
import { excuse, RunTooLong, STEPS_FOR_A_LOOP, STEPS_FOR_A_RUN } from './effort.js';
import { thinned } from './folding.js';
import { Frame } from './frame.js';
import { Heap } from './heap.js';
import type { End } from './heap.js';
import { Injector } from './injector.js';
import { construct, invoke, invokeMethod } from './invoke.js';
import { isPlain } from './kinds.js';
import { Loader } from './loader.js';
import type { Onlooker } from './onlooker.js';
import { LONGEST_TEXT } from './operators.js';
import type { Saved } from './records.js';
import { makePostponedCalls } from './recursion.js';
import type { Registration } from './registrations.js';
import { SharedMemory } from './shared-memory.js';
import { inputIn, partlyKnown, SIZE } from './unknowns.js';
import { Choice, FOREIGN, membersOf, Obj, SOME_TEXT, truthOf, Unknown } from './values.js';
import type {
  Call,
  Guard,
  Kind,
  LibraryCall,
  Moment,
  Native,
  Origin,
  Outcome,
  Pattern,
  Single,
  Value,
} from './values.js';

/** What a hook gives where it has nothing to say, and the rows are to be applied. */
export const DECLINED = Symbol('declined');

/** Code that stands in for a library function, where rows cannot say what it does. */
export type Hook = (m: Machine, call: LibraryCall) => Value | typeof DECLINED;
export type Hooks = Record<ApiPath, Hook>;

/** Thrown when one question has used up its steps. */
export class OutOfSteps extends Error {}

/** Whether a question has used up its steps, or the host's stack. */
export const isExhaustion = (error: unknown): boolean =>
  error instanceof OutOfSteps || (error instanceof RangeError && error.message.includes('call stack'));

export interface Settings {
  /** Whether what a store gives is input, and whether another server's reply is. */
  takesStoredData: boolean;
  takesReplies: boolean;
  /** With `--deps`: the installed files that are evaluated like the project's own. */
  followed: Pick<ReadonlySet<string>, 'has'> | undefined;
  /** A followed file is read even if its package has a model. */
  readsModelled?: boolean;
  onlooker?: Onlooker;
  /** Lifelines will be run again after edits, so the summaries are kept. */
  isKept?: boolean;
}

/** What the rules and the lifelines are made from. */
export class Observations {
  /** Some code has run under a `vm`'s time limit. */
  hasTimeLimit = false;
  readonly registrations: Registration[] = [];
  /** The calls that requests have made of the program's own functions. */
  readonly edges: Edge[] = [];
  /** The calls of the library functions that rules watch. */
  readonly calls = new Map<Api, LibraryCall[]>();
  readonly iterations: Iteration[] = [];
  /** The `for` and `while` loops that touch input, and what the framework has called for each request. */
  readonly loops: Moment[] = [];
  readonly handlings = new Map<Edge, { edge: Edge; closure: Obj; call: Call }>();
  /** The regexes that have been compiled, and by their sources where those that have been run are made. */
  readonly compiled: Pattern[] = [];
  readonly patternsRun = new Map<string, Set<Site>>();
  /** Recursive calls that are given input. */
  readonly recursions: (Moment & Pick<Call, 'args'>)[] = [];
  /** The closures that start-up has made, and those among them that it handed to unknown code. */
  readonly closures: Obj[] = [];
  readonly callbacks = new Set<Obj>();
  /** The closures with a directive of a framework's, such as `use server`. */
  readonly directed: Obj[] = [];
  /** The objects to which start-up has given a field, for each name that a framework asks about. */
  readonly holders = new Map<string, Set<Obj>>();
  /** The imports of code that is not evaluated, if a request or a router has got to them. */
  readonly reached = new Set<Origin>();
  /** The input that requests have put in stores, by table, and where the regexes that stores were given are made. */
  readonly saved = new Map<string, Saved[]>();
  readonly patternsStored = new Set<Site>();
  /** The calls that give a whole request to code that is not evaluated. */
  readonly handovers: LibraryCall[] = [];
  readonly undecided = new Map<Site, string>();
}

/** For one file, or one function that is taken to be start-up. One that needs more is reported as undecided. */
export const STEPS_FOR_START_UP = 5_000_000;
const STEPS_FOR_A_TRY = 1500;

/** The outcomes of a branch, by whether its test holds. */
const OUTCOMES = ['falsy', 'truthy'] as const;

export class Machine {
  readonly heap: Heap = new Heap((choice) => thinned(this, choice));
  readonly seen = new Observations();
  readonly loader: Loader = new Loader(this);
  readonly injector: Injector = new Injector(this);
  readonly memory: SharedMemory = new SharedMemory(this);
  readonly hooks = new Map<Api, Hook>();
  /** A promise is taken to be its value; this is one that has failed for sure. */
  readonly rejected = new Obj('object', 0, undefined as never);
  frame!: Frame;
  site!: Site;
  /** What lasts for one request and belongs to no object of the program's. */
  request: Obj | undefined = undefined;
  /** The fields that start-up gives to every value of a type that lasts one request. */
  private readonly prototypes = new Map<Api, Obj>();
  /** When the next call runs, as its caller sees it. */
  timing: Timing = 'now';
  steps = 0;
  stepLimit = Infinity;
  /** The steps of large runs, which are not counted as their callers' own. */
  largeSteps = 0;
  /** The texts that choose code. */
  readonly names = new Set<string>();
  private readonly tables = new Set<Obj>();
  /** While a server's exports are being called: it is not built again, and keeps nothing of what they do. */
  isBuilt = false;
  /** What the limit is again once work that was only being tried has proved to matter. */
  private fullLimit = 0;
  /** The step at which start-up last added a handler. */
  lastEssential = 0;
  /** How much of the host's stack is in use, counted so that it is the same on every machine. */
  depth = 0;
  /** How many jumps have been made, which tells a path that has returned from one that has thrown. */
  jumps = 0;

  constructor(
    readonly project: Project,
    readonly unit: Package,
    readonly catalogue: Catalogue,
    readonly settings: Settings,
  ) {}

  step(): void {
    if (++this.steps > this.stepLimit) throw new OutOfSteps();
  }

  /** The steps of the running function, and of the small runs that it has led to. */
  get ownSteps(): number {
    return this.steps - this.largeSteps - this.frame.firstStep;
  }

  /** Code that has taken long takes the rounds of a loop, and the data in one place, together. */
  get isTired(): boolean {
    const { frame, steps } = this;
    if (this.heap.isInRequest) return frame.startsTired || this.ownSteps > STEPS_FOR_A_RUN.fresh;
    return steps - Math.max(frame?.loopStart ?? steps, this.lastEssential) > STEPS_FOR_A_LOOP;
  }

  /** Counts steps that grow with the size of values, and ends a run in which that has got out of hand. */
  spend(steps: number): void {
    this.steps += steps;
    const { frame, heap } = this;
    if (this.ownSteps > STEPS_FOR_A_RUN.most && heap.isInRequest && frame.closure && !frame.isGivenUp)
      throw new RunTooLong();
  }

  install(hooks: Hooks): void {
    for (const [path, hook] of Object.entries(hooks))
      for (const api of this.catalogue.declare(path)) this.hooks.set(api, hook);
  }

  object(kind: Kind = 'object', site = this.site): Obj {
    return new Obj(kind, this.heap.tick(), site);
  }

  native(native: Native): Obj {
    const made = this.object('function');
    made.native = native;
    return made;
  }

  unknown(origin = FOREIGN): Unknown {
    return new Unknown(this.heap.tick(), origin, this.site);
  }

  /** A text with a `HOLE` for each part that is not known. */
  text(text: string): Value {
    return text.length > LONGEST_TEXT ? SOME_TEXT : partlyKnown(this, text);
  }

  /** Keeps track of what start-up builds, for the conventions that find handlers by where they stand. */
  noteField(holder: Obj | Unknown, key: string, value: Value): void {
    if (!(holder instanceof Obj)) return;
    if (value instanceof Obj && value.code) value.home ??= holder;
    this.seen.holders.get(key)?.add(holder);
  }

  /** The program picks from this object by a computed name, so the names of the functions and instances in it matter. */
  noteTable(table: Value): void {
    for (let holder = table; holder instanceof Obj && !this.tables.has(holder); holder = holder.proto) {
      if (!this.heap.isFrozen(holder)) continue;
      this.tables.add(holder);
      for (const [key, { value }] of holder.slots ?? [])
        if (membersOf(value).some((one) => one instanceof Obj && !isPlain(one))) this.names.add(key);
    }
  }

  prototypeOf(type: Api): Obj {
    const root = type.lineage.find(({ parent }) => !parent) ?? type;
    let prototype = this.prototypes.get(root);
    if (!prototype) this.prototypes.set(root, (prototype = new Obj('object', 1, this.site)));
    return prototype;
  }

  join(...values: Value[]): Value {
    return join(this.heap, values);
  }

  callOf(args: readonly Value[], receiver?: Value, name = ''): Call {
    return { site: this.site, name, receiver, args, tail: undefined, newTarget: undefined, isUnused: false };
  }

  call(callee: Value, args: readonly Value[], receiver?: Value): Value {
    return invoke(this, callee, this.callOf(args, receiver));
  }

  construct(callee: Value, args: readonly Value[]): Value {
    return construct(this, callee, this.callOf(args));
  }

  callMethod(holder: Value, name: string, args: readonly Value[]): Value {
    return invokeMethod(this, holder, name, this.callOf(args, holder, name));
  }

  /** Notes that the code here goes through a collection in one step, as a search or a copy does. */
  noteIteration(collection: Value): void {
    for (const one of this.heap.isInRequest ? membersOf(collection) : []) {
      const size = one instanceof Obj ? one.slots?.get(one.kind === 'array' ? 'length' : SIZE) : undefined;
      const extent = inputIn(this, size ? this.heap.read(size) : one, 'itself');
      const measure = size ? COUNT : ITEMS;
      if (extent)
        this.seen.iterations.push({ ...this.moment(), extent, measure, start: this.heap.tick(), awaits: false });
    }
  }

  moment(): Moment {
    const { activation, guard } = this.heap;
    return { site: this.site, activation, guard, loops: this.frame.loops };
  }

  beat(beat: Beat): void {
    if (this.heap.isInRequest) (this.heap.activation.beats ??= []).push(beat);
  }

  /** Says that the running calls build the server, so that none of them is given up. */
  markEssential(): void {
    this.markImpure();
    if (this.heap.isInRequest) return;
    this.lastEssential = ++this.steps;
    this.stepLimit = Math.max(this.stepLimit, this.fullLimit);
    for (let frame: Frame | undefined = this.frame; frame; frame = frame.caller) frame.code.buildsServer = true;
  }

  /** Says that the running calls have done something that no summary can repeat. */
  markImpure(): void {
    for (let frame: Frame | undefined = this.frame; frame && !frame.activation.isImpure; frame = frame.caller) {
      frame.activation.isImpure = true;
      if (!frame.activation.frozenBefore) Object.assign(frame.activation, { isBlind: true, reads: undefined });
    }
  }

  /** Goes on under the condition that a value has turned out so, if that can tell anything. */
  assume(test: Value, outcome: Outcome): void {
    if (isTelling(test)) this.heap.guard = { kind: 'test', parent: this.heap.guard, test, outcome };
  }

  /** Takes the branch that the test decides on or, if it does not, both. */
  branch(test: Value, work: (holds: boolean) => Value): Value {
    const truth = truthOf(test);
    if (truth !== undefined) return work(truth);
    return this.paths(2, (index) => {
      this.assume(test, OUTCOMES[1 - index] as Outcome);
      return work(index === 0);
    });
  }

  /** Does the work for each member of a choice, as alternatives. */
  forEachMember(value: Value, work: (member: Single) => Value): Value {
    if (!(value instanceof Choice)) return work(value);
    return this.paths(value.members.length, (index) => {
      this.heap.guard = both(this.heap.guard, value.guards?.[index]);
      return work(value.members[index]);
    });
  }

  /** Does work that may not happen at all. If it ends in a throw, things go on without it. */
  maybe(work: () => Value): Value {
    let result: Value;
    this.paths(2, (index) => (index === 0 ? void (result = work()) : undefined));
    return result;
  }

  /**
   * Does what start-up may or may not do, such as a library's callback. That may be more of start-up, or a job in the
   * background, so it is given up, and undone, if it goes on for long without adding a handler.
   */
  briefly<T extends Value>(work: () => T): T | undefined {
    const { heap, fullLimit, stepLimit, site, lastEssential } = this;
    if (heap.isInRequest) return work();
    const fork = heap.fork();
    let result: T | undefined;
    this.fullLimit = Math.max(fullLimit, stepLimit);
    if (!this.within(STEPS_FOR_A_TRY, () => void (result = work()))) heap.rewind(fork);
    [this.fullLimit, this.site] = [fullLimit, site];
    if (this.lastEssential > lastEssential) this.stepLimit = Math.max(this.stepLimit, fullLimit);
    return result;
  }

  tryCallback(work: () => Value): Value {
    return this.briefly(() => this.maybe(work));
  }

  /** Does work that does happen, but whose failure ends nothing. */
  attempt(work: () => Value): Value {
    const fork = this.heap.fork();
    const result = work();
    if (this.heap.isDead) this.heap.rewind(fork);
    return result;
  }

  /** Runs each of several paths from here, and joins those that come back. */
  paths(count: number, work: (index: number) => Value): Value {
    const { heap, frame, site } = this;
    const fork = heap.fork();
    const ends: End[] = [];
    frame.undecided++;
    for (let index = 0; index < count; index++) {
      this.site = site;
      this.step();
      this.spend(0);
      const value = work(index);
      // The last path that is left simply goes on, and all that follows depends on the test.
      if (index === count - 1 && ends.length === 0) return value;
      if (!heap.isDead) ends.push(heap.endOfBranch(fork, value));
      heap.rewind(fork);
    }
    if (ends.length === count) frame.undecided--;
    for (const { changes } of ends) this.spend(changes.size >> 1);
    this.site = site;
    return heap.merge(fork, ends);
  }

  /** Puts off a callback until the running function is over, as the event loop would. */
  later(timing: Timing, work: () => Value): void {
    const { site, heap } = this;
    const { guard } = heap;
    (this.frame.waiting ??= []).push(() => {
      const now: Guard | undefined = heap.guard;
      [this.site, this.timing, heap.guard] = [site, timing, guard];
      this.frame.undecided++;
      this.attempt(work);
      [this.timing, heap.guard] = ['now', now];
    });
  }

  /** Runs work whose results every request shares, such as loading a file, whenever it comes up. */
  atStartUp<T>(work: () => T): T {
    const { frame, request, site, heap } = this;
    const { steps, largeSteps, stepLimit, lastEssential } = this;
    // It is done once and for all, so it is not charged to whoever happens to ask first.
    Object.assign(this, {
      request: undefined,
      stepLimit: heap.isInRequest ? steps + STEPS_FOR_START_UP : Math.max(stepLimit, this.fullLimit),
    });
    try {
      return heap.isInRequest ? heap.atStartUp(() => this.asRoot(work)) : work();
    } finally {
      const spent = this.steps - steps;
      excuse(frame, spent);
      if (heap.isInRequest) Object.assign(this, { frame, site, largeSteps: largeSteps + spent });
      Object.assign(this, {
        request,
        stepLimit: Math.max(stepLimit + spent, this.lastEssential > lastEssential && !request ? this.fullLimit : 0),
      });
    }
  }

  /** Runs work that no function of the program's has called, and then all that it has put off. */
  asRoot<T>(work: () => T): T {
    const { heap, frame: outer } = this;
    const frame = (this.frame = new Frame(
      this.loader.host,
      undefined,
      this.callOf([]),
      heap.activation,
      heap.fork(),
      undefined,
    ));
    frame.firstStep = this.steps - this.largeSteps;
    const result = work();
    heap.isDead = false;
    while (frame.waiting?.length || frame.postponed) {
      frame.waiting?.shift()?.();
      if (frame.postponed) makePostponedCalls(this, frame, undefined);
    }
    this.frame = outer;
    return result;
  }

  /** Answers one question with steps of its own. Says whether they were enough. */
  within(steps: number, work: () => void): boolean {
    const { frame, heap, depth, stepLimit } = this;
    const { activation, guard } = heap;
    const { undecided, loops, unrolling } = frame ?? {};
    this.stepLimit = this.steps + steps;
    try {
      work();
      return true;
    } catch (error) {
      if (!isExhaustion(error)) throw error;
      for (let open: Frame | undefined = this.frame; open && open !== frame; open = open.caller) {
        if (open.code.active.at(-1) === open) open.code.active.pop();
        if (open.closure) open.code.runs--;
        open.activation.isOver = open.activation.isStale = true;
      }
      Object.assign(this, { frame, depth, timing: 'now' });
      Object.assign(frame ?? {}, { undecided, loops, unrolling });
      Object.assign(heap, { activation, guard, isDead: false });
      return false;
    } finally {
      this.stepLimit = stepLimit;
    }
  }

  leaveUndecided(site: Site, reason: string): void {
    if (!this.seen.undecided.has(site)) this.seen.undecided.set(site, reason);
  }
}

/** Only input, who the client is, and what tells whether a cache is filled, are worth a guard. */
const isTelling = (test: Value): boolean =>
  test instanceof Unknown
    ? test.isInput || test.origin.kind === 'later' || test.origin.identity !== undefined
    : test instanceof Choice && (test.guards !== undefined || test.members.some(isTelling));
