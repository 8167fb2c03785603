/** What is assumed of a call that neither the scanned code nor a row explains. */
import { BUILT_IN_MEMBERS } from './keys.js';
import { NONE } from '../lists.js';
import type { Row } from '../models/row.js';
import type { Call, Node, Site } from './graph.js';
import type { Linker } from './linker.js';
import { isCallable } from './registry.js';
import { ForeignToken, FunctionToken, LibraryToken, ObjectToken } from './tokens.js';
import type { Token } from './tokens.js';
import { registerLoneHandler, takesRequests } from './unplaced-handlers.js';

const UNKNOWN_CODE: Row = { api: '*:', effect: 'unknown' };
const MAX_NAMESAKES = 3;

/** Verbs that look data up or send it away. What comes back is the store's, not the client's. */
const TALKS_TO_A_STORE =
  /^\$?(?:find|get|fetch|load|read|query|select|search|list|count|exec|run|all|first|one|any|many|where|aggregate|create|insert|save|update|upsert|delete|remove|destroy|put|post|patch|request|send|set|add|has|lookup|scan|populate|raw|[hlmsz](?:get|range|members)|transaction|verify|sign|hash|authenticate|login)/;
const STORE_PACKAGE = /sql|mongo|redis|prisma|knex|orm\b|^pg|db\b|axios|fetch|got$|request|superagent|aws|cache/i;

/** Calls the package's few functions of that name, when nothing is known of the receiver. */
export function guessByName(linker: Linker, call: Call): boolean {
  const { name, receiver, args, result } = call;
  if (!receiver || receiver.tokens.length > 0 || BUILT_IN_MEMBERS.has(name)) return false;
  // `client.chat.completions.create(…)` is some library's, whatever else is called `create`.
  const holder = receiver.instruction?.op === 'load' ? receiver.frame.node(receiver.instruction.object) : undefined;
  if (holder?.instruction?.op === 'load' && TALKS_TO_A_STORE.test(name)) return false;
  const namesakes = namesakesOf(linker, call);
  for (const token of namesakes)
    linker.calls.invoke(token, { call, args, receiver, result, timing: 'now', guessed: true });
  return namesakes.length > 0;
}

/** None, if there are too many to choose among. */
function namesakesOf({ heap, project }: Linker, call: Call): Token[] {
  const homeOf = ({ frame }: Site): string => project.installed.folderOf(frame.module.path);
  const found: Token[] = [];
  for (const { value } of heap.storesByKey.get(call.name) ?? NONE)
    for (const token of value.tokens)
      if (token instanceof FunctionToken && !found.includes(token) && homeOf(token.site) === homeOf(call))
        if (found.push(token) > MAX_NAMESAKES) return [];
  return found;
}

/** `async.map(…)` and `User.find(…)` have the names of array methods, and are a library's own. */
export const onlyResemblesBuiltIn = ({ receiver, name }: Call): boolean =>
  receiver?.tokens.some(
    (token) => token instanceof ForeignToken && !token.isInert && (token.isModule || TALKS_TO_A_STORE.test(name)),
  ) ?? false;

/** Unknown code calls its callbacks, and hands back either its input, changed somehow, or stored data. */
export function callUnknown(linker: Linker, call: Call): void {
  const { heap, calls } = linker;
  const foreign = foreignerBehind(linker, call);
  const operands = call.receiver ? [call.receiver, ...call.args] : call.args;
  const isStore = foreign?.isInert || isAskingAStore(call, foreign);
  const answer = heap.synthetic(call);
  if (foreign) heap.add(answer, foreign.derived);
  if (!isStore)
    for (const from of operands) heap.feed(answer, { kind: 'derive', from, site: call, row: UNKNOWN_CODE, call });
  else if (!foreign?.isInert) heap.feed(answer, { kind: 'stored', call });
  heap.feed(call.result, { kind: 'copy', from: answer, site: call });

  const wraps = call.args.length === 1 && foreign && !foreign.isInert && !isMethodOfAValue(call);
  const callBack = (token: Token): void => {
    if (!isCallable(token)) return;
    // `asyncHandler(handler)`, `memoize(fn)`: what comes back stands for what went in.
    if (wraps) heap.add(call.result, token);
    const isHandler = token instanceof FunctionToken && takesRequests(token.fn);
    const args = wraps || isHandler ? [] : [answer, answer, answer];
    calls.invoke(token, { call, args, timing: 'later', row: UNKNOWN_CODE });
    if (isHandler && !wraps && foreign) linker.lastResorts.push(() => registerLoneHandler(linker, token, token));
  };
  for (const arg of call.args) {
    if (arg.instruction?.op !== 'const') heap.watch(arg, callBack);
    // Callbacks also come in an options object that is written in place.
    if (arg.made instanceof ObjectToken) for (const { value } of arg.made.stores) if (value.made) callBackOption(value);
  }

  function callBackOption({ made }: Node): void {
    if (made instanceof FunctionToken) calls.invoke(made, { call, args: [], timing: 'later', row: UNKNOWN_CODE });
  }
}

function foreignerBehind({ libraries }: Linker, { callee }: Call): ForeignToken | undefined {
  for (const token of callee.tokens) {
    if (token instanceof ForeignToken) return token;
    if (token instanceof LibraryToken) return libraries.foreign(token.api.library);
  }
  return undefined;
}

export const isOfAStore = (token: Token): token is ForeignToken =>
  token instanceof ForeignToken && STORE_PACKAGE.test(token.specifier);

/** A driver's code may be linked, and its answers still come from a socket, where no flow is seen. */
export const asksALinkedStore = ({ callee, targets }: Call): boolean =>
  targets.length > 0 && callee.tokens.some(isOfAStore);

function isAskingAStore(call: Call, foreign: ForeignToken | undefined): boolean {
  if (foreign && STORE_PACKAGE.test(foreign.specifier)) return true;
  const { code } = call.frame.fn;
  const isAwaited = code[call.id + 1]?.op === 'await';
  return (isAwaited && isMethodOfAValue(call)) || (call.receiver !== undefined && TALKS_TO_A_STORE.test(call.name));
}

/** `client.run()`, as against `run()` or `library.run()`. */
const isMethodOfAValue = ({ receiver }: Call): boolean =>
  receiver !== undefined && !receiver.tokens.some((token) => token instanceof ForeignToken && token.isModule);
