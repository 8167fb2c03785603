/** What a function that has not run would call, as far as its text and the variables around it show. */
import { isBuiltin } from 'node:module';
import type { Code } from '../evaluate/code.js';
import { fieldAt } from '../evaluate/constants.js';
import { takesRequests } from '../evaluate/unknown-calls.js';
import { membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Pattern, Value } from '../evaluate/values.js';
import { at, walk } from '../ir.js';
import type { CallNode, FunctionIr, Node } from '../ir.js';
import type { Api, Catalogue } from '../models/catalogue.js';
import { HTTP_VERBS } from '../models/frameworks/express.js';

export interface References {
  /** It makes a server, a router or a timer, or adds a route. */
  registers: boolean;
  /** The functions that it names, and the methods that it calls. */
  functions: Set<Obj>;
  methods: Set<string>;
  /** The regexes that it writes or names. */
  patterns: Pick<Pattern, 'source' | 'flags'>[];
}

export function referencesOf({ code, captures }: Obj, catalogue: Catalogue): References {
  const found: References = { registers: false, functions: new Set(), methods: new Set(), patterns: [] };
  const { module, ir: own } = code as Code;
  const { functions } = module.source.ir;

  function valueOf(node: Node, fn: FunctionIr): Value | Api {
    if (node.op === 'top') return module.slots[node.index]?.value;
    if (node.op === 'captured') return fn === own ? captures?.[node.index]?.value : undefined;
    if (node.op === 'import') return catalogue.module(node.specifier);
    if (node.op === 'block' && node.items.length > 0) return valueOf(node.items.at(-1) as Node, fn);
    if (node.op !== 'load' || typeof node.key !== 'string') return undefined;
    const holder = valueOf(node.object, fn);
    if (isApi(holder)) return holder.member(node.key);
    const library = membersOf(holder).find((one) => one instanceof Unknown);
    return fieldAt(holder, node.key) ?? (node.key === 'default' ? library : library?.api?.member(node.key));
  }

  function visit(node: Node, fn: FunctionIr): boolean {
    if (node.op === 'function' || node.op === 'class') read(at(functions, node.id));
    if (node.op === 'regex') found.patterns.push(node);
    // What it imports for itself is in a variable of its own, which is not followed here.
    if (node.op === 'import' && !isBuiltin(node.specifier)) found.registers ||= isServing(valueOf(node, fn));
    if (node.op === 'call') {
      if (node.form === 'method') found.methods.add(node.name);
      found.registers ||=
        isServing(valueOf(node.callee, fn)) || addsARoute(node, functions) || node.name === 'setInterval';
    }
    const value = node.op === 'top' || node.op === 'captured' || node.op === 'load' ? valueOf(node, fn) : undefined;
    for (const one of isApi(value) ? [] : membersOf(value))
      if (one instanceof Obj && one.code) found.functions.add(one);
      else if (one instanceof Obj && one.pattern) found.patterns.push(one.pattern);
    return true;
  }

  function read(fn: FunctionIr): void {
    for (const { type } of fn.types) found.registers ||= fn === own && isServing(valueOf(type, fn));
    walk(fn.body, (node) => visit(node, fn));
  }

  read(own);
  return found;
}

const isApi = (value: Value | Api): value is Api => typeof value === 'object' && value !== null && 'ownRows' in value;

function isServing(value: Value | Api): boolean {
  const apis = isApi(value) ? [value] : membersOf(value).map((one) => (one instanceof Unknown ? one.api : undefined));
  return apis.some((api) => api?.leadsToHandlers);
}

/** `anything.get('/path', handler)`, or `anything.use((req, res) => …)`. */
function addsARoute({ name, form, args }: CallNode, functions: FunctionIr[]): boolean {
  if (form !== 'method' || !(HTTP_VERBS.includes(name) || name === 'use' || name === 'route')) return false;
  const [path] = args;
  const isPath = path?.op === 'const' && /^[/*]/.test(String(path.value)) && args.length > 1;
  return isPath || args.some((arg) => arg.op === 'function' && takesRequests(at(functions, arg.id)));
}
