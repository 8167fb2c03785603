import { numberOf } from '../analyzer/query/index.js';
import type {
  Call,
  Detector,
  Endpoint,
  Input,
  Program,
  Sink,
  Site,
  Stall,
  Traits,
  Witnessed,
} from '../analyzer/query/index.js';
import type { Handler } from '../analyzer/result.js';
import type { Defence } from './defences.js';
import type { RuleGuide } from './guide.js';

/** All there is to one rule: what people read about it, its sinks, and how it prices them. */
export type Rule = RuleGuide & Detector & { defence: Defence };

/** A sink that takes its input at one place. */
export interface InputSink extends Sink {
  /** The first argument, if not given. */
  input?: Endpoint;
}

export const MEGABYTE = 1e6;
/** Cheaper than this is not worth a word, even as a low finding. */
export const NEGLIGIBLE_MS = 5;

/** Each call of a sink on a lifeline, with each input by which a client controls `wanted` there. */
export function* reached<S extends InputSink>(
  program: Program,
  sinks: readonly S[],
  wanted: Traits,
): Generator<{ sink: S; call: Call; cause: Input }> {
  for (const sink of sinks)
    for (const call of program.calls(sink.api))
      for (const { value } of program.options(call, sink.input ?? '0'))
        for (const cause of program.inputs(call, value, wanted)) yield { sink, call, cause };
}

/** The stalls of one kind that have been seen on concrete input, in a rule's own words. */
export const witnessed = (
  program: Program,
  kind: Witnessed['kind'],
  words: (stall: Witnessed) => Pick<Stall, 'problem' | 'advice'>,
): Stall[] =>
  program
    .trials()
    .witnessed.filter((stall) => stall.kind === kind)
    .map((stall) => ({ ...stall, ...words(stall) }));

/** What stands at a site, for a sentence about it. */
export const nameAt = ({ node }: Site): string =>
  node?.op === 'call' && node.name
    ? `\`${node.name}\``
    : node?.op === 'spread' || node?.op === 'rest'
      ? 'this copy'
      : 'this loop';

/** The event loop goes through the input once, in one step. */
export function linearStall(
  site: Site,
  cause: Input,
  msAt: (bytes: number) => number,
  problem: string,
  advice: string,
): Stall {
  return { site, cause, handler: 'event-loop', ms: msAt(cause.bytes), msAt, growth: 'linear', problem, advice };
}

/** The library's name for what is called, whatever alias the code has for it. */
export const apiName = (call: Call): string => call.api.name || call.api.module;

export const isSynchronous = ({ api }: Call): boolean => api.name.endsWith('Sync');

export const handlerOf = (call: Call): Handler => (isSynchronous(call) ? 'event-loop' : 'worker-pool');

/** The largest number that is written at an endpoint of a call. */
export function numberAt(program: Program, call: Call, endpoint: Endpoint): number | undefined {
  const numbers = program.options(call, endpoint).flatMap(({ value }) => numberOf(value) ?? []);
  return numbers.length > 0 ? Math.max(...numbers) : undefined;
}

/** An Express application around a rule's example. */
export const expressApp = (imports: string, routes: string): string =>
  ["import express from 'express';", imports, '', 'const app = express();', routes.trim(), 'app.listen(3000);', '']
    .filter((line, index) => line !== '' || index > 1)
    .join('\n');
