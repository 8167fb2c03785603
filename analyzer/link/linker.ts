import { at, ELEMENT, THIS } from '../ir.js';
import type { FunctionIr, Instruction, InstructionOf } from '../ir.js';
import type { Catalogue } from '../models/catalogue.js';
import type { Package, Project } from '../project/project.js';
import { Calls } from './calls.js';
import { copyCost } from './copying.js';
import { Frame, instructionAt } from './graph.js';
import type { Decoration, Node, Site } from './graph.js';
import { Heap } from './heap.js';
import { Imports } from './imports.js';
import { Libraries } from './libraries.js';
import { Registry } from './registry.js';
import { FunctionToken, ObjectToken, RegexToken } from './tokens.js';

const MAX_COPY_DEPTH = 3;
/** A call with more targets than this has mixed its callers already. */
const MAX_COPIES_AT_A_CALL = 2;
/** Instructions that one package may spend on copies; after that, callers share a frame. */
const COPY_BUDGET = 400_000;
/** Servers take two or three. */
const STEPS_PER_INSTRUCTION = 40;

/** Links one package and what it imports: turns instructions into edges, for each function as it is first called. */
export class Linker {
  readonly libraries: Libraries;
  readonly heap: Heap;
  readonly imports: Imports;
  readonly calls: Calls;
  readonly registry: Registry;
  readonly frames: Frame[] = [];
  readonly closures: FunctionToken[] = [];
  readonly regexes: RegexToken[] = [];
  readonly decorations: Decoration[] = [];
  /** Values with a type annotation, each with what the annotation names. */
  readonly annotated: { value: Node; type: Node }[] = [];
  /** Guesses to make when all else is done. */
  readonly lastResorts: (() => void)[] = [];
  private readonly copiesAt = new Map<Site, number>();
  private copyBudget = COPY_BUDGET;

  constructor(
    readonly project: Project,
    readonly unit: Package,
    readonly catalogue: Catalogue,
  ) {
    this.libraries = new Libraries(catalogue);
    this.heap = new Heap((token, key) => this.libraries.member(token, key));
    this.imports = new Imports(this);
    this.calls = new Calls(this);
    this.registry = new Registry(this);
  }

  /** The frame in which a closure runs when it is called from `site`. */
  frameOf(closure: FunctionToken, site?: Site): Frame {
    const { module, copyDepth } = closure.site.frame;
    const known = closure.frames.get(site);
    if (known) return known;
    // Recursion stays in its own copy, or all the copies would meet again in the shared frame.
    for (let outer = site?.frame; outer; outer = outer.parent) if (outer.closure === closure) return outer;
    const depth = site ? copyDepth + site.frame.copyDepth + 1 : Infinity;
    const key = site && depth <= MAX_COPY_DEPTH && this.affordCopy(closure, site) ? site : undefined;
    let frame = closure.frames.get(key);
    if (frame) return frame;
    frame = new Frame(module, closure.functionId, closure, key ? depth : copyDepth);
    closure.frames.set(key, frame);
    this.open(frame);
    return frame;
  }

  /** Wires a new frame's instructions; not at once, since calls and imports nest deeper than the stack. */
  open(frame: Frame): void {
    this.frames.push(frame);
    if (this.heap.stepsLeft > 0) this.heap.stepsLeft += STEPS_PER_INSTRUCTION * frame.fn.code.length;
    this.heap.postpone(() => {
      frame.fn.code.forEach((instruction, id) => this.wire(frame, id, instruction));
      for (const { value } of frame.fn.returns) this.heap.flow(frame.node(value), frame.returned);
    });
  }

  private affordCopy({ fn, site: { frame } }: FunctionToken, site: Site): boolean {
    const cost = copyCost(frame.module.ir, fn);
    if (cost === 0) return false;
    const made = this.copiesAt.get(site) ?? 0;
    if (cost > this.copyBudget || made >= MAX_COPIES_AT_A_CALL) return false;
    // Neither recursion nor a table of functions has one caller for a copy to keep apart.
    const call = instructionAt(site);
    if (
      call.op === 'call' &&
      call.name === ELEMENT &&
      site.frame.node(call.callee).tokens.some((token) => token instanceof FunctionToken)
    )
      return false;
    for (let outer: Frame | undefined = site.frame; outer; outer = outer.parent) if (outer.fn === fn) return false;
    this.copyBudget -= cost;
    this.copiesAt.set(site, made + 1);
    return true;
  }

