// A backtracking matcher that counts its steps. V8 tries a pattern's choices in the same order, so a run that ends
// here within the allowance is quick there too. That spares a lexer, which runs a doubtful pattern thousands of
// times at the start of a long text, the thread that each interruptible run costs.
import type { AST } from '@eslint-community/regexpp';
import { ForeignRegExp } from '../realm.js';
import { mayHoldStrings, startsWithCaret } from './regex-bound.js';

/** Matches from a position on, and returns where the whole match ends, or NO_MATCH. */
type Matcher = (position: number) => number;
type Direction = 1 | -1;

const NO_MATCH = -1;
/** About as long as an interruptible run takes to start. */
const ALLOWANCE = 4000;
const GAVE_UP = Symbol('gave up');

export class Rehearsal {
  #text = '';
  #stepsLeft = 0;
  readonly #captures = new Map<AST.CapturingGroup, string>();
  readonly #flags: string;
  readonly #isAnchored: boolean;
  readonly #match: Matcher;

  constructor(pattern: AST.Pattern, flags: string) {
    this.#flags = [...flags].filter((flag) => 'imsuv'.includes(flag)).join('');
    this.#isAnchored = !flags.includes('m') && pattern.alternatives.every(startsWithCaret);
    this.#match = this.#choice(pattern.alternatives, 1, (position) => position);
  }

