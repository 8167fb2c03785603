import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ELEMENT } from '../ir.js';
import type { Instruction, InstructionOf, ValueId } from '../ir.js';
import type { Call, Inflow, Invocation, Node } from '../link/graph.js';
import { LibraryToken, RegexToken } from '../link/tokens.js';
import type { Store, Token } from '../link/tokens.js';
import { bestKnown, combinations, distinctConstants, Pattern, textOf, UNKNOWN } from './constant.js';
import type { Constant } from './constant.js';
import { foldBinary, foldConcat, foldField, foldUnary, METHODS } from './operations.js';

/** A limit or a path takes a few steps to fold; a pattern may be built from a whole file of parts. */
const STEPS = { usual: 400, pattern: 30_000 };
const MAX_NAMES = 8;
const MAX_DEPTH = 150;
const MAX_CONSTANTS = 512;

/** The calls being folded, innermost first: a helper's parameters are those of the call at hand. */
interface Context {
  invocation: Invocation;
  caller?: Context;
}

/** Works out the constants that a value can be, from the graph alone. */
export class Folder {
  private readonly known = new Map<Node, Constant[]>();
  private readonly open: { node: Node; context?: Context }[] = [];
  private readonly givenUp = new Map<Node, Constant[]>();
  private readonly building = new Map<Node, Constant[]>();
  private stepsLeft = 0;

  /** `pinned` narrows some values to one object each, as one round of a loop over a table does. */
  constructor(private readonly pinned = new Map<Node, Token>()) {}

  constants(node: Node | undefined): Constant[] {
    return node ? this.foldWithin(STEPS.usual, node) : [undefined];
  }

  /** The strings that it can be, with `UNKNOWN_TEXT` for unknown parts. */
  texts(node: Node | undefined): string[] {
    return this.constants(node).flatMap((value) =>
      typeof value === 'string' || value === UNKNOWN ? textOf(value) : [],
    );
  }

  /** The largest number that it is known to be; `Number(process.env.MAX) || 100` gives 100. */
  number(node: Node | undefined): number | undefined {
    const numbers = this.constants(node).filter((value) => typeof value === 'number');
    return numbers.length > 0 ? Math.max(...numbers) : undefined;
  }

  /** The regexes that it can hold, be they literals or compiled from strings. */
  patterns(node: Node | undefined): Pattern[] {
    return (node?.tokens ?? []).flatMap((token) => this.patternsOf(token));
  }

  patternsOf(token: Token): Pattern[] {
    const compiled = token instanceof LibraryToken && token.call?.name === 'RegExp' ? token.call.result : undefined;
    const node = token instanceof RegexToken ? token.site.frame.node(token.site.id) : compiled;
    return node ? bestKnown(this.foldWithin(STEPS.pattern, node).filter((value) => value instanceof Pattern)) : [];
  }

  /** The stores that can be behind `node[key]`. */
  fields(node: Node | undefined, key: string): Store[] {
    const pinned = node && this.pinned.get(node);
    const holders = new Set(pinned ? [pinned] : node?.tokens);
    const found: Store[] = [];
    for (const holder of holders) {
      const own = holder.storesAt(key);
      for (const store of own) found.push(store);
      if (key === ELEMENT || own.length === 0) for (const parent of holder.parents?.tokens ?? []) holders.add(parent);
    }
    return found;
  }

  private foldWithin(steps: number, node: Node): Constant[] {
    this.stepsLeft = steps;
    const constants = this.givenUp.get(node) ?? this.fold(node);
    if (this.stepsLeft < 0) this.givenUp.set(node, constants);
    return constants;
  }

  private fold(node: Node, context?: Context): Constant[] {
    const made = node.instruction;
    if (made?.op === 'const') return [made.value];
    if (--this.stepsLeft < 0) return [UNKNOWN];
    while (context && !node.frame.isInside(context.invocation.callee)) context = context.caller;
    const known = context ? undefined : this.known.get(node);
    if (known) return (this.stepsLeft -= known.length - 1) < 0 && this.open.length > 0 ? [UNKNOWN] : known;
    const isCircular = this.open.some((entry) => entry.node === node && entry.context === context);
    if (isCircular || this.open.length > MAX_DEPTH) return [UNKNOWN];

    this.open.push({ node, context });
    const found = node.param === undefined ? this.foldMade(node, made, context) : this.foldParam(node, context);
    this.open.pop();
    const distinct = distinctConstants(found);
    const constants: Constant[] = distinct.length > 0 && distinct.length <= MAX_CONSTANTS ? distinct : [UNKNOWN];
    if (!context && this.stepsLeft >= 0) this.known.set(node, constants);
    return constants;
  }