  private wire(frame: Frame, id: number, made: Instruction): void {
    const { heap } = this;
    switch (made.op) {
      case 'load':
        // Which method a computed call means is settled later, when its name can be folded.
        if (made.index !== undefined && isCalled(frame.fn, id)) return;
        return heap.load(frame.node(made.object), made.key, frame.node(id));
      case 'call':
        return this.calls.add(frame, id, made);
      case 'store':
        return this.wireStore({ frame, id }, made);
      case 'outer':
        heap.flow(frame.enclosing(1).node(made.value), frame.node(id));
        return heap.flow(frame.enclosing(made.depth).node(made.cell), frame.node(id));
      case 'assign': {
        const cell = frame.enclosing(made.depth).node(made.cell);
        return heap.feed(cell, { kind: 'copy', from: frame.node(made.value), site: { frame, id } });
      }
      case 'phi':
        for (const { value, guard } of made.inputs) {
          const condition = at(frame.fn.guards, guard);
          // `a && b` is `a` only when that is no object.
          if (condition.kind !== 'falsy' || condition.test !== value) heap.flow(frame.node(value), frame.node(id));
        }
        return;
      case 'await':
        return heap.flow(frame.node(made.value), frame.node(id));
      case 'object':
        return void heap.make(frame.node(id), new ObjectToken(made.isArray ? 'array' : 'object', frame.node(id)));
      case 'function':
        return this.makeListed(frame.node(id), new FunctionToken(frame.node(id), made.id), this.closures);
      case 'regex':
        return this.makeListed(frame.node(id), new RegexToken(frame.node(id)), this.regexes);
      case 'spread': {
        const spread = { source: frame.node(made.source), except: made.except, site: { frame, id } };
        return heap.spread(frame.node(made.object), spread);
      }
      case 'inherit':
        return heap.watch(frame.node(made.object), (token) => heap.inherit(token, frame.node(made.parent)));
      case 'param':
        return made.index === THIS ? this.seedReceiver(frame) : undefined;
      case 'rest':
        return this.calls.gatherArguments(frame.node(id), made.from);
      case 'global':
        return this.imports.wireGlobal(frame.node(id), made.name);
      case 'import':
        return this.imports.wire(frame.node(id), made.specifier, made.wantsDefault);
      case 'typed':
        return void this.annotated.push({ value: frame.node(made.value), type: frame.node(made.type) });
      case 'decorate':
        return void this.decorations.push({ frame, id, instruction: made });
    }
  }

  private wireStore(site: Site, made: InstructionOf<'store'>): void {
    const { frame } = site;
    const [object, value] = [frame.node(made.object), frame.node(made.value)];
    if (value.made instanceof FunctionToken) value.made.home ??= object;
    const index = made.index === undefined ? undefined : frame.node(made.index);
    this.heap.store(object, { key: made.key, value, index, holder: object, site });
  }

  private makeListed<T extends FunctionToken | RegexToken>(node: Node, token: T, list: T[]): void {
    this.heap.make(node, token);
    list.push(token);
  }

  /** A method runs on its own class or object even where no call says so: frameworks make most such calls. */
  private seedReceiver(frame: Frame): void {
    const { heap } = this;
    const self = frame.param(THIS);
    if (frame.closure && frame.fn.isClass && frame.closure.frames.get(undefined) === frame)
      heap.add(self, heap.instanceOf(frame.closure));
    if (!frame.closure?.home) return;
    heap.watch(frame.closure.home, (home) => {
      if (home instanceof ObjectToken && home.owner) heap.add(self, heap.instanceOf(home.owner));
      else if (home instanceof ObjectToken || home instanceof FunctionToken) heap.add(self, home);
    });
  }
}

/** A callee is loaded before its arguments, which are few, so its call is not far behind. */
function isCalled({ code }: FunctionIr, id: number): boolean {
  for (let next = id + 1; next < Math.min(id + 40, code.length); next++) {
    const made = at(code, next);
    if (made.op === 'call' && made.callee === id) return true;
  }
  return false;
}
