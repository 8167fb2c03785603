import { ts } from '../analyzer/typescript.js';
import { calledName, functionAround, nodesIn, type Source } from './source.js';

/** How a handler answers 400: which of its parameters it needs, and by what names that is known. */
const REPLIES: Record<string, { index: number; names: RegExp; reply: (name: string) => string }> = {
  express: { index: 1, names: /^res(?:p|ponse)?$/, reply: (res) => `${res}.sendStatus(400)` },
  http: { index: 1, names: /^res(?:p|ponse)?$/, reply: (res) => `${res}.writeHead(400).end()` },
  fastify: { index: 1, names: /^(?:reply|res)$/, reply: (reply) => `${reply}.code(400).send()` },
  koa: { index: 0, names: /^(?:ctx|context)$/, reply: (ctx) => `${ctx}.throw(400)` },
  hono: { index: 0, names: /^(?:c|ctx)$/, reply: (c) => `${c}.body(null, 400)` },
};

export interface Refusal {
  verb: 'answer 400' | 'reject' | 'return' | 'throw';
  lines(condition: string): string[];
}

/**
 * A handler answers. What a listener throws ends the process, so it gives up quietly if it cannot answer. Any other
 * function throws, since its caller would go on after a `return`.
 */
export function refusalAt(
  node: ts.Node,
  source: Source,
  framework: string | undefined,
  why = 'The input is too long',
): Refusal {
  const { semicolon, step, isTypeScript } = source;
  const reply = replyAt(node, framework);
  if (!reply) {
    const error = `new RangeError(${source.quoted(why)})`;
    const by = (verb: Refusal['verb'], statement: string): Refusal => ({
      verb,
      lines: (condition) => [`if (${condition}) ${statement}${semicolon}`],
    });
    const around = functionAround(node);
    if (!around || !isListener(around)) return by('throw', `throw ${error}`);
    const reject = rejecterAround(around);
    return reject ? by('reject', `return ${reject}(${error})`) : by('return', 'return');
  }
  // The types of these two say that a handler returns nothing.
  const returnsNothing = isTypeScript && (framework === 'express' || framework === 'http');
  return {
    verb: 'answer 400',
    lines: (condition) =>
      returnsNothing
        ? [`if (${condition}) {`, step + reply + semicolon, `${step}return${semicolon}`, '}']
        : [`if (${condition}) return ${reply}${semicolon}`],
  };
}

function replyAt(node: ts.Node, framework = ''): string | undefined {
  const way = REPLIES[framework];
  let around = functionAround(node);
  while (around && isListener(around)) around = functionAround(around);
  if (!way || !around || !isHandedOver(around)) return undefined;
  const name = around.parameters[way.index]?.name.getText() ?? '';
  const returns = functionAround(node)?.type?.getText() ?? 'void';
  return way.names.test(name) && /^(?:Promise<)?(?:void|any)>?$/.test(returns) ? way.reply(name) : undefined;
}

/** `req.on('end', () => …)`, `readFile(name, (error, data) => …)`, or a function that the file gives to `on` by name. */
function isListener(listener: ts.FunctionLikeDeclaration): boolean {
  const { parent, parameters } = listener;
  if (parameters.some(({ name }) => name.getText() === 'res')) return false;
  const listens = (node: ts.Node): node is ts.CallExpression =>
    ts.isCallExpression(node) && /^(?:on|once|add(?:Event)?Listener|setTimeout|setImmediate)$/.test(calledName(node));
  if (ts.isCallExpression(parent)) return listens(parent) || /^err(?:or)?$/.test(parameters[0]?.name.getText() ?? '');
  const name = ts.getNameOfDeclaration(listener)?.getText();
  const isGivenIt = (node: ts.Node): boolean => listens(node) && node.arguments.at(-1)?.getText() === name;
  return name === 'onmessage' || [...nodesIn(listener.getSourceFile())].some(isGivenIt);
}

/** The `reject` of `new Promise((resolve, reject) => …)`. */
function rejecterAround(node: ts.Node): string | undefined {
  const around = functionAround(node);
  if (!around) return undefined;
  const isExecutor = ts.isNewExpression(around.parent) && calledName(around.parent) === 'Promise';
  return isExecutor ? around.parameters[1]?.name.getText() : rejecterAround(around);
}

/** It is given to something, and the file itself never calls it. */
function isHandedOver(handler: ts.FunctionLikeDeclaration): boolean {
  const name = ts.getNameOfDeclaration(handler)?.getText();
  const isCall = (node: ts.Node): boolean =>
    (ts.isCallExpression(node) && calledName(node) === name) || node.forEachChild(isCall) === true;
  return name === undefined || !isCall(handler.getSourceFile());
}
