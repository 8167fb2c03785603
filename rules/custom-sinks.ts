/** The sinks that a project declares for itself, reported under the rule that they resemble. */
import type { Context, Detector, Stall } from '../analyzer/detector.js';
import * as T from '../analyzer/flow/traits.js';
import type { Handler } from '../analyzer/result.js';
import { reached } from './rule.js';
import type { InputSink } from './rule.js';

/** For each rule that takes input, what the client must control. */
const WANTED = {
  redos: T.TEXT,
  'regex-injection': T.PATTERN,
  'json-input': T.TEXT,
  'file-read': T.ESCAPE,
  'file-write': T.ESCAPE,
  'sync-io': T.TEXT,
  'crypto-cost': T.TEXT,
  'zlib-cost': T.TEXT,
  'dns-lookup': T.TEXT,
  'unbounded-work': T.MAGNITUDE,
  'nested-loop': T.ITEMS,
  'code-eval': T.CODE,
  'parser-cost': T.TEXT,
  'native-addon': T.TEXT,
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
    const isNumber = WANTED[rule] === T.MAGNITUDE;
    return {
      site: call,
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
