import { receiverAt, TEXT, Unknown } from '../analyzer/query/index.js';
import type { Call, Program } from '../analyzer/query/index.js';

const NAMES_TEXT = /(?:name|title|text|content|description|body|summary|label|message|line|str|string|email|slug)$/i;
const MAKES_TEXT = /^(?:String|stringify|join|trim|to\w*(?:String|Case)|replace|readFileSync)\(\)$/;

/** `x.search(q)` compiles `q` only if `x` is a string, and many an index or a router has a method of that name. */
export function isCalledOnText(program: Program, call: Call): boolean {
  const { receiver, name, site } = call;
  if (typeof receiver === 'string') return true;
  if (!(receiver instanceof Unknown) || receiver.api || receiver.type === 'object' || receiver.type === 'function')
    return false;
  const written = receiverAt(site);
  return (
    receiver.type === 'string' ||
    [written.name, receiver.key].some((one) => NAMES_TEXT.test(one)) ||
    MAKES_TEXT.test(written.name) ||
    // `titles.filter((one) => one.match(q))`
    (name !== 'search' && written.isCallbackParameter) ||
    program.inputs(call, receiver, TEXT).some(({ doubt }) => doubt === 0)
  );
}
