import fc from 'fast-check';

const QUANTIFIERS = ['', '', '*', '+', '?', '*?', '+?', '{2}', '{1,3}', '{0,5}', '{2,}'];
const CHARACTERS = ['a', 'a', 'b', '[ab]', '[^a]', '.', '\\s', '\\w', ' '];

/** Small patterns over the letters of `texts`. The plain ones hold only what recheck's automaton supports. */
function patternsWith(assertions: string[], openers: string[]) {
  const quantified = (atom: fc.Arbitrary<string>) =>
    fc.tuple(atom, fc.constantFrom(...QUANTIFIERS)).map((pieces) => pieces.join(''));
  const level = (depth: number): fc.Arbitrary<string> => {
    const group = (opener: string) => level(depth - 1).map((body) => `${opener}${body})`);
    const groups =
      depth > 0 ? [quantified(group('(')), quantified(group('(?:')), fc.oneof(group('('), ...openers.map(group))] : [];
    const element = fc.oneof(
      { weight: 5, arbitrary: quantified(fc.constantFrom(...CHARACTERS)) },
      fc.constantFrom(...assertions),
      ...groups,
    );
    const sequence = fc.array(element, { minLength: depth > 1 ? 1 : 0, maxLength: 3 }).map((list) => list.join(''));
    return fc.array(sequence, { minLength: 1, maxLength: 2 }).map((list) => list.join('|'));
  };
  return level(2);
}

export const plainPatterns = patternsWith(['^', '$', '\\b'], []);
export const patterns = patternsWith(['^', '$', '\\b', '\\B', '\\1'], ['(?=', '(?!', '(?<=', '(?<!']);
export const flags = fc.subarray(['i', 'm', 's']).map((list) => list.join(''));
export const texts = (maxLength: number) => fc.string({ unit: fc.constantFrom(...'aaabA \n!é'), maxLength });
