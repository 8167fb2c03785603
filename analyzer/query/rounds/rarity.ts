/** In how many of a loop's rounds a piece of its body can run: the first, the last, or until a cache is filled. */
import { fieldOf, isWithin, termOf, variableOf } from '../../flow/terms.js';
import type { Scope, Term } from '../../flow/terms.js';
import { at, nodesIn } from '../../ir.js';
import type { CallNode, Node } from '../../ir.js';
import { functionAt } from '../../project/site.js';
import type { Site } from '../../project/site.js';
import { ancestorsAt, exitOf } from '../leaving.js';
import type { Exit } from '../leaving.js';
import { claimsOf, counted } from './claims.js';
import type { Claim } from './claims.js';
import { INDEX } from './counters.js';
import { handedUp, takenOver } from './handover.js';
import { isNextPiece, isWindow, operandsAt } from './operands.js';
import { sureWritesIn, writesIn, writesOf } from './writes.js';
import type { Write } from './writes.js';

/** Who does the work at a site: itself, a callback in its rounds, a function that has only its arguments, or another. */
export type WorkKind = 'itself' | 'callback' | 'function' | 'closure';

export interface Rarity {
  /** For the loops around it, and the calls that go through a collection: in how many rounds it runs at most. */
  most: ReadonlyMap<Node | undefined, number>;
  /** What the function's callers may yet make something of. */
  onward: Claim[];
}

const isUndone = ({ term, by, fixed }: Claim, writes: Write[]): boolean =>
  writes.some(
    (write) =>
      (isWithin(term, write.term) && (term !== write.term || !write.effects.includes(by))) ||
      fixed.some((one) => isWithin(one, write.term)),
  );

const copiesBefore = ({ copies = [] }: Claim, writes: Write[]): Term[] =>
  copies.filter((copy) => !writes.some(({ term }) => term === copy));

/** The claim once for each write that moves its term as it needs. */
function movedBy(claim: Claim, writes: Write[]): Claim[] {
  if (claim.isMoved) return [claim];
  const moves = writes.filter(({ term, effects }) => term === claim.term && effects.includes(claim.by));
  return moves.map(({ inputs }) => ({ ...claim, fixed: [...claim.fixed, ...inputs], isMoved: true }));
}

/** The term that a loop's counter goes up to. */
function endOf(site: Site, loop: Node): Term | undefined {
  if (loop.op === 'loop') return loop.test?.op === 'binary' ? termOf(site, loop.test.right) : undefined;
  const list = loop.op === 'each' ? loop.over : loop.op === 'call' && loop.callee.op === 'load' && loop.callee.object;
  const term = list ? termOf(site, list) : undefined;
  return term && fieldOf(term, 'length');
}

/** The `at` of `for (const [at, item] of list.entries())`. */
const indexOf = (site: Site, loop: Node): Term | undefined =>
  loop.op === 'each' && loop.over.op === 'call' && loop.over.name === 'entries'
    ? fieldOf(variableOf(site, loop.item), '0')
    : undefined;

/** Goes outward from a site, and gathers what holds and what is written each time that it runs. */
class Ascent {
  readonly most = new Map<Node | undefined, number>();
  readonly writes: Write[] = [];
  /** What holds unless the innermost loop is left, by the way out. */
  private unlessLeft: { exit: Exit; claims: Claim[] }[] = [];

  constructor(
    private readonly site: Site,
    readonly claims: Claim[],
    /** What the work goes through, if that is one thing. */
    private readonly operand: [Scope, Node] | undefined,
  ) {}

