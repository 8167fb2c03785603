import { nameOf } from '../analyzer/flow/names.js';
import { TEXT } from '../analyzer/flow/traits.js';
import { UNKNOWN_TEXT } from '../analyzer/fold/constant.js';
import type { Call, Node } from '../analyzer/link/graph.js';
import { ForeignToken, StateToken } from '../analyzer/link/tokens.js';
import type { Program } from '../analyzer/program.js';

const NAMES_TEXT = /(?:name|title|text|content|description|body|summary|label|message|line|str|string|email|slug)$/i;

const known = new WeakMap<Call, boolean>();

/** `x.search(q)` compiles `q` only if `x` is a string, and many an index or a router has a method of that name. */
export function isCalledOnText(program: Program, call: Call): boolean {
  if (!known.has(call)) known.set(call, hasTextReceiver(program, call));
  return known.get(call) ?? false;
}

function hasTextReceiver(program: Program, call: Call): boolean {
  const { receiver, name } = call;
  if (!receiver || receiver.tokens.some((token) => !(token instanceof ForeignToken || token instanceof StateToken)))
    return false;
  return (
    looksLikeText(receiver) ||
    program.folder.texts(receiver).some((text) => text !== UNKNOWN_TEXT) ||
    (name !== 'search' && isAnItem(receiver)) ||
    program.inputs(call, receiver, TEXT).some(({ doubt }) => doubt === 0)
  );
}

/** `titles.filter((one) => one.match(q))` */
const isAnItem = ({ param, frame }: Node): boolean => param === 0 && frame.callers.some(({ row }) => row?.iterates);

function looksLikeText(node: Node): boolean {
  const { instruction: made, call } = node;
  if (call) return /^(?:String|stringify|join|trim|to\w*(?:String|Case)|replace|readFileSync)$/.test(call.name);
  return made?.op === 'concat' || NAMES_TEXT.test(nameOf(node));
}
