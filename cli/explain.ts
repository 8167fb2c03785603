import { InputError } from '../api/index.js';
import { explanation, ruleList } from '../reports/guide/terminal.js';
import { guides } from '../rules/index.js';
import { terminalOf } from './terminal.js';

export function explain(rule?: string): string {
  const terminal = terminalOf(process.stdout);
  if (rule === undefined) return ruleList(guides, terminal);
  const guide = guides.find(({ id }) => id === rule.toLowerCase());
  if (!guide) throw new InputError(`unknown rule '${rule}'. The rules are ${guides.map(({ id }) => id).join(', ')}.`);
  return explanation(guide, terminal);
}
