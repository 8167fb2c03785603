import { spell, type Attack } from '../../../analyzer/regex/attack.js';
import type { RegexDetail } from '../../../analyzer/result.js';
import type { Words } from '../../plan.js';
import { ladder, MOST_BYTES, quoted, wrapped, type Payload } from '../payload.js';

/** Whatever the regex, a run of one of these is nearly always quick to accept or to refuse. */
const FILLERS = ['!', 'a', '.', '\n', '0'];
const MOST_WORDS = 12;

/** The slow input as it is, then with text around it that may carry it past a `trim`, a split or a test of its start. */
export function regexPayloads({ slowInput, degree }: RegexDetail, { strings }: Words, example = ''): Payload[] {
  const plain = pumped(slowInput, degree);
  const marks = strings.filter((text) => text.length > 0 && text.length <= 24).slice(0, MOST_WORDS);
  const surroundings = [
    ['a', 'a'],
    [example, ''],
    ['', '!'],
    ['a', example],
    ['a', '\na'],
    ['a', `${example.repeat(2)}\na`],
    ['a ', ''],
    ['"', '"'],
    ['<a>', '</a>'],
    ['<', '>'],
    ['http://a/', ''],
    ...marks.flatMap((mark) => [
      [mark, ''],
      ['', mark],
    ]),
  ];
  return [plain, ...surroundings.map(([before = '', after = '']) => wrapped(plain, before, after))];
}

function pumped(attack: Attack, degree: RegexDetail['degree']): Payload {
  const next =
    degree === 'exponential'
      ? (pumps: number) => (pumps < 48 ? pumps + 2 : pumps * 2)
      : (pumps: number) => pumps * 4 ** (1 / degree);
  const pumpLength = spell(attack, 1).length - spell(attack, 0).length;
  return {
    scales: ladder(degree === 'exponential' ? 4 : 16, Math.floor(MOST_BYTES / pumpLength), next),
    slow: (pumps) => spell(attack, pumps),
    controls: (pumps) =>
      FILLERS.filter((filler) => !attack.parts.every(({ pump }) => pump === filler)).map((filler) =>
        filler.repeat(spell(attack, pumps).length),
      ),
    written: (pumps) =>
      [
        ...attack.parts.flatMap(({ prefix, pump }) => [prefix && quoted(prefix), `${quoted(pump)}.repeat(${pumps})`]),
        attack.suffix && quoted(attack.suffix),
      ]
        .filter(Boolean)
        .join(' + '),
  };
}

/** Patterns that are slow on any subject, since the subject is the server's: each group matches nothing in two ways. */
export function injectedPatterns(): Payload[] {
  const plain = pumped({ parts: [{ prefix: '', pump: '(|)' }], suffix: '\\0' }, 'exponential');
  const harmless = { ...plain, controls: (pumps: number) => ['a'.repeat(3 * pumps + 2)] };
  return [{ ...harmless, scales: plain.scales.filter((pumps) => pumps <= 40) }];
}