  private foldMade(node: Node, made: Instruction | undefined, context?: Context): Constant[] {
    const { frame } = node;
    const fold = (id: ValueId): Constant[] => this.fold(frame.node(id), context);
    switch (made?.op) {
      case 'regex':
        return [new Pattern(made.source, made.flags, node)];
      case 'concat':
        return combinations(made.parts.map((part) => withoutAbsent(fold(part)))).map(foldConcat);
      case 'binary':
        return combinations([fold(made.left), fold(made.right)]).map((pair) => foldBinary(made.operator, pair));
      case 'unary':
        return fold(made.operand).map((operand) => foldUnary(made.operator, operand));
      case 'phi':
        return this.foldPhi(node, made, fold);
      case 'await':
        return fold(made.value);
      case 'outer': {
        const cell = frame.enclosing(made.depth).node(made.cell);
        const built = this.building.get(cell);
        if (built) return built;
        const captured = this.fold(frame.enclosing(1).node(made.value), context);
        if (!cell.inflows) return captured;
        return this.foldBuilder(cell, captured) ?? [...captured, ...this.fold(cell, context)];
      }
      case 'global':
        return [foldGlobal(made.name, frame.module.path)];
      case 'load':
        return this.foldLoad(node, made, context);
      case 'object':
      case 'rest':
        return made.op === 'rest' || made.isArray ? this.foldArray(node, context) : [UNKNOWN];
      default:
        return (node.call && this.foldBuiltIn(node.call, context)) ?? this.foldInflows(node, context);
    }
  }

  private foldPhi({ frame }: Node, { inputs }: InstructionOf<'phi'>, fold: (id: ValueId) => Constant[]): Constant[] {
    // The last first: a default is quick to fold, and must not be lost where what is given uses up the steps.
    const folded = inputs.toReversed().map(({ value, guard }) => {
      const [condition, constants] = [frame.fn.guards[guard], fold(value)];
      if (condition?.kind !== 'truthy' && condition?.kind !== 'falsy') return constants;
      const passes = (test: Constant): boolean => test === UNKNOWN || Boolean(test) === (condition.kind === 'truthy');
      if (condition.test === value) return constants.filter(passes);
      // In `given || fallback`, the fallback counts only if what is given can be missing.
      const isChoice = inputs.some((other) => other.value === condition.test);
      return !isChoice || fold(condition.test).some(passes) ? constants : [];
    });
    return folded.reverse().flat();
  }

  /** `edit(/a|NAME/).replace('NAME', part).build()`: each call rewrites one captured string, in the order written. */
  private foldBuilder(cell: Node, initial: Constant[]): Constant[] | undefined {
    const writes = (cell.inflows ?? []).flatMap((inflow) => (inflow.kind === 'copy' ? inflow.from : []));
    if (!writes.every(({ call, frame }) => call?.name === 'replace' && frame !== cell.frame)) return undefined;
    const edits = writes.flatMap((write) => write.frame.callers.map((invocation) => ({ write, invocation })));
    let value = initial;
    for (const { write, invocation } of edits.sort(
      (a, b) => (a.invocation.call?.id ?? 0) - (b.invocation.call?.id ?? 0),
    )) {
      this.building.set(cell, value);
      const edited =
        invocation.args.length > 0 ? this.fold(write, { invocation }).filter((text) => text !== UNKNOWN) : [];
      // `part.source || part` folds to its source first, and then to what it would be if it had none.
      if (edited.length > 0) value = bestKnown(edited).slice(0, value.length);
    }
    this.building.delete(cell);
    return value;
  }

  private foldParam(node: Node, context?: Context): Constant[] {
    const index = node.param ?? 0;
    const own = context?.invocation.callee === node.frame ? context : undefined;
    return (own ? [own.invocation] : this.affordable(node.frame.callers)).flatMap(({ args, receiver }) => {
      const given = index < 0 ? receiver : args[index];
      return given ? this.fold(given, own?.caller) : [undefined];
    });
  }

