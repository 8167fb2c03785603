/**
 * Values that say who the client is, and the tests of them. Such a test gives a choice between true and false, with the
 * access that each proves as its guard. So it counts in a helper or in middleware as it does inline.
 */
import type { Access } from '../result.js';
import { fieldsOf, singlesIn } from './constants.js';
import type { Machine } from './machine.js';
import { Choice, FOREIGN, isPrimitive, membersOf, Obj, Unknown } from './values.js';
import type { Comparison, Guard, Identity, Origin, Single, Value } from './values.js';

/** What a session holds for any visitor. */
const OF_A_VISITOR =
  /^(?:id|cookie|save|touch|reload|destroy|regenerate)$|cart|basket|[cx]srf|flash|state|nonce|captcha|locale|lang|theme|return|redirect|view|visit|error|message/i;
const ROLE_FIELD = /^(?:has|get|is|user)?_?(?:any)?_?(?:roles?|groups?|authorit(?:y|ies))(?:_?(?:name|id))?$/i;
const ADMIN_FIELD = /^(?:is|has)?_?(?:\w*admin(?:istrator)?(?:_?access)?|staff|super_?user|root|moderator)$/i;
const HIGH_ROLE = /admin|superuser|staff|moderator|^root$/i;
/** The roles that anyone gets by signing up. */
const PLAIN_ROLE =
  /user|member|guest|customer|viewer|reader|basic|default|regular|standard|anonymous|public|banned|none/i;
/** The names of the headers and cookies that carry a secret. */
const SECRET_NAME = /^(?!.*[cx]srf).*(?:auth|token|key|sess|sid|jwt|secret|signature)/i;

export const identified = (origin: Origin, identity: Identity | undefined): Origin =>
  origin.identity === identity ? origin : { ...origin, identity };

export function identityOfField({ identity }: Origin, key: string): Identity | undefined {
  if (identity === 'session' && OF_A_VISITOR.test(key)) return undefined;
  return ADMIN_FIELD.test(key) ? 'admin' : identity === 'role' || ROLE_FIELD.test(key) ? 'role' : 'user';
}

export const identityValue = (m: Machine, identity: Identity = 'user'): Unknown =>
  m.unknown(identified(FOREIGN, identity));

/** What a value's being truthy proves. */
export function accessShownBy(value: Value): Access | undefined {
  const identity = value instanceof Unknown ? value.origin.identity : undefined;
  return identity === 'admin' ? 'admin' : identity && identity !== 'session' ? 'signed-in' : undefined;
}

/** Only a client with that access goes on from here. */
export function grant({ heap }: Machine, access: Access = 'signed-in'): void {
  heap.guard = { kind: 'context', parent: heap.guard, access };
}

/** One value for a client with that access, and the other for anyone. */
export function ifGranted(passed: Single, failed: Single, access: Access = 'signed-in'): Choice {
  const guard: Guard = { kind: 'context', parent: undefined, access };
  return new Choice([passed, failed], [guard, undefined]);
}

/** A role is a text, or a member of a library's enum. */
const wordOf = (role: Single): string | undefined =>
  typeof role === 'string' ? role : role instanceof Unknown && /^[A-Z]/.test(role.key) ? role.key : undefined;

/** What it proves that a user's value is, or holds, one of those. */
export function accessByRoles(roles: readonly Single[], subject?: Unknown): Access {
  const isHigh = (word = 'none'): boolean =>
    HIGH_ROLE.test(word) || (subject?.origin.identity === 'role' && !PLAIN_ROLE.test(word));
  return roles.length > 0 && roles.map(wordOf).every(isHigh) ? 'admin' : 'signed-in';
}

/** The outcome of a comparison that checks access; undefined for any other. */
export function accessTest({ operator, left, right }: Comparison): Choice | undefined {
  if (operator === '!') return accessShownBy(left) && ifGranted(false, true, accessShownBy(left));
  if (!/^[=!]=/.test(operator)) return undefined;
  const isEqual = operator.startsWith('=');
  return equalityTest(left, right, isEqual) ?? equalityTest(right, left, isEqual);
}

function equalityTest(subject: Value, other: Value, isEqual: boolean): Choice | undefined {
  if (!(subject instanceof Unknown)) return undefined;
  const shown = accessShownBy(subject);
  if (!shown) return isSetting(other) && isCredential(subject) ? ifGranted(isEqual, !isEqual) : undefined;
  if (other instanceof Choice || !(isPrimitive(other) || wordOf(other))) return undefined;
  // A stranger's field is undefined, and that is not false either.
  if (other === false) return undefined;
  if (!other) return ifGranted(!isEqual, isEqual);
  return ifGranted(isEqual, !isEqual, other === true ? shown : accessByRoles([other], subject));
}

const isSetting = (value: Value): boolean =>
  membersOf(value).some((one) => one instanceof Unknown && !one.isInput && !one.origin.identity);

/** `user.roles.includes('admin')`, `EDITORS.includes(user.role)`, `user.hasRole('admin')` or `KEYS.has(token)`. */
export function membershipTest(holder: Value, sought: Value): Choice | undefined {
  if (holder instanceof Unknown && holder.origin.identity)
    return ifGranted(true, false, accessByRoles(singlesIn([sought]), holder));
  const user = membersOf(sought).find(accessShownBy);
  if (user instanceof Unknown && holder instanceof Obj)
    return ifGranted(true, false, accessByRoles(singlesIn([holder]), user));
  const isOwnList = holder instanceof Obj || (holder instanceof Unknown && !holder.isInput);
  return isOwnList && isCredential(sought) ? ifGranted(true, false) : undefined;
}

/** Whether a store is asked for the client's own record: by a secret that it sent, or by the id that it has proved. */
export function asksForTheClient(args: readonly Value[], depth = 2): boolean {
  return singlesIn(args).some((arg) => {
    if (!(arg instanceof Obj)) return accessShownBy(arg) !== undefined || isCredential(arg);
    return [...fieldsOf(arg)].some(([key, { value }]) =>
      /^(?:where|_?(?:uu)?id|sub|email|username)$/.test(key)
        ? depth > 0 && asksForTheClient([value], depth - 1)
        : isCredential(value),
    );
  });
}

type Source = 'other' | 'header' | 'secret';

const sources = new WeakMap<Unknown, Source>();

/** Whether it is made from a header or a cookie that carries a secret. */
export const isCredential = (value: Value): boolean =>
  membersOf(value).some((one) => one instanceof Unknown && one.isInput && sourceOf(one) === 'secret');

function sourceOf(value: Unknown): Source {
  let source = sources.get(value);
  if (source) return source;
  sources.set(value, (source = 'other'));
  for (const inflow of value.inflows) {
    const key = inflow.kind === 'field' ? inflow.key : '';
    const type = inflow.kind === 'input' ? inflow.type : key ? inflow.from?.api?.member(key) : undefined;
    const part = type?.rows.find((row) => row.input)?.input?.part;
    const isPart = inflow.kind === 'holds' || !inflow.from;
    const before = part === 'headers' || part === 'cookies' ? 'header' : isPart ? 'other' : sourceOf(inflow.from);
    if (before !== 'other' && source !== 'secret') source = SECRET_NAME.test(key) ? 'secret' : before;
  }
  sources.set(value, source);
  return source;
}
