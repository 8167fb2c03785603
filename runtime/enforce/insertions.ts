import { parse, type Options, type Program } from 'acorn';
import type { AnyNode, CallExpression, Function as FunctionNode, MemberExpression, NewExpression } from 'acorn';
import { fullAncestor } from 'acorn-walk';

/** Text to insert into a script, and the offset to insert it at. No insertion holds a line break. */
export type Insertion = [offset: number, text: string];

const CHECK = ';__ehp();';
// A `with` object may be a proxy that claims every name.
const WARY_CHECK = ';typeof __ehp=="function"&&__ehp();';
const MARK = ' /*ehp*/';

/** Matches all that is ever inserted, and nothing that people write. */
export const INSERTED =
  /\{ \/\*ehp\*\/ |;(?:typeof __ehp=="function"&&)?__ehp\(\);|\(__ehp\(\),| __ehp[A-Z]\w+\(|\.\.\.__ehpCompile\([\w$]+,| \/\*ehp\*\/[)}?]/g;

const FUNCTION_CONSTRUCTOR = /^(?:Async)?(?:Generator)?Function$/;
const FORWARDERS = new Set(['call', 'apply', 'bind']);

/** Where a script needs checks. Empty if it cannot be parsed, which leaves the syntax error for Node to report. */
export function findInsertions(source: string): Insertion[] {
  const program = parseEitherWay(source, { preserveParens: true });
  try {
    return program ? new Planner(source).plan(program) : [];
  } catch {
    // Nested deeper than the stack.
    return [];
  }
}

/** As a script, or else as a module. */
export function parseEitherWay(source: string, options: Partial<Options>): Program | undefined {
  for (const sourceType of ['script', 'module'] as const) {
    try {
      return parse(source, {
        ecmaVersion: 'latest',
        sourceType,
        allowReturnOutsideFunction: true,
        allowSuperOutsideMethod: true,
        checkPrivateFields: false,
        ...options,
      });
    } catch {
      continue;
    }
  }
  return undefined;
}

class Planner {
  // The walk visits children first, so at one offset later openings are the outer ones, and so are later closings.
  readonly #openings: Insertion[] = [];
  readonly #closings: Insertion[] = [];
  readonly #functionAliases = new Set<string>();
  readonly #source: string;
  readonly #namesExec: boolean;
  readonly #hasOddScopes: boolean;

  constructor(source: string) {
    this.#source = source;
    this.#namesExec = /["'`]exec["'`]/.test(source);
    this.#hasOddScopes = /\bwith\s*\(|use asm/.test(source);
  }

  plan(program: AnyNode): Insertion[] {
    fullAncestor(program, (node, _, ancestors) => this.#visit(node, ancestors));
    return [...this.#closings, ...this.#openings.reverse()].sort(([a], [b]) => a - b);
  }

  #visit(node: AnyNode, ancestors: AnyNode[]): void {
    if (this.#hasOddScopes && ancestors.some(isAsmModule)) return;
    const isWary = this.#hasOddScopes && ancestors.some(({ type }) => type === 'WithStatement');
    switch (node.type) {
      case 'ForStatement':
      case 'ForInStatement':
      case 'ForOfStatement':
      case 'WhileStatement':
      case 'DoWhileStatement':
        return this.#checkLoop(node.body, isWary ? WARY_CHECK : CHECK);
      case 'FunctionDeclaration':
      case 'FunctionExpression':
      case 'ArrowFunctionExpression':
        return this.#checkFunction(node, isWary);
      case 'MemberExpression':
        if (!isWary) this.#guardExec(node, ancestors);
        return;
      case 'CallExpression':
      case 'NewExpression':
        if (!isWary) this.#followEvaluation(node);
        return;
      case 'VariableDeclarator':
        // `const { exec } = RegExp.prototype`
        if (!isWary && node.init && takesOnlyExec(node.id)) this.#surround(node.init, ' __ehpExec(', ')');
        return this.#noteAlias(node.id, node.init);
      case 'AssignmentExpression':
        return this.#noteAlias(node.left, node.right);
    }
  }

  #checkLoop(body: AnyNode, check: string): void {
    if (body.type === 'BlockStatement') this.#openings.push([body.start + 1, check]);
    else this.#surround(body, `{${MARK} ${check}`, '}');
  }

  #checkFunction({ body }: FunctionNode, isWary: boolean): void {
    if (body.type === 'BlockStatement') {
      const afterDirectives = body.body.findLast((statement) => 'directive' in statement)?.end ?? body.start + 1;
      this.#openings.push([afterDirectives, isWary ? WARY_CHECK : CHECK]);
    } else if (!isWary) this.#surround(body, '(__ehp(),', ')');
  }

  /** Patching `RegExp.prototype.exec` would take every regex off V8's fast paths, so its users are patched instead. */
  #guardExec(member: MemberExpression, ancestors: AnyNode[]): void {
    const { object, property } = member;
    if (object.type === 'Super' || (member.computed ? !this.#namesExec : nameOf(member) !== 'exec')) return;
    const [grandparent, parent] = ancestors.slice(-3, -1);
    if (!(member.computed ? isCallee(member, parent) : isPlainRead(member, parent, grandparent))) return;
    if (!member.optional && canShortCircuit(object)) {
      // `a?.b.exec(s)` must still skip the call when there is no `a`.
      if (member.computed || this.#source[property.start - 1] !== '.') return;
      this.#openings.push([property.start - 1, `${MARK}?`]);
    }
    this.#surround(object, member.computed ? ' __ehpKeyed(' : ' __ehpExec(', ')');
  }

  /** Done where the call stands, since `eval` takes its scope, and `import()` its base, from the caller. */
  #followEvaluation({ callee, arguments: args }: CallExpression | NewExpression): void {
    const [first, last] = [args[0], args.at(-1)];
    if (!first || !last) return;
    if (isEval(callee)) {
      if (first.type !== 'SpreadElement') this.#surround(first, ' __ehpEval(', ')');
    } else if (callee.type === 'Identifier' && this.#compilesFunctions(callee.name)) {
      this.#surround({ start: first.start, end: last.end }, `...__ehpCompile(${callee.name},`, ')');
    }
  }

  #compilesFunctions(name: string): boolean {
    return FUNCTION_CONSTRUCTOR.test(name) || this.#functionAliases.has(name);
  }

  #noteAlias(target: AnyNode, value: AnyNode | null | undefined): void {
    const isConstructor = value?.type === 'Identifier' && FUNCTION_CONSTRUCTOR.test(value.name);
    if (isConstructor && target.type === 'Identifier' && /^[\w$]+$/.test(target.name))
      this.#functionAliases.add(target.name);
  }

  #surround({ start, end }: { start: number; end: number }, opening: string, bracket: string): void {
    this.#openings.push([start, opening]);
    this.#closings.push([end, MARK + bracket]);
  }
}

