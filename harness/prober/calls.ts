/** Guesses at a call into a library. The scan knows the export and the argument; the rest is taken from the code's words. */
import { inspect } from 'node:util';
import type { ExportStep, InputSource, Lifeline } from '../../analyzer/result.js';
import { CALLBACK, LISTENER, type Move } from '../agent/protocol.js';
import type { Case, Words } from '../plan.js';
import { distinct, INPUT, interleave, nest, type Carrier } from './carrier.js';
import { bytesOf, MOST_BYTES, quoted } from './payload.js';

type Call = (value: unknown) => Move[];

const MOST_WORDS = 16;
const MOST_SEQUELS = 150;
const MOST_PLAIN_CALLS = 30;

export function callsInto(module: string, { finding, lifelines, words }: Case): Carrier[] {
  const exports = lifelines.filter((lifeline) => lifeline.export?.module === module);
  const guessesAt = (source: InputSource): Carrier[] => {
    const steps = exports.find(({ id }) => id === source.lifelineId)?.export?.steps;
    if (!steps) return [];
    const whole = source.path.slice(0, source.path.findLastIndex((key) => key !== '[]') + 1);
    const carriers = (path: string[]): Carrier[] => {
      const slot = { name: [source.lifelineId, ...whole].join(), isList: path.length > whole.length };
      const sequels = sequelsOf(steps, exports);
      return interleave(readingsOf(steps).map((way) => callsOf(way, path, sequels, words))).map((call) => ({
        ...carrierOf(call, source),
        slot,
      }));
    };
    return interleave([carriers(whole), carriers(source.path)]);
  };
  // A whole argument is far likelier than a field, and gets as many guesses as all of those together.
  const [wholes, fields] = [true, false].map((isWhole) =>
    distinct(interleave(finding.inputs.filter(({ path }) => (path.length === 1) === isWhole).map(guessesAt))),
  );
  const [first] = finding.inputs;
  const others = first ? plainCalls(exports).map((call) => carrierOf(call, first)) : [];
  return distinct(interleave([wholes ?? [], fields ?? [], others]));
}

/** The scan names only so many ways in, and may miss the usual one: the first argument of a function at the top. */
function plainCalls(exports: Lifeline[]): Call[] {
  return exports
    .map((lifeline) => lifeline.export?.steps ?? [])
    .filter(({ length }) => length <= 2)
    .slice(0, MOST_PLAIN_CALLS)
    .map((steps) => (value) => [...movesOf(steps.slice(0, -1), []), ...movesOf(steps.slice(-1), [value])]);
}

/** The scan may take a function for a class, though it is exported under the name of a method. */
function readingsOf(steps: ExportStep[]): ExportStep[][] {
  const [named, last] = [steps.at(-2), steps.at(-1)];
  const isDoubtful =
    last && 'invoke' in last && last.invoke === 'new' && named && 'get' in named && /^[a-z]/.test(named.get);
  return isDoubtful ? [steps.with(-1, { invoke: 'call' }), steps] : [steps];
}

/** The input may be kept by one call and used by the next, as in `new Parser(text).parse()`. */
function sequelsOf(steps: ExportStep[], exports: Lifeline[]): ExportStep[][] {
  const start = JSON.stringify(steps);
  return exports
    .map((lifeline) => lifeline.export?.steps ?? [])
    .filter((longer) => longer.length > steps.length && JSON.stringify(longer.slice(0, steps.length)) === start)
    .map((longer) => longer.slice(steps.length))
    .slice(0, MOST_SEQUELS);
}

function callsOf(steps: ExportStep[], path: string[], sequels: ExportStep[][], words: Words): Call[] {
  const [index = 0, fields] = [Number(path[0]), path.slice(1)];
  const switches = Object.fromEntries(words.properties.map((name) => [name, true]));
  const strings = words.strings.slice(0, MOST_WORDS);

  const call = (other: unknown, earlier: unknown[] = [], sequel: ExportStep[] = [], at = fields): Call => {
    return (value) => {
      const args: unknown[] = Array.from({ length: index + (other === undefined ? 1 : 3) }, () => other);
      return [
        ...movesOf(steps.slice(0, -1), earlier),
        ...movesOf(steps.slice(-1), args.with(index, nest(at, value))),
        ...movesOf(sequel, []),
      ];
    };
  };
  const isMadeFirst = steps.slice(0, -1).some((step) => 'invoke' in step);
  const named = words.properties.slice(0, MOST_WORDS);
  return [
    call(undefined),
    ...[{}, 'a', 1, CALLBACK, []].map((other) => call(other)),
    ...(isMadeFirst ? [{}, 'a', CALLBACK, LISTENER, switches].map((earlier) => call(undefined, [earlier])) : []),
    // A computed field may be any of an object's, as well as an element.
    ...(fields.includes('[]') ? ['a', ...strings] : []).map((name) =>
      call(
        undefined,
        [],
        [],
        fields.map((key) => (key === '[]' ? name : key)),
      ),
    ),
    ...(fields.length > 0 ? [call(undefined, [], [], [])] : []),
    ...sequels.map((sequel) => call(undefined, [], sequel)),
    ...named.map((name) => call({ [name]: true })),
    call(switches),
    ...strings.map((text) => call(text)),
    ...(isMadeFirst ? strings.map((text) => call(undefined, [text])) : []),
  ];
}

const movesOf = (steps: ExportStep[], args: unknown[]): Move[] =>
  steps.map((step) => ('get' in step ? step : { ...step, args }));

function carrierOf(call: Call, { maxBytes }: InputSource): Carrier {
  return {
    written: call(INPUT).reduce(write, 'exports'),
    fits: (value) => bytesOf(value) <= (maxBytes ?? MOST_BYTES),
    carry: (value) => (target, signal) => target.call(call(value), signal),
  };
}

export function write(code: string, move: Move): string {
  if ('get' in move) return /^[a-z_$][\w$]*$/i.test(move.get) ? `${code}.${move.get}` : `${code}[${quoted(move.get)}]`;
  const args = move.args
    .map((arg) =>
      arg === CALLBACK || arg === LISTENER ? arg : inspect(arg, { depth: null, breakLength: Infinity, compact: true }),
    )
    .join(', ')
    .replace(/'(INPUT(?:\["[\d.]+"\])?)'/g, '$1');
  if (move.invoke === 'call') return `${code}(${args})`;
  return `new ${code.includes('(') ? `(${code})` : code}(${args})`;
}
