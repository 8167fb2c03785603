import type { Folder } from '../fold/folder.js';
import { ALWAYS, at, ELEMENT, NO_LOOP } from '../ir.js';
import type { GuardId, Instruction } from '../ir.js';
import { instructionAt } from '../link/graph.js';
import type { Call, Frame, Invocation, Node, Site } from '../link/graph.js';
import { NONE } from '../lists.js';
import { CHECKS, isOwnCollection } from './checks.js';
import type { Check, Outcome } from './checks.js';
import { compare } from './comparisons.js';
import type { Reasoner } from './comparisons.js';
import { accessOf, both, either, factsAbout, HARMLESS } from './limits.js';
import type { Fact, Facts } from './limits.js';
import { foundInStore } from './lookups.js';
import { signed } from './signatures.js';

/** How deep helpers and nested conditions are followed. */
const MAX_DEPTH = 40;

/** Settles what the conditions on the way to an instruction prove, through helpers too. */
export class Guards implements Reasoner {
  private readonly byGuard = new Map<Frame, Map<GuardId, Facts>>();
  private readonly byResult = new Map<Frame, Map<string, Facts>>();
  private readonly byValue = new Map<Frame, Map<string, Facts>>();
  private readonly open = new Set<Node>();

  constructor(readonly folder: Folder) {}

  at(frame: Frame, guard: GuardId): Facts {
    if (guard === ALWAYS) return NONE;
    const known = tableFor(this.byGuard, frame);
    const settled = known.get(guard);
    if (settled) return settled;
    // A long function's guards form a chain deeper than the stack.
    const chain: GuardId[] = [];
    for (let id = guard; id !== ALWAYS && !known.has(id); id = parentOf(frame, id)) chain.push(id);
    for (const id of chain.reverse()) {
      const inherited = this.at(frame, parentOf(frame, id));
      const condition = at(frame.fn.guards, id);
      known.set(id, inherited);
      if (condition.kind === 'either') known.set(id, either(condition.branches.map((end) => this.at(frame, end))));
      else if (condition.kind !== 'always')
        known.set(id, both(inherited, this.factsIf(frame.node(condition.test), condition.kind)));
    }
    return known.get(guard);
  }

  /** `field`: the outcome is that of this field of the value. */
  factsIf(node: Node, outcome: Outcome, field?: string): Facts {
    const known = tableFor(this.byValue, node.frame);
    const key = `${node.id} ${outcome} ${field}`;
    if (known.has(key) && !node.isSynthetic) return known.get(key);
    if (this.open.has(node) || this.open.size > MAX_DEPTH) return [];
    this.open.add(node);
    const facts = node.call ? this.afterCall(node.call, outcome, field) : this.reason(node, outcome, field);
    this.open.delete(node);
    const all = outcome === 'falsy' && !field && mayBeInput(node) ? both(facts, factsAbout(node, HARMLESS)) : facts;
    if (!node.isSynthetic) known.set(key, all);
    return all;
  }

  factsIfFound({ call }: Node, found: boolean): Facts {
    const check = call?.name === 'search' ? CHECKS.regexMatch : CHECKS.includes;
    return call ? this.run(check, call, found ? 'truthy' : 'falsy') : [];
  }

  /** What holds, about a function's own values, whenever it comes back with such a result. */
  onReturn(frame: Frame, outcome: Outcome, field?: string): Facts {
    const known = tableFor(this.byResult, frame);
    const key = `${outcome} ${field}`;
    if (!known.has(key)) {
      known.set(key, []);
      const ends = frame.fn.returns.map(({ value, guard }) =>
        both(this.at(frame, guard), this.factsIf(frame.node(value), outcome, field)),
      );
      known.set(key, either(ends));
    }
    return known.get(key);
  }

  private reason(node: Node, outcome: Outcome, field?: string): Facts {
    const { frame, instruction: made } = node;
    if (made?.op === 'await') return this.factsIf(frame.node(made.value), outcome, field);
    if (!made || outcome === 'returned') return [];
    const holds = outcome === 'truthy';
    if (made.op === 'phi')
      return either(
        made.inputs.map(({ value, guard }) => {
          const condition = at(frame.fn.guards, guard);
          const isContrary = 'test' in condition && condition.test === value && condition.kind !== outcome && !field;
          if (isContrary && condition.kind !== 'returned') return undefined;
          return both(this.at(frame, guard), this.factsIf(frame.node(value), outcome, field));
        }),
      );
    if (field) {
      if (made.op !== 'object') return [];
      const stored = this.folder.fields(node, field).map(({ value }) => this.factsIf(value, outcome));
      return stored.length > 0 ? either(stored) : holds ? undefined : [];
    }
    const truthiness = fixedTruthiness(made);
    if (truthiness !== undefined) return truthiness === holds ? [] : undefined;
    if (made.op === 'binary') return compare(made.operator, frame.node(made.left), frame.node(made.right), holds, this);
    if (made.op === 'unary' && made.operator === '!')
      return this.factsIf(frame.node(made.operand), holds ? 'falsy' : 'truthy');
    if (made.op === 'unary' && made.operator === '~') return this.factsIfFound(frame.node(made.operand), holds);
    if (made.op !== 'load') return [];
    const object = frame.node(made.object);
    if (made.key === 'length' && !holds)
      return both(this.factsIf(object, outcome, made.key), this.ifEmpty(object, node));
    if (made.key !== ELEMENT) return this.factsIf(object, outcome, made.key);
    // `if (PAGES[name])`
    return holds && made.index && isOwnCollection(object) ? factsAbout(frame.node(made.index), HARMLESS) : [];
  }

