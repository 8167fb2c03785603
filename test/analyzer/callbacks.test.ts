import { expect, test, vi } from 'vitest';
import { callbacksIn } from '../../analyzer/lifelines/callbacks.js';
import { FunctionToken, ObjectToken, type Token } from '../../analyzer/link/tokens.js';

const callback = (): Token => Object.create(FunctionToken.prototype);
const holding = (held: () => Token[]): Token =>
  Object.create(ObjectToken.prototype, { stores: { get: () => [{ value: { tokens: held() } }] } });

test('callbacks are found three objects deep, and no deeper', () => {
  const [near, far] = [callback(), callback()];
  const innermost = holding(() => [near, holding(() => [far])]);
  expect(callbacksIn([holding(() => [holding(() => [innermost])])])).toStrictEqual([near]);
});

test('objects that all hold each other are read once each', () => {
  const handler = callback();
  const read = vi.fn((): Token[] => [...objects, handler]);
  const objects = Array.from({ length: 16 }, () => holding(read));
  expect(callbacksIn(objects.slice(0, 1))).toStrictEqual([handler]);
  expect(read).toHaveBeenCalledTimes(16);
});
