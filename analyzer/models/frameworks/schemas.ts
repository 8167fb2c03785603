/** A schema calls the program's own functions: refinements, transforms, custom rules, and a model's hooks and setters. */
import { validationAt } from '../../flow/schemas/calls.js';
import { SchemaReader } from '../../flow/schemas/index.js';
import type { Test } from '../../flow/schemas/shape.js';
import { Folder } from '../../fold/folder.js';
import { Node } from '../../link/graph.js';
import type { Call, Site } from '../../link/graph.js';
import type { Linker } from '../../link/linker.js';
import type { Framework } from '../index.js';
import { ORMS } from '../orms.js';
import type { Row } from '../row.js';
import { VALIDATION } from '../validation.js';
import { Attachments } from './attachments.js';
import { cursorOver } from './discovery.js';

const PASSED: Row = { api: '*:', effect: 'parsedBySchema' };

export const schemas: Framework = {
  rows: [...VALIDATION, ...ORMS],

  discover(linker) {
    const fresh = cursorOver(() => linker.calls.all);
    const chains = new Attachments(linker, 'express-validator#Chain', (chain, attach) => {
      for (const { fields, runs } of new SchemaReader(new Folder()).readToken(chain).tests)
        if (runs instanceof Node) attach(runs, () => [fields]);
    });
    return (isLate) => {
      const validating = isLate ? fresh().filter(({ rows }) => rows.some(({ conforms }) => conforms)) : [];
      const reader = new SchemaReader(new Folder());
      for (const call of validating) {
        const { data, shape } = validationAt(call, reader) ?? {};
        if (data) for (const test of shape?.tests ?? []) run(linker, call, data, test);
      }
      return chains.step(isLate) || validating.length > 0;
    };
  },
};

function run({ heap, calls }: Linker, call: Call, data: Node, { fields, runs, passed }: Test): void {
  if (!(runs instanceof Node)) return;
  const site: Site = call;
  const whole = heap.synthetic(site);
  heap.feed(whole, { kind: 'copy', from: data, site, ...(passed && { call, row: PASSED }) });
  const value = fields.reduce((holder, key) => heap.select(holder, key, site), whole);
  calls.connect(runs, { call, args: [value], receiver: data, timing: 'now' });
}