  /** A list or an object of errors is empty only if none of the branches that add to it was taken. */
  private ifEmpty(counted: Node, count: Site): Facts {
    const { frame, made } = (counted.call?.name === 'keys' && counted.call.args[0]) || counted;
    const removals = frame.calls.filter(({ name }) => /^(?:pop|shift|splice)$/.test(name));
    if (!made || removals.some(({ receiver }) => receiver?.made === made)) return [];
    return made.stores.reduce<Facts>((facts, { site }) => {
      const { guard, loop } = instructionAt(site);
      const branch = site.frame === frame && loop === NO_LOOP ? at(frame.fn.guards, guard) : undefined;
      if (branch?.kind !== 'truthy' && branch?.kind !== 'falsy') return facts;
      const otherwise = this.factsIf(frame.node(branch.test), branch.kind === 'truthy' ? 'falsy' : 'truthy');
      return site.id < count.id && follows(frame, instructionAt(count).guard, branch.parent)
        ? both(facts, otherwise ?? [])
        : facts;
    }, []);
  }

  private afterCall(call: Call, outcome: Outcome, field?: string): Facts {
    const targets = call.targets.filter(({ guessed }) => !guessed);
    if (targets.length > 0)
      return either(targets.map((target) => asSeenByCaller(this.onReturn(target.callee, outcome, field), target)));
    if (/^(?:indexOf|search)$/.test(call.name)) return [];
    return call.rows.reduce<Facts>(
      (facts, row) =>
        row.check && (row.checkField === field || row.conforms)
          ? both(facts, this.run(CHECKS[row.check], call, outcome, field))
          : facts,
      foundInStore(call, outcome),
    );
  }

  private run(check: Check, call: Call, outcome: Outcome, field?: string): Facts {
    const callbacks = call.frame.callees.filter((invocation) => invocation.call === call);
    return check({
      call,
      outcome,
      field,
      folder: this.folder,
      factsIf: (node, result) => this.factsIf(node, result),
      factsIfCallback: (result) => either(callbacks.map(({ callee }) => this.onReturn(callee, result))),
    });
  }
}

/** Restates facts about a function's parameters as facts about the arguments of one call. */
function asSeenByCaller(facts: Facts, { args, receiver }: Invocation): Facts {
  return facts?.flatMap(({ root: { param }, fields, limit }): Fact[] => {
    const given = param === undefined ? undefined : param < 0 ? receiver : args[param];
    if (!given) return [];
    if (limit.isDeep) return signed(given, fields);
    if (fields.length === 0) return factsAbout(given, limit);
    const access = accessOf(given);
    return [{ root: access.root, fields: [...access.fields, ...fields], limit }];
  });
}

function fixedTruthiness(made: Instruction): boolean | undefined {
  if (made.op === 'const') return Boolean(made.value);
  return made.op === 'object' || made.op === 'function' || made.op === 'regex' ? true : undefined;
}

/** Keeps the lists of facts short: most tests are of a call's or a comparison's result. */
function mayBeInput({ instruction, call }: Node): boolean {
  return call
    ? /^(?:get|header|filter|map|slice|split)$/.test(call.name)
    : instruction?.op !== 'binary' && instruction?.op !== 'unary';
}

function parentOf(frame: Frame, guard: GuardId): GuardId {
  const condition = at(frame.fn.guards, guard);
  return condition.kind === 'always' ? ALWAYS : condition.parent;
}

/** Whether all that `earlier` says still holds at `later`. */
export function follows(frame: Frame, later: GuardId, earlier: GuardId): boolean {
  while (later > earlier) later = parentOf(frame, later);
  return later === earlier;
}

/** Whether one of the guards holds only where the other's own test came out the other way. */
export function contradicts({ fn }: Frame, guard: GuardId, branch: GuardId): boolean {
  const own = at(fn.guards, branch);
  if (own.kind !== 'truthy' && own.kind !== 'falsy') return false;
  const test = at(fn.code, own.test);
  // In a loop, the same test is made again with other values.
  for (let id = test.loop === NO_LOOP ? guard : ALWAYS; id > test.guard;) {
    const other = at(fn.guards, id);
    if (other.kind === 'always') break;
    if ((other.kind === 'truthy' || other.kind === 'falsy') && other.test === own.test) return other.kind !== own.kind;
    id = other.parent;
  }
  return false;
}

function tableFor<K>(tables: Map<Frame, Map<K, Facts>>, frame: Frame): Map<K, Facts> {
  let table = tables.get(frame);
  if (!table) tables.set(frame, (table = new Map()));
  return table;
}
