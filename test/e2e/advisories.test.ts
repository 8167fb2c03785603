/** Real advisories and real tools' files, which the repository does not hold. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readProject } from '../../classifier/lockfiles/project.js';
import { Dependents } from '../../classifier/triage/chains.js';
import { imported } from '../support/advisories.js';
import { dataPath, HAS_DATA } from '../support/data.js';

const DATA = dataPath('advisories');
const sample = (name: string) => join(DATA, 'formats', name);

describe.skipIf(!HAS_DATA)('real data', () => {
  test('the classifier agrees with the labels, and leaves few as "other"', async () => {
    const { advisories, skipped } = await imported(readFileSync(join(DATA, 'records.jsonl')));
    const byId = new Map(advisories.flatMap((each) => [each.id, ...each.aliases].map((id) => [id, each])));
    const labels = readFileSync(join(DATA, 'labels.jsonl'), 'utf8').trim().split('\n');
    const pairs = labels.map((line) => JSON.parse(line)).map(({ id, ehp }) => [ehp, byId.get(id)!.ehp]);
    const hits = pairs.filter(([label, verdict]) => label && verdict).length;
    const errors = pairs.filter(([label, verdict]) => label !== verdict).length;
    expect(skipped).toEqual([]);
    expect((2 * hits) / (2 * hits + errors)).toBeGreaterThanOrEqual(0.95);
    expect(advisories.filter(({ category }) => category === 'other').length).toBeLessThan(advisories.length * 0.05);
  });

  test('every sample of advisories is read, and no audit entry is lost', async () => {
    for (const name of readdirSync(sample('')).filter((each) => !each.includes('lock'))) {
      const text = readFileSync(sample(name), 'utf8');
      const { advisories, skipped } = await imported(text);
      const linked = [...text.matchAll(/"(?:url|URL|html_url)": ?"https:\/\/github\.com\/advisories\/(GHSA[\w-]+)"/g)];
      expect([name, skipped, advisories.length > 0]).toEqual([name, [], true]);
      if (name.includes('audit'))
        expect(advisories.map(({ id }) => id)).toEqual(expect.arrayContaining(linked.map(([, id]) => id)));
    }
  });

  test.each([
    ['bun-lock.v0.jsonc', 'has-flag@4.0.0', 'chalk>supports-color>has-flag'],
    ['package-lock.v1.json', 'axios@0.15.3', 'github-build>axios'],
    ['package-lock.v2.json', 'ajv@6.12.6', 'npm-registry-client>request>har-validator>ajv'],
    ['package-lock.v3.json', 'ajv@6.12.6', 'npm-registry-client>request>har-validator>ajv'],
    ['pnpm-lock.v5.yaml', 'follow-redirects@1.14.9', 'github-build>axios>follow-redirects'],
    ['pnpm-lock.v9.yaml', 'debug@4.3.4', 'eslint>debug'],
    ['yarn-lock.berry.txt', 'qs@6.10.2', 'audit-ci-yarn-4-workspace-high-vulnerability>qs'],
    ['yarn-lock.v1.txt', 'minimist@1.2.5', 'esdoc>minimist'],
  ])('%s has %s through %s', (name, wanted, chain) => {
    const dependents = new Dependents(readProject(sample(name)).workspaces);
    const copies = dependents.copies.filter((copy) => `${copy.name}@${copy.version}` === wanted);
    expect(dependents.chainsTo(copies).map(({ names }) => names.join('>'))).toContain(chain);
  });
});
