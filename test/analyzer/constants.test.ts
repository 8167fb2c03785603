import { expect, test } from 'vitest';
import { fieldAt } from '../../analyzer/evaluate/constants.js';
import { FOREIGN, Obj, Unknown } from '../../analyzer/evaluate/values.js';

test('a field is looked for once round a circle of prototypes', () => {
  const unknown = new Unknown(1, FOREIGN);
  unknown.real = Object.assign(new Obj('object', 1, undefined as never), { proto: unknown });
  expect(fieldAt(unknown, 'name')).toBeUndefined();
});
