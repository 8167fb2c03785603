/** Makes new attempts: from nothing, and by a small change to one that has got somewhere. */
import type { Sample } from '../result.js';
import { isAbsent, spell } from '../samples.js';
import { ABSENT, copied, copyOf, formInside, isSpelled, literal, positionsIn, spelled, textOf } from './attempt.js';
import type { Attempt, Form, Position } from './attempt.js';
import type { Clues } from './clues.js';
import type { Random } from './random.js';
import { BLANKS, DOCUMENTS, EDGES, FILES, LARGE, NUMBERS, SIGNS, TEXTS } from './seeds.js';
import type { Filler } from './supply.js';

const LONGEST = 600;
const MOST_ITEMS = 5;

/** What a length, a count or an offset in a file is set to. */
const FIELDS = [
  '\0',
  '\x01',
  '\x02',
  '\x10',
  '\x80',
  '\xff',
  '\0\0',
  '\xff\xff',
  '\0\0\0\0',
  '\xff\xff\xff\xff',
  '\x7f\xff\xff\x7f',
  '\xff\xff\xff\xf8',
  '\xf8\xff\xff\xff',
];

export const record = (): Sample => ({ kind: 'record', fields: {} });

export const overwritten = (bytes: string, offset: number, field: string): string =>
  bytes.padEnd(offset, '\0').slice(0, offset) + field + bytes.slice(offset + field.length);

/** The bytes with each field that was read set to nothing, and to as much as it can hold. */
export function sweepOf(bytes: string, offsets: number[]): string[] {
  const isFiller = (offset: number): boolean => /^([^])\1{4}/.test(bytes.slice(Math.max(0, offset - 4)));
  return offsets
    .filter((offset) => offset < bytes.length && !isFiller(offset))
    .flatMap((offset) => {
      const isWide = offsets.includes(offset + 3);
      return ['\0', isWide ? '\xff\xff\xff\xff' : '\xff'].map((field) => overwritten(bytes, offset, field));
    })
    .filter((changed) => changed !== bytes);
}

/** The values at which a loop over it is likeliest to go wrong. */
export function edgesOf({ sample, form }: Position): Sample[] {
  if (form === 'body' || form === 'fields' || form === 'bytes' || sample.kind === 'bytes') return [];
  const numbers = EDGES.map((edge) => (form === 'text' ? spelled('text', String(edge)) : literal(edge)));
  const claim: Sample[] = form === 'data' ? [{ kind: 'record', fields: { length: literal(LARGE) } }] : [];
  if (sample.kind === 'literal') return [...numbers, ...claim];
  return [...(sample.kind === 'text' ? [spelled('text', ''), ...(form === 'any' ? [] : numbers)] : []), ...claim];
}

/** The attempt with one value for all its texts and numbers, so that whatever one of them names is there. */
export function levelled(original: Attempt, value: Sample): Attempt {
  const attempt = copyOf(original);
  for (const { sample, form, replace } of positionsIn(attempt))
    if ((sample.kind === 'literal' || sample.kind === 'text') && (form === 'data' || form === 'text'))
      replace(copied(value));
  return attempt;
}

export class Mutator {
  constructor(private readonly random: Random) {}

  fresh(form: Form): Sample {
    const { random } = this;
    const json = (): Sample => ({ kind: 'json', items: [this.fresh('body')] });
    if (form === 'fields' || (form === 'body' && !random.oneIn(6))) return record();
    if (form === 'bytes')
      return random.oneIn(5) ? json() : spelled('bytes', random.pick(random.pick([BLANKS, BLANKS, FILES, TEXTS])));
    const text = (): Sample =>
      spelled('text', random.oneIn(8) ? spell(random.pick(DOCUMENTS), 1, 0) : random.pick(TEXTS));
    if (form === 'text')
      return random.oneIn(12) ? json() : random.oneIn(2) ? text() : spelled('text', String(random.pick(NUMBERS)));
    const list = (kind: 'list' | 'instance' = 'list'): Sample => ({
      kind,
      items: Array.from({ length: random.pick([0, 1, 1, 2]) }, () => this.fresh(formInside(form))),
    });
    if (form === 'body') return list();
    const number = (): Sample => literal(random.pick(NUMBERS));
    const other = (): Sample => literal(random.pick([true, false, null, undefined]));
    const ofData = [text, text, text, number, number, number, record, record, list, list, other];
    const ofCallers = [
      (): Sample => this.fresh('bytes'),
      (): Sample => list('instance'),
      (): Sample => ({ kind: 'callback' }),
    ];
    return random.pick(form === 'any' ? [...ofData, ...ofCallers] : ofData)();
  }