  pass(node: Node, inner: Node): void {
    const { site, claims, writes } = this;
    if (node.op === 'block') return this.passBlock(node.items, node.items.indexOf(inner));
    writes.push(...sureWritesIn(site, node));
    if (node.op === 'if' && inner !== node.test) claims.push(...claimsOf(site, node.test, inner === node.then));
    if (node.op === 'logical' && inner === node.right)
      claims.push(...claimsOf(site, node.left, node.operator === '&&'));
    // A throw that is caught skips the writes, and the loop goes on.
    if (node.op === 'try' && node.handler && inner === node.body) writes.length = 0;
    if (node.op === 'try') this.unlessLeft = this.unlessLeft.filter(({ exit }) => exit !== 'throw');
    if (node.op === 'loop' && node.test && inner === node.body) claims.push(...claimsOf(site, node.test, true));
    if (node.op === 'loop') writes.push(...[node.test, node.update].flatMap((part) => sureWritesIn(site, part)));
    if (node.op === 'loop' || node.op === 'each') this.judge(node, node.breaks);
  }

  judge(loop: Node, breaks?: number): void {
    const { site, writes, operand } = this;
    const leaving = this.unlessLeft.splice(0).filter(({ exit }) => typeof exit === 'string' || exit === breaks);
    const counts = [...this.claims, ...leaving.flatMap(({ claims }) => claims)]
      .flatMap((claim) => (claim.term === indexOf(site, loop) ? { ...claim, term: INDEX } : movedBy(claim, writes)))
      .filter((claim) => !claim.isAtTheEnd || claim.fixed[0] === endOf(site, loop))
      .filter((claim) => !isUndone(claim, writesIn(site, loop)))
      .filter((claim) => copiesBefore(claim, writesIn(site, loop)).length === 0)
      .map((claim) => counted(site, claim).most);
    // A short list in each round is as many pairs as a long one in a few.
    const list = operand && termOf(...operand);
    for (const { term, by, fixed, most } of this.claims)
      if (list && term === fieldOf(list, 'length') && by === 'up' && fixed.length === 0) counts.push(most);
    this.most.set(loop, operand && isNextPiece(...operand, writes) ? 1 : Math.min(...counts));
  }

  private passBlock(items: Node[], own: number): void {
    const { site } = this;
    for (const [index, item] of items.entries()) {
      if (index !== own) this.writes.push(...sureWritesIn(site, item));
      const exit = item.op === 'if' && index !== own ? exitOf(item.then) : undefined;
      if (item.op === 'if' && exit !== undefined) {
        if (index < own) this.claims.push(...claimsOf(site, item.test, false));
        this.unlessLeft.push({ exit, claims: claimsOf(site, item.test, false, true) });
      }
      // What follows may be skipped.
      if (index >= own && nodesIn(item, 'jump').length + nodesIn(item, 'return').length > 0) return;
    }
  }
}

/** `given` is what the function that is called there has handed up. Gives nothing for work on a window. */
export function rarityAt(site: Site, kind: WorkKind, given: readonly Claim[]): Rarity | undefined {
  const operands = kind === 'itself' || kind === 'function' ? operandsAt(site, kind === 'function') : [];
  const long = operands.filter((one) => !isWindow(...one));
  if (operands.length > 0 && long.length === 0) return undefined;
  const { body } = functionAt(site);
  const operand = long.length === 1 ? long[0] : undefined;
  const ascent = new Ascent(site, takenOver(site, given, kind === 'callback'), operand);
  // A list that is emptied each time that it has been gone through gives up each item once.
  const list = operand && termOf(...operand);
  if (list) ascent.claims.push({ term: list, by: 'emptied', fixed: [], most: 1 });
  if (site.node) ascent.writes.push(...writesOf(site, site.node));
  if (kind === 'callback') ascent.judge(site.node as CallNode);
  // The next call of it counts from 0 again.
  const lasting = ascent.claims.splice(0).filter(({ term }) => term !== INDEX);
  ascent.claims.push(...lasting);
  const ancestors = ancestorsAt(site);
  ancestors.slice(1).forEach((node, index) => ascent.pass(node, at(ancestors, index)));
  const onward = ascent.claims
    .flatMap((claim) => (claim.isMoved ? claim : [claim, ...movedBy(claim, ascent.writes)]))
    .flatMap((claim) => handedUp(site, claim).filter(() => !isUndone(claim, writesIn(site, body))))
    .map((claim) => ({ ...claim, copies: copiesBefore(claim, writesIn(site, body)) }));
  return { most: ascent.most, onward };
}
