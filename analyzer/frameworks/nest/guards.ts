/** What Nest's guards ask of the framework: the metadata on a handler, and Passport's verdict. */

import { arrayOf } from '../../evaluate/collections.js';
import { callsBehind, fieldAt, flattened, singlesIn } from '../../evaluate/constants.js';
import { getMetadata } from '../../evaluate/decorators.js';
import { own } from '../../evaluate/fields.js';
import { identityValue, grant } from '../../evaluate/identity.js';
import type { Hook, Machine, Hooks } from '../../evaluate/machine.js';
import { requestValue } from '../../evaluate/request.js';
import type { Value, Single } from '../../evaluate/values.js';
import { ABSENT, HIDDEN } from '../../evaluate/values.js';
import { closureIn } from '../framework.js';
import { turnsStrangersAway } from '../middleware.js';

/** The slots in which a request keeps the method and the class that will handle it. */
export const [HANDLER, CONTROLLER] = [`${HIDDEN}nest handler`, `${HIDDEN}nest class`];

const kept =
  (key: string): Hook =>
  (m) => {
    const value = m.request ? own(m, m.request, key) : ABSENT;
    return value === ABSENT ? m.unknown() : value;
  };

/** A decorator of `Reflector.createDecorator` stands for its key. */
const reflecting: Hook = (m, { api, args: [key, targets] }) => {
  const found = singlesIn([targets]).map((target) =>
    getMetadata(m, fieldAt(key, 'KEY') ?? key, target, undefined, true),
  );
  return api.name === 'getAllAndMerge' ? arrayOf(m, flattened(found)) : found.find((value) => value !== undefined);
};

/** What the `canActivate` of `AuthGuard()` does. A guard's own `handleRequest` decides what becomes of a stranger. */
export function authenticate(m: Machine, guard: Value, strategies: readonly Single[]): true {
  if (!turnsStrangersAway(strategies)) return true;
  if (closureIn(fieldAt(guard, 'handleRequest')))
    m.callMethod(guard, 'handleRequest', [null, identityValue(m), m.unknown(), requestValue(m, 'nest#Context:')]);
  else grant(m);
  return true;
}

export const GUARD_HOOKS: Hooks = {
  'nest#Context:getHandler': kept(HANDLER),
  'nest#Context:getClass': kept(CONTROLLER),
  'nest#Reflector:{get,getAllAndOverride,getAllAndMerge}': reflecting,
  'nest#Mixin:{prototype,()}.canActivate': (m, { callee, receiver }) =>
    authenticate(m, receiver, singlesIn([...callsBehind(callee)].at(-1)?.args ?? [])),
};
