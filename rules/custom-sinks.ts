/** The sinks that a project declares for itself, reported under the rule that they resemble. */
import { CODE, ESCAPE, ITEMS, MAGNITUDE, PATTERN, TEXT } from '../analyzer/query/index.js';
import type { Context, Detector, Stall } from '../analyzer/query/index.js';
import type { Handler } from '../analyzer/result.js';
import { reached } from './rule.js';
import type { InputSink } from './rule.js';

/** For each rule that takes input, what the client must control. */
const WANTED = {
  redos: TEXT,
  'regex-injection': PATTERN,
  'json-input': TEXT,
  'file-read': ESCAPE,
  'file-write': ESCAPE,
  'sync-io': TEXT,
  'crypto-cost': TEXT,
  'zlib-cost': TEXT,
  'dns-lookup': TEXT,
  'unbounded-work': MAGNITUDE,
  'nested-loop': ITEMS,
  'code-eval': CODE,
  'parser-cost': TEXT,
  'native-addon': TEXT,
};

export const OPEN_RULES = Object.keys(WANTED) as (keyof typeof WANTED)[];

/** In order of degree. */
export const GROWTHS = ['linear', 'quadratic', 'cubic'] as const;

export interface CustomSink extends InputSink {
  rule: keyof typeof WANTED;
  handler?: Handler;
  /** Input of `size` takes `ms`. */
  cost?: { ms: number; size: number; growth?: (typeof GROWTHS)[number] };
}

export function withCustomSinks(rule: Detector, all: CustomSink[]): Detector {
  const sinks = all.filter((sink) => sink.rule === rule.id);
  if (sinks.length === 0) return rule;
  return {
    ...rule,
    sinks: [...rule.sinks, ...sinks],
    detect: async (context) => [...(await rule.detect(context)), ...sinks.flatMap((sink) => stallsAt(sink, context))],
  };
}

function stallsAt(sink: CustomSink, { program }: Context): Stall[] {
  const { rule, handler = 'event-loop', cost } = sink;
  const degree = GROWTHS.indexOf(cost?.growth ?? 'linear') + 1;
  const msAt = cost && ((size: number): number => cost.ms * (size / cost.size) ** degree);
  return [...reached(program, [sink], WANTED[rule])].map(({ call, cause }) => {
    const isNumber = WANTED[rule] === MAGNITUDE;
    return {
      site: call.site,
      cause,
      handler,
      ms: msAt?.(isNumber ? cause.maxValue : cause.bytes) ?? Infinity,
      msAt: isNumber ? undefined : msAt,
      growth: cost ? (cost.growth ?? 'linear') : 'set by the client',
      problem: `\`${call.name}\` is a sink in this project's configuration`,
      advice: 'Check or limit the input before this call.',
    };
  });
}
