/** Turns a configuration into the analyzer's terms: model rows, detectors and levels. */
import type { Analysis } from '../analyzer/analyze.js';
import type { Input, Row } from '../analyzer/models/row.js';
import type { Level } from '../analyzer/result.js';
import { withCustomSinks } from '../rules/custom-sinks.js';
import { RULES } from '../rules/index.js';
import type { Config } from '../config/load.js';
import type { Settings } from './job.js';

const DEFAULT_SOURCE_BYTES = 2 ** 20;

const SANITISERS: Record<string, Omit<Row, 'api'>> = {
  cleans: { flows: [] },
  tests: { check: 'isIdentifier' },
  asserts: { check: 'assertsHarmless' },
};

export function analysisOf(settings: Settings): Pick<Analysis, 'detectors' | 'rows' | 'levels' | 'thresholds'> {
  const { rules = {}, sources = [], sinks = [], sanitisers = [], thresholds } = settings;
  const custom = sinks.map((sink) => ({ ...sink, api: apiPath(sink.api) }));
  const levels = Object.entries(rules).filter((entry): entry is [string, Level] => entry[1] !== 'off');
  return {
    detectors: RULES.map((rule) => withCustomSinks(rule, custom)),
    rows: [
      ...sources.flatMap(sourceRows),
      ...sanitisers.map(({ api, kind = 'cleans' }) => ({ api: apiPath(api), ...SANITISERS[kind] })),
    ],
    levels: Object.fromEntries(levels),
    thresholds,
  };
}

/** The user's `*` is a function of any origin, the project's own too; the catalogue's is only a method. */
const apiPath = (api: string): string => api.replace(/^\*:/, 'helper:').replace(/^node:(?=.*:)/, '');

function sourceRows(source: NonNullable<Config['sources']>[number], index: number): Row[] {
  const api = apiPath(source.api);
  const bytes = source.size ?? DEFAULT_SOURCE_BYTES;
  const input: Input = { part: 'message', bytes, limitedBy: `the size of the configured source ${source.api}` };
  const [, handler, parameter] = /^(.*)\((\d)\)$/.exec(source.input) ?? [];
  if (handler === undefined) return [{ api, stored: ['result'], gives: input }];
  const type = `configured#Source${index}:`;
  const params = [...Array<string>(Number(parameter)).fill(''), type];
  const path = handler.startsWith('0') ? undefined : '0';
  return [
    { api, registers: { kind: 'message', path, handlers: [handler], params } },
    { api: type, input },
  ];
}
