import { HOLE, Pattern, patternsOf, textsOf } from '../../analyzer/query/index.js';
import type { Call, Endpoint, Program, Sink, Value } from '../../analyzer/query/index.js';
import { isCalledOnText } from '../text-receiver.js';

interface RegexSink extends Sink {
  regex: Endpoint;
  subject: Endpoint;
  /** Whether it goes on after a match: always, or under the `g` flag. */
  repeats?: 'always' | 'if global';
  /** A string in place of the regex is compiled. */
  compiles?: true;
}

export const SINKS: RegexSink[] = [
  { api: '*:test', regex: 'this', subject: '0' },
  { api: '*:exec', regex: 'this', subject: '0', repeats: 'if global' },
  { api: '*:search', regex: '0', subject: 'this', compiles: true },
  { api: '*:match', regex: '0', subject: 'this', repeats: 'if global', compiles: true },
  { api: '*:matchAll', regex: '0', subject: 'this', repeats: 'always', compiles: true },
  { api: '*:{replace,replaceAll}', regex: '0', subject: 'this', repeats: 'if global' },
  { api: '*:split', regex: '0', subject: 'this', repeats: 'always' },
  { api: 'lodash:replace', regex: '1', subject: '0', repeats: 'if global' },
  { api: 'lodash:{split,words}', regex: '1', subject: '0', repeats: 'always' },
];

/** A call that runs regexes on a subject. */
export interface Run {
  call: Call;
  subject: Value;
  patterns: { pattern: Pattern; repeated: boolean }[];
}

/** Every run that is given input. */
export function* runsIn(program: Program): Generator<Run> {
  for (const sink of SINKS)
    for (const call of program.calls(sink.api)) {
      const [regex, subject] = [sink.regex, sink.subject].map((endpoint) => program.options(call, endpoint)[0]?.value);
      if (!regex || !subject) continue;
      const written = patternsOf(regex);
      const patterns = written.length === 0 && sink.compiles ? compiledFrom(program, call, regex) : written;
      const isRepeated = ({ flags }: Pattern): boolean =>
        sink.repeats === 'always' || (sink.repeats === 'if global' && flags.includes('g'));
      yield { call, subject, patterns: patterns.map((pattern) => ({ pattern, repeated: isRepeated(pattern) })) };
    }
}

function compiledFrom(program: Program, call: Call, text: Value): Pattern[] {
  const sources = textsOf(text).filter((source) => source !== HOLE && /[*+{]/.test(source));
  return sources.length > 0 && isCalledOnText(program, call)
    ? sources.map((source) => new Pattern(source, '', call.site))
    : [];
}
