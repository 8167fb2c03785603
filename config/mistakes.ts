import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { jsonSchema } from './schema.js';

interface SchemaNode {
  properties?: Record<string, SchemaNode>;
  items?: SchemaNode;
}

const KINDS: Record<string, string> = { array: 'a list', object: 'an object', boolean: 'true or false' };

/** Names the key, under `prefix`, and what was most likely meant. */
export function describeMistake(issue: z.core.$ZodIssue, prefix: string[]): string[] {
  const keyAt = (...more: string[]): string => z.core.toDotPath([...prefix, ...issue.path, ...more]) || 'the file';
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map(
      (key) => `${keyAt(key)} is no known key: did you mean "${nearest(key, keysAt(issue.path))}"?`,
    );
  if (issue.input === undefined && issue.code !== 'custom') return [`${keyAt()} is missing`];
  const written = JSON.stringify(issue.input).slice(0, 60);
  if (issue.code === 'invalid_type')
    return [`${keyAt()} must be ${KINDS[issue.expected] ?? `a ${issue.expected}`}, not ${written}`];
  if (issue.code !== 'invalid_value') return [`${keyAt()} ${issue.message}`];
  const values = issue.values.map(String);
  const guess = typeof issue.input === 'string' ? `: did you mean "${nearest(issue.input, values)}"?` : '';
  return [`${keyAt()} must be one of ${values.join(', ')}, not ${written}${guess}`];
}

/** Case, width and stray spaces would otherwise count as much as wrong letters. */
function nearest(written: string, choices: string[]): string | undefined {
  const folded = choices.map((choice) => choice.toLowerCase());
  return choices[folded.indexOf(closest(written.normalize('NFKC').trim().toLowerCase(), folded))];
}

function keysAt(path: PropertyKey[]): string[] {
  const step = (node: SchemaNode | undefined, key: PropertyKey): SchemaNode | undefined =>
    node?.items ?? node?.properties?.[String(key)];
  return Object.keys(path.reduce<SchemaNode | undefined>(step, jsonSchema())?.properties ?? {});
}