function nameOf(node: AnyNode): string | undefined {
  if (node.type === 'Identifier') return node.name;
  return node.type === 'MemberExpression' && !node.computed && node.property.type === 'Identifier'
    ? node.property.name
    : undefined;
}

function isCallee(node: AnyNode, parent: AnyNode | undefined): boolean {
  return parent?.type === 'CallExpression' && parent.callee === node;
}

/** `re.exec(s)`, `f(re.exec)`, `x = re.exec` or `re.exec.call(…)`: never a target, nor what `new` applies to. */
function isPlainRead(member: AnyNode, parent: AnyNode | undefined, grandparent: AnyNode | undefined): boolean {
  switch (parent?.type) {
    case 'CallExpression':
    case 'VariableDeclarator':
      return true;
    case 'AssignmentExpression':
      return parent.right === member;
    case 'MemberExpression':
      return FORWARDERS.has(nameOf(parent) ?? '') && isCallee(parent, grandparent);
    default:
      return false;
  }
}

function takesOnlyExec(pattern: AnyNode): boolean {
  const isExec = (property: AnyNode): boolean =>
    property.type === 'Property' && !property.computed && nameOf(property.key) === 'exec';
  return pattern.type === 'ObjectPattern' && pattern.properties.length === 1 && pattern.properties.every(isExec);
}

function canShortCircuit(node: AnyNode): boolean {
  if (node.type === 'MemberExpression') return node.optional || canShortCircuit(node.object);
  return node.type === 'CallExpression' && (node.optional || canShortCircuit(node.callee));
}

/** `eval`, `(0, eval)` or `globalThis.eval`; not `redis.eval`. */
function isEval(callee: AnyNode): boolean {
  if (callee.type === 'ParenthesizedExpression') return isEval(callee.expression);
  if (callee.type === 'SequenceExpression') return callee.expressions.slice(-1).some(isEval);
  const isGlobal = callee.type !== 'MemberExpression' || ['global', 'globalThis'].includes(nameOf(callee.object) ?? '');
  return isGlobal && nameOf(callee) === 'eval';
}

function isAsmModule(node: AnyNode): boolean {
  const isFunction = node.type === 'FunctionDeclaration' || node.type === 'FunctionExpression';
  return (
    isFunction && node.body.body.some((statement) => 'directive' in statement && statement.directive === 'use asm')
  );
}
