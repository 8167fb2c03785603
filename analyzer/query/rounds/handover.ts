/** Puts what a function claims of its parameters and of `this` in the words of a call of it. */
import { localOf, rootOf } from '../../flow/terms.js';
import type { Term } from '../../flow/terms.js';
import type { Node } from '../../ir.js';
import { functionAt } from '../../project/site.js';
import type { Site } from '../../project/site.js';
import { counted } from './claims.js';
import type { Claim } from './claims.js';
import { INDEX } from './counters.js';
import { keyOf } from './entries.js';

/** Between a function and its call, a term's root is `#this`, or `#0` for the first argument. */
const SELF = '#this';

/** Nothing if some root has no new name. */
function renamed(claim: Claim, nameOf: (root: Term) => Term | undefined): Claim[] {
  const [term, ...fixed] = [claim.term, ...claim.fixed].map((one) => {
    const name = nameOf(rootOf(one));
    return name && name + one.slice(rootOf(one).length);
  });
  return term !== undefined && fixed.every((one) => one !== undefined) ? [{ ...claim, term, fixed }] : [];
}

/** A claim that nothing has moved yet is kept only if it may be about an index, which no callback is given first. */
export function handedUp(site: Site, claim: Claim): Claim[] {
  const { params, self } = functionAt(site);
  const names = new Map(params.map((_, index) => [localOf(site, index), `#${index}`]));
  const mayBeIndex = claim.by === 'up' && names.has(claim.term) && claim.term !== localOf(site, 0);
  // What a function does to a parameter itself is lost on its caller.
  if (claim.isMoved && names.has(claim.term) && claim.by !== 'emptied') return [];
  if (self !== undefined) names.set(localOf(site, self), SELF);
  return claim.isMoved || mayBeIndex ? renamed(claim, (root) => names.get(root) ?? root) : [];
}

export function takenOver(site: Site, claims: readonly Claim[], isCallback: boolean): Claim[] {
  const { node } = site;
  const callee = node?.op === 'call' ? node.callee : node;
  const receiver = callee?.op === 'load' ? callee.object : undefined;
  const of = (operand: Node | undefined): Term | undefined => operand && keyOf(site, operand);
  // A callback is given an item, its index and the list, and that of `reduce` its result before those.
  const ofCallback = [
    ...(node?.op === 'call' && node.name === 'reduce' ? [undefined] : []),
    undefined,
    INDEX,
    of(receiver),
  ];
  const nameOf = (root: Term): Term | undefined => {
    if (!root.startsWith('#')) return root;
    if (isCallback) return ofCallback[Number(root.slice(1))];
    return of(root === SELF ? receiver : node?.op === 'call' ? node.args[Number(root.slice(1))] : undefined);
  };
  return claims
    .flatMap((claim) => renamed(claim, nameOf))
    .filter(({ fixed }) => !fixed.includes(INDEX))
    .map((claim) => counted(site, claim.term === INDEX ? { ...claim, isMoved: true } : claim));
}