  private foldInflows(node: Node, context?: Context): Constant[] {
    const foldInflow = (inflow: Inflow): Constant[] => {
      if (inflow.kind === 'copy' && !inflow.row?.effect) return this.fold(inflow.from, context);
      if (inflow.kind === 'load') return this.foldStores(this.fields(inflow.from, inflow.key), context);
      if (inflow.kind !== 'return') return [UNKNOWN];
      const { callee } = inflow.invocation;
      const inner = { invocation: inflow.invocation, caller: context };
      return callee.fn.returns.flatMap(({ value }) => this.fold(callee.node(value), inner));
    };
    return node.inflows?.flatMap(foldInflow) ?? [];
  }

  private foldLoad(node: Node, { object, key, index }: InstructionOf<'load'>, context?: Context): Constant[] {
    const { frame } = node;
    const base = frame.node(object);
    const baseMade = base.instruction;
    if (baseMade?.op === 'global') {
      const builtIn = foldGlobal(`${baseMade.name}.${key}`, frame.module.path);
      if (builtIn !== UNKNOWN) return [builtIn];
    }
    if (key === 'source' || key === 'flags' || key === 'length') {
      const parts = this.fold(base, context).map((value) => foldField(value, key));
      if (key === 'length' || parts.some((part) => part !== UNKNOWN)) return parts;
    }
    const names = index === undefined ? [key] : this.fold(frame.node(index), context);
    const keys =
      names.length <= MAX_NAMES && names.every((name) => typeof name === 'string' || typeof name === 'number')
        ? names.map(String)
        : [];
    const isFor = (name: string, store: Store): boolean =>
      !store.index || this.fold(store.index).some((stored) => stored === UNKNOWN || textOf(stored) === name);
    const stores = keys.flatMap((name) =>
      this.affordable(this.fields(base, name)).filter((store) => isFor(name, store)),
    );
    return this.foldStores(keys.length > 0 && stores.length > 0 ? stores : this.fields(base, key), context);
  }

  private foldStores(stores: readonly Store[], context?: Context): Constant[] {
    const found = this.affordable(stores).flatMap(({ value }) => this.fold(value, context));
    return found.length > 0 ? found : [UNKNOWN];
  }

  /** All of them, or none if the budget is too small for that. */
  private affordable<T>(items: readonly T[]): readonly T[] {
    if (items.length <= this.stepsLeft) return items;
    this.stepsLeft = -1;
    return [];
  }

  private foldArray({ made }: Node, context?: Context): Constant[] {
    if (!made || made.spreads) return [UNKNOWN];
    return combinations(made.stores.map(({ value }) => this.fold(value, context)));
  }

  private foldBuiltIn(call: Call, context?: Context): Constant[] | undefined {
    if (call.targets.length > 0) return undefined;
    if (call.name === 'map') return this.foldMap(call, context);
    const [api] = call.apis;
    const method = METHODS.get(`${api?.module}.${api?.name}`) ?? METHODS.get(call.name);
    if (!method) return undefined;
    const receiver = call.receiver ? withoutAbsent(this.fold(call.receiver, context)) : [];
    const operands = combinations([receiver, ...call.args.map((arg) => this.fold(arg, context))]);
    this.stepsLeft -= operands.length;
    return this.stepsLeft < 0 ? [UNKNOWN] : operands.map(([self, ...args]) => method(self, args, call));
  }

  /** The order is lost, but `parts.map((part) => part.source).join('|')` means the same in any order. */
  private foldMap(call: Call, context?: Context): Constant[] {
    const results = call.frame.callees.filter((invocation) => invocation.call === call).map(({ result }) => result);
    return [results.flatMap((result) => (result ? this.fold(result, context) : []))];
  }
}

/** A variable that is assigned later is not used while it is still undefined. */
const withoutAbsent = (constants: Constant[]): Constant[] => constants.filter((constant) => constant !== undefined);

function foldGlobal(name: string, file: string): Constant {
  switch (name) {
    case 'Infinity':
    case 'Number.POSITIVE_INFINITY':
    case 'Number.MAX_SAFE_INTEGER':
    case 'Number.MAX_VALUE':
      return Infinity;
    case '__dirname':
    case 'import.meta.dirname':
      return dirname(file);
    case '__filename':
    case 'import.meta.filename':
      return file;
    case 'import.meta.url':
      return pathToFileURL(file).href;
    default:
      return UNKNOWN;
  }
}
