/**
 * Controllers whose decorators come from a package with no model, such as tsoa, Ts.ED or a company's own. Those
 * packages mostly agree with Nest on their words, so each decorator is read as the one of Nest's that it is named like.
 */
import { Unknown } from '../../evaluate/values.js';
import type { LibraryCall } from '../../evaluate/values.js';
import type { Reading } from './marks.js';

const OF_A_CLASS = /controller$|^route$/i;
const OF_A_METHOD = /^(?:http)?(get|post|put|patch|delete|head|options|all)$/i;
const OF_A_PARAMETER: [name: string, spellings: RegExp][] = [
  ['Body', /^(?:request)?body(?:params?|prop)?$/i],
  ['Query', /^quer(?:y|ies)(?:params?)?$/i],
  ['Param', /^(?:(?:request|path)?params?|path)$/i],
  ['Headers', /^(?:request)?headers?(?:params?)?$/i],
  ['Req', /^req(?:uest)?$/i],
  ['Res', /^res(?:ponse)?$/i],
];

function nestNameOf(name: string, key: unknown, index: unknown): string | undefined {
  if (typeof index === 'number') return OF_A_PARAMETER.find(([, spellings]) => spellings.test(name))?.[0];
  if (typeof key !== 'string') return OF_A_CLASS.test(name) ? 'Controller' : undefined;
  return OF_A_METHOD.exec(name)?.[1]
    ?.toLowerCase()
    .replace(/^./, (first) => first.toUpperCase());
}

/** What the call that applies such a decorator stands for. `@Body` is the export itself, and `@Body()` its result. */
export function readStranger(call: LibraryCall): Reading | undefined {
  const { callee, args } = call;
  if (!(callee instanceof Unknown)) return undefined;
  const exported = callee.call?.callee ?? callee;
  const name = exported instanceof Unknown && nestNameOf(exported.key, args[1], args[2]);
  return name
    ? { name, maker: callee.call ?? call, args: callee.call?.args ?? [], strangerPackage: callee.origin.specifier }
    : undefined;
}