  /** Where the first match (or the last of all) ends, NO_MATCH, or undefined if that cannot be told quickly. */
  run(text: string, from: number, sticky: boolean, all: boolean): number | undefined {
    this.#text = text;
    this.#stepsLeft = ALLOWANCE;
    let last = NO_MATCH;
    try {
      for (let start = from; start <= text.length;) {
        if (this.#captures.size > 0) this.#captures.clear();
        const end = this.#match(start);
        if (end !== NO_MATCH) last = end;
        if (end === NO_MATCH ? sticky || this.#isAnchored : !all) break;
        start = Math.max(end, start + 1);
      }
      return last;
    } catch {
      return undefined;
    } finally {
      this.#text = '';
    }
  }

  #step(): void {
    if (--this.#stepsLeft < 0) throw GAVE_UP;
  }

  #choice(alternatives: AST.Alternative[], direction: Direction, next: Matcher): Matcher {
    const options = alternatives.map(({ elements }) =>
      (direction === 1 ? elements : elements.toReversed()).reduceRight(
        (rest, element) => this.#element(element, direction, rest),
        next,
      ),
    );
    return (position) => {
      for (const option of options) {
        this.#step();
        const end = option(position);
        if (end !== NO_MATCH) return end;
      }
      return NO_MATCH;
    };
  }

  #element(node: AST.Element, direction: Direction, next: Matcher): Matcher {
    switch (node.type) {
      case 'Group':
        return node.modifiers ? giveUp : this.#choice(node.alternatives, direction, next);
      case 'CapturingGroup':
        return node.references.length > 0
          ? this.#capture(node, direction, next)
          : this.#choice(node.alternatives, direction, next);
      case 'Backreference':
        return this.#backreference(node, direction, next);
      case 'Quantifier':
        return this.#repeat(node, direction, next);
      case 'Assertion': {
        if ('alternatives' in node) return this.#lookaround(node, next);
        const assertion = this.#native(node.raw);
        return (position) => (assertion(this.#text, position) ? next(position) : NO_MATCH);
      }
      default:
        return this.#character(node, direction, next);
    }
  }

  #character(node: AST.Element, direction: Direction, next: Matcher): Matcher {
    if (mayHoldStrings(node.raw)) return giveUp;
    const isUnicode = this.#flags.includes('u') || this.#flags.includes('v');
    // A character's own text may mean something else alone: `\1`, or the `\` of `\c`.
    const source =
      node.type !== 'Character' ? node.raw : isUnicode ? `\\u{${hex(node.value)}}` : `\\u${hex(node.value)}`;
    const accepts = this.#native(source);
    const ascii: boolean[] = [];
    return (position) => {
      this.#step();
      const index = direction === 1 ? position : position - 1;
      if (index < 0 || index >= this.#text.length) return NO_MATCH;
      const unit = this.#text.charCodeAt(index);
      if (isUnicode && unit >= 0xd800 && unit <= 0xdfff) throw GAVE_UP;
      const matches = unit < 128 ? (ascii[unit] ??= accepts(this.#text, index)) : accepts(this.#text, index);
      return matches ? next(position + direction) : NO_MATCH;
    };
  }

  #repeat({ element, min, max, greedy }: AST.Quantifier, direction: Direction, next: Matcher): Matcher {
    // Each round forgets the captures of the last, which is not worth modelling.
    if (max > 1 && hasReferencedGroup(element)) return giveUp;
    let [rounds, roundStart] = [0, 0];
    const after = (done: number, position: number): number => {
      this.#step();
      if (done >= min && !greedy) {
        const end = next(position);
        if (end !== NO_MATCH) return end;
      }
      if (done < max) {
        const [outerRounds, outerStart] = [rounds, roundStart];
        [rounds, roundStart] = [done + 1, position];
        const end = body(position);
        [rounds, roundStart] = [outerRounds, outerStart];
        if (end !== NO_MATCH) return end;
      }
      return done >= min && greedy ? next(position) : NO_MATCH;
    };
    const body = this.#element(element, direction, (position) =>
      position === roundStart && rounds > min ? NO_MATCH : after(rounds, position),
    );
    return (position) => after(0, position);
  }

  #lookaround(node: AST.LookaroundAssertion, next: Matcher): Matcher {
    // Its captures would have to be undone when the match backtracks past it.
    if (hasReferencedGroup(node) && (node.negate || node.kind === 'lookbehind')) return giveUp;
    const inner = this.#choice(node.alternatives, node.kind === 'lookahead' ? 1 : -1, (position) => position);
    const captures = hasReferencedGroup(node);
    return (position) => {
      const before = captures ? new Map(this.#captures) : undefined;
      const end = (inner(position) !== NO_MATCH) !== node.negate ? next(position) : NO_MATCH;
      if (before && end === NO_MATCH) {
        for (const group of this.#captures.keys()) this.#captures.set(group, before.get(group) ?? '');
      }
      return end;
    };
  }

  #capture(group: AST.CapturingGroup, direction: Direction, next: Matcher): Matcher {
    let start = 0;
    const inner = this.#choice(group.alternatives, direction, (position) => {
      const earlier = this.#captures.get(group) ?? '';
      this.#captures.set(group, this.#text.slice(start, position));
      const end = next(position);
      if (end === NO_MATCH) this.#captures.set(group, earlier);
      return end;
    });
    return (position) => inner((start = position));
  }

  #backreference({ resolved }: AST.Backreference, direction: Direction, next: Matcher): Matcher {
    if (Array.isArray(resolved) || direction === -1 || this.#flags.includes('i')) return giveUp;
    return (position) => {
      const captured = this.#captures.get(resolved) ?? '';
      this.#stepsLeft -= captured.length;
      return this.#text.startsWith(captured, position) ? next(position + captured.length) : NO_MATCH;
    };
  }

  /** V8 itself decides what one character or assertion matches. */
  #native(source: string): (text: string, position: number) => boolean {
    let regex: RegExp | undefined;
    return (text, position) => {
      regex ??= new ForeignRegExp(source, `${this.#flags}y`);
      regex.lastIndex = position;
      return regex.test(text);
    };
  }
}

function giveUp(): never {
  throw GAVE_UP;
}

function hex(codePoint: number): string {
  return codePoint.toString(16).padStart(4, '0');
}

function hasReferencedGroup(node: AST.Element): boolean {
  if (node.type === 'CapturingGroup' && node.references.length > 0) return true;
  if (node.type === 'Quantifier') return hasReferencedGroup(node.element);
  return 'alternatives' in node && node.alternatives.some(({ elements }) => elements.some(hasReferencedGroup));
}
