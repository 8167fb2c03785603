/** Branches that speak of a field beside the input: the request's method, or the tag of a union's variant. */
import type { Node } from '../link/graph.js';
import { isPerRequest, LibraryToken } from '../link/tokens.js';
import type { Access, Fact } from './limits.js';

/** `type=join`, or for a value that is ruled out, `$method!GET`. */
export type Choice = `${string}${'=' | '!'}${string}`;

/** The request's own, as against a field of its body. */
const METHOD = '$method';

const isMethod = (root: Node, fields: readonly string[]): boolean =>
  /^(?:(?:req|request|raw)\.)*method$/.test(fields.join('.')) &&
  root.tokens.some((token) => token instanceof LibraryToken && isPerRequest(token));

/** What the facts say of the fields of those objects that the value is in. */
export function choicesAround(facts: readonly Fact[], value: Access): Choice[] {
  const choices: Choice[] = [];
  for (const { root, fields, limit } of facts) {
    const text = limit.equals ?? limit.differsFrom;
    if (text === undefined || root !== value.root || fields.length === 0) continue;
    if (isMethod(root, fields)) choices.push(`${METHOD}${text === limit.equals ? '=' : '!'}${text.toUpperCase()}`);
    else if (text === limit.equals && fields.slice(0, -1).every((field, index) => field === value.fields[index]))
      choices.push(`${fields.at(-1)}=${text}`);
  }
  return choices;
}

/** Whether a request to a route of that method can take those branches. A route for GET serves HEAD too. */
export const suitsMethod = (choices: readonly Choice[], method = 'ALL'): boolean =>
  method === 'ALL' ||
  choices.every((choice) => {
    if (!choice.startsWith(`${METHOD}=`)) return choice !== `${METHOD}!${method}`;
    return choice === `${METHOD}=${method}` || (choice === `${METHOD}=HEAD` && method === 'GET');
  });
