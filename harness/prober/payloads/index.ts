import type { Case, Plan } from '../../plan.js';
import type { Payload } from '../payload.js';
import {
  archives,
  bombs,
  collections,
  documents,
  exponents,
  incompressible,
  lengths,
  loops,
  numbers,
} from './amounts.js';
import { images } from './images.js';
import { hostNames } from './names.js';
import { commandPayloads, pathPayloads } from './paths.js';
import { injectedPatterns, regexPayloads } from './regex.js';
import { witnessPayloads } from './witness.js';

type Recipe = (item: Case, plan: Plan) => Payload[];

const paths: Recipe = ({ words }, plan) => pathPayloads(plan, words);

/** For each rule that input drives, the inputs to try, the likeliest first. */
export const RECIPES: Record<string, Recipe> = {
  redos: ({ finding, words, example }) => (finding.regex ? regexPayloads(finding.regex, words, example) : []),
  'regex-injection': injectedPatterns,
  'json-input': documents,
  'file-read': paths,
  'file-write': paths,
  'sync-io': (_, plan) => commandPayloads(plan),
  'crypto-cost': ({ finding }) => (finding.cost.growth === 'linear' ? incompressible() : numbers()),
  'zlib-cost': () => [...archives(), ...incompressible()],
  'unbounded-work': () => [...numbers(), ...exponents()],
  'endless-loop': () => [],
  'nested-loop': () => [...collections(), ...lengths()],
  'code-eval': loops,
  'parser-cost': ({ finding }) => (finding.witness ? [] : finding.cost.heldUntil ? bombs() : images()),
  'dns-lookup': hostNames,
  'native-addon': () => [...lengths(), ...numbers(), ...collections()],
};

/** A finding's own witness comes first. */
export function payloadsFor(item: Case, plan: Plan): Payload[] {
  const { rule, witness } = item.finding;
  return [...(witness ? witnessPayloads(witness, item.words) : []), ...(RECIPES[rule]?.(item, plan) ?? [])];
}