  /** Many faults need two values to be the same: a size and its overlap, or a node and its parent. */
  filler(): Filler {
    const themes = new Map<Form, Sample>();
    const isSparse = this.random.oneIn(3);
    return (form) => {
      if (isSparse && (form === 'any' || form === 'data')) return ABSENT;
      if (!themes.has(form) || this.random.oneIn(2)) themes.set(form, this.fresh(form));
      return copied(themes.get(form) as Sample);
    };
  }

  mutated(original: Attempt, clues: Clues): Attempt {
    const { random } = this;
    const attempt = copyOf(original);
    for (let changes = random.pick([1, 1, 1, 2, 3]); changes > 0; changes--) {
      const guessed = [...attempt.guesses.keys()];
      const all = positionsIn(attempt);
      const present = all.filter(({ sample }) => !isAbsent(sample));
      const read = all.filter((_, index) => clues.offsets.has(index));
      const position = random.pick(random.pick([all, present, read, read].filter(({ length }) => length > 0)) ?? []);
      if (guessed.length > 0 && (!position || random.oneIn(3))) {
        const spot = random.pick(random.oneIn(2) ? guessed : guessed.slice(-1));
        attempt.guesses.set(spot, !attempt.guesses.get(spot));
      } else position?.replace(this.changed(position, all, clues, clues.offsets.get(all.indexOf(position))));
    }
    return attempt;
  }

  private changed({ sample, form }: Position, all: Position[], clues: Clues, offsets: number[] = []): Sample {
    const { random } = this;
    const other = random.pick(all);
    if (
      other.form === form &&
      other.sample !== sample &&
      !('items' in other.sample) &&
      other.sample.kind !== 'record' &&
      random.oneIn(8)
    )
      return copied(other.sample);
    if (isSpelled(sample) && (offsets.length > 0 || !random.oneIn(4)))
      return spelled(
        sample.kind,
        this.edited(textOf(sample), clues.words, offsets).slice(0, Math.max(LONGEST, textOf(sample).length)),
      );
    if (sample.kind === 'list' && sample.items.length < MOST_ITEMS && !random.oneIn(3)) {
      const item =
        sample.items.length > 0 && random.oneIn(2) ? copied(random.pick(sample.items)) : this.fresh(formInside(form));
      return { ...sample, items: [...sample.items, item] };
    }
    if (sample.kind === 'record' && !random.oneIn(3))
      return {
        ...sample,
        fields: {
          ...(random.oneIn(2) ? sample.fields : {}),
          [random.pick(['a', 'a.b'])]: this.fresh(formInside(form)),
        },
      };
    if (sample.kind === 'literal' && /\d/.test(sample.code) && random.oneIn(2)) return literal(random.pick(NUMBERS));
    const isWord = clues.words.length > 0 && form !== 'body' && form !== 'fields' && random.oneIn(6);
    return isWord ? spelled(form === 'bytes' ? 'bytes' : 'text', random.pick(clues.words)) : this.fresh(form);
  }

  private edited(text: string, words: string[], offsets: number[]): string {
    const { random } = this;
    if (offsets.length > 0 && !random.oneIn(5)) {
      const field = random.oneIn(6)
        ? String.fromCharCode(random.below(Math.min(256, text.length + 8)))
        : random.pick(FIELDS);
      return overwritten(text, Math.min(random.pick(offsets), LONGEST), field);
    }
    const start = random.below(1 + (random.oneIn(2) ? text.length : Math.min(text.length, 16)));
    const width = 1 + random.below(4);
    const [before, after] = [text.slice(0, start), text.slice(start)];
    const word = random.pick(words.length > 0 && !random.oneIn(3) ? words : SIGNS);
    const digits = random.pick([...text.matchAll(/\d+/g)]);
    const edits = [
      (): string => before + word + after,
      (): string => before + random.pick(SIGNS) + after,
      (): string => text + word,
      (): string => text + random.pick(SIGNS) + random.pick(SIGNS),
      (): string => word + text,
      (): string => before + word + after.slice(1),
      (): string => before + after.slice(width),
      (): string => before,
      (): string => before + after.slice(0, width) + after,
      (): string =>
        digits
          ? text.slice(0, digits.index) + random.pick(NUMBERS) + text.slice(digits.index + digits[0].length)
          : word,
    ];
    return random.pick(edits)();
  }
}
