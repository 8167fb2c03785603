import { codeEval } from './code-eval/rule.js';
import { connectionStarvation } from './connection-starvation/rule.js';
import { cryptoCost } from './crypto-cost/rule.js';
import { DEFENCES } from './defences.js';
import { dnsLookup } from './dns-lookup/rule.js';
import { endlessLoop } from './endless-loop/rule.js';
import { fileRead } from './file-read/rule.js';
import { fileWrite } from './file-write/rule.js';
import type { RuleGuide } from './guide.js';
import { jsonInput } from './json-input/rule.js';
import { nativeAddon } from './native-addon/rule.js';
import { nestedLoop } from './nested-loop/rule.js';
import { parserCost } from './parser-cost/rule.js';
import { redos } from './redos/rule.js';
import { regexInjection } from './regex-injection/rule.js';
import type { Rule } from './rule.js';
import { syncIo } from './sync-io/rule.js';
import { tlsRenegotiation } from './tls-renegotiation/rule.js';
import { unboundedWork } from './unbounded-work/rule.js';
import { zlibCost } from './zlib-cost/rule.js';

/** Where two rules find the same call equally severe, the earlier one reports it. */
export const RULES: readonly Rule[] = [
  regexInjection,
  redos,
  jsonInput,
  fileWrite,
  fileRead,
  syncIo,
  cryptoCost,
  zlibCost,
  dnsLookup,
  unboundedWork,
  nestedLoop,
  endlessLoop,
  codeEval,
  parserCost,
  nativeAddon,
  connectionStarvation,
  tlsRenegotiation,
];

export const guides: RuleGuide[] = RULES.map(({ id, title, reports, harm, advice, defence, example }) => ({
  id,
  title,
  reports,
  harm,
  advice: `${advice}\n\n${DEFENCES[defence]}`,
  example,
}));
