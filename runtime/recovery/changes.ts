// Lists what a piece of the program's own code does to memory that other requests can see.
import type { AnyNode, CallExpression, Identifier } from 'acorn';
import type { Variable } from 'eslint-scope';
import { childrenOf, descendantsOf, isFunction, methodOf, type Code } from './own-code.js';

export interface Change {
  /** What is changed: a variable, or the name of a module, a global or a field. */
  subject: Variable | string;
  /** As the code spells it. */
  text: string;
  /** False for a call that is made for its effect, whatever that is, and for a write to an object of unknown age. */
  isSharedWrite: boolean;
  /** It puts something back, as `busy = false` and `release()` do, so something else has been taken. */
  isRelease: boolean;
}

/** `shared` outlives the request. `given` came as a parameter or as `this`, and may. */
interface Origin {
  subject: Variable | string;
  reach: 'shared' | 'given';
  /** A local that holds what a call handed out, such as a lock's `release` or a pool's connection. */
  isHandle?: boolean;
  /** An array, a Map or the like, whose methods are known to write. */
  isCollection?: boolean;
}

const LOG_LEVELS = new Set(['log', 'trace', 'debug', 'info', 'warn', 'error', 'fatal']);

export class Changes {
  /** The functions whose locals end with the work. */
  readonly #running: Set<AnyNode>;
  readonly #following = new Set<Variable | AnyNode>();

  constructor(
    private readonly code: Code,
    running: AnyNode[],
  ) {
    this.#running = new Set(running.filter(isFunction));
  }

  /** Those of a node, of the callbacks that it passes, and of the functions of the same file that it calls. */
  of(node: AnyNode): Change[] {
    if (isFunction(node)) return [];
    return [...this.ownOf(node), ...childrenOf(node).flatMap((child) => this.of(child))];
  }

  /** Those of the node itself, not of its operands. */
  ownOf(node: AnyNode): Change[] {
    switch (node.type) {
      case 'AssignmentExpression':
        return this.#write(node.left, node.operator === '=' && isEmptyValue(node.right));
      case 'UpdateExpression':
        return this.#write(node.argument, node.operator === '--');
      case 'UnaryExpression':
        return node.operator === 'delete' ? this.#write(node.argument, true) : [];
      case 'ExpressionStatement':
        return commandsIn(node.expression).flatMap((call) => this.ofCommand(call));
      case 'CallExpression':
      case 'NewExpression':
        return [this.#functionCalled(node.callee), ...node.arguments].flatMap((one) => this.#ofRunning(one));
      default:
        return [];
    }
  }

  /** A call whose result is not used is there for its effect. */
  ofCommand(call: CallExpression): Change[] {
    const { callee, arguments: args } = call;
    const method = methodOf(callee);
    if (LOG_LEVELS.has(method ?? '') || this.#functionCalled(callee)) return [];
    const origin = this.#originOf(callee);
    // A request and its response are given too. Their methods take data, and hand data out.
    const isData = args.length > 0 || (origin?.isHandle && callee.type !== 'Identifier');
    if (!origin || (origin.reach === 'given' && isData)) return [];
    const returnsHandle = args.length === 1 && this.#isHandleOf(args[0] as AnyNode, origin);
    const isRelease = origin.isCollection
      ? method === 'delete'
      : returnsHandle || (!!origin.isHandle && args.length === 0);
    return [{ subject: origin.subject, text: this.#textOf(callee), isSharedWrite: !!origin.isCollection, isRelease }];
  }

  #isHandleOf(node: AnyNode, { subject }: Origin): boolean {
    const origin = node.type === 'Identifier' ? this.#originOf(node) : undefined;
    return !!origin?.isHandle && origin.subject === subject;
  }

  #write(target: AnyNode, isEmptying: boolean): Change[] {
    if (target.type !== 'Identifier' && target.type !== 'MemberExpression') {
      const parts = target.type === 'Property' ? [target.value] : childrenOf(target);
      return parts.flatMap((part) => this.#write(part, false));
    }
    const root = rootOf(target);
    const variable = root.type === 'Identifier' ? this.code.variables.get(root) : undefined;
    const text = this.#textOf(target);
    let origin: Origin | undefined = { subject: variable ?? text, reach: 'shared' };
    if (target === root ? variable && this.#isLocal(variable) : false) origin = undefined;
    else if (target !== root && (variable || root.type !== 'Identifier')) origin = this.#originOf(target);
    if (!origin) return [];
    const isSharedWrite = origin.reach === 'shared' && !origin.isHandle;
    const subject = origin.reach === 'given' ? text : origin.subject;
    const isRelease = isEmptying && (origin.reach === 'shared' || root.type === 'ThisExpression');
    return [{ subject, text, isSharedWrite, isRelease }];
  }

  #ofRunning(node: AnyNode | undefined): Change[] {
    if (!isFunction(node) || this.#following.has(node)) return [];
    this.#following.add(node);
    this.#running.add(node);
    // An arrow's value is often dropped: `rows.forEach((row) => store.add(row))`.
    const commands = node.body.type === 'BlockStatement' ? [] : commandsIn(node.body);
    const writes = commands.flatMap((call) => this.ofCommand(call)).filter(({ isSharedWrite }) => isSharedWrite);
    return [...writes.filter(({ isRelease }) => isRelease), ...this.of(node.body)];
  }

  #functionCalled(callee: AnyNode): AnyNode | undefined {
    if (isFunction(callee)) return callee;
    if (callee.type === 'MemberExpression' && callee.object.type === 'ThisExpression') {
      const isCalled = (node: AnyNode): boolean =>
        node.type === 'MethodDefinition' && 'name' in node.key && node.key.name === methodOf(callee);
      const method = descendantsOf(this.code.program).find(isCalled);
      return method?.type === 'MethodDefinition' ? method.value : undefined;
    }
    const declared = callee.type === 'Identifier' ? this.code.variables.get(callee)?.defs[0] : undefined;
    if (declared?.type === 'FunctionName') return declared.node as AnyNode;
    const value = declared?.type === 'Variable' ? (declared.node.init as AnyNode | null) : undefined;
    return isFunction(value) ? value : undefined;
  }

  /** Undefined for what the work has made itself, and for the language's own globals. */
  #originOf(expression: AnyNode): Origin | undefined {
    const root = rootOf(expression);
    if (root.type === 'ThisExpression') {
      const field = descendantsOf(expression).find((node) => node.type === 'MemberExpression' && node.object === root);
      const isMethod = field === expression;
      return { subject: isMethod ? 'this' : this.#textOf(field ?? root), reach: isMethod ? 'given' : 'shared' };
    }
    if (root.type !== 'Identifier') return undefined;
    if (root.name === 'require') return this.#moduleRequired(expression, root);
    const variable = this.code.variables.get(root);
    if (!variable || this.#following.has(variable)) return undefined;
    this.#following.add(variable);
    const origin = this.#originOfVariable(variable);
    this.#following.delete(variable);
    return origin;
  }

  #originOfVariable(variable: Variable): Origin | undefined {
    const [declared] = variable.defs;
    if (declared?.type === 'ImportBinding') return { subject: String(declared.parent.source.value), reach: 'shared' };
    if (declared?.type !== 'Variable' && declared?.type !== 'FunctionName' && declared?.type !== 'ClassName') {
      return this.#resultGivenAs(variable) ?? { subject: variable, reach: 'given' };
    }
    const values = variable.references.flatMap(({ writeExpr }) => (writeExpr as AnyNode | null) ?? []);
    const [source] = values.flatMap((value) => this.#originOf(value) ?? []);
    if (values.length > 0 && values.every((value) => value.type === 'Literal' && 'regex' in value)) return undefined;
    if (!this.#isLocal(variable)) {
      if (source?.reach === 'shared') return { subject: source.subject, reach: 'shared' };
      return { subject: variable, reach: 'shared', isCollection: values.some((value) => this.#isCollection(value)) };
    }
    // `let done; tail = new Promise((resolve) => (done = resolve))`
    const isEscaped = variable.references.some(
      (use) => use.isWrite() && use.from.variableScope !== variable.scope.variableScope,
    );
    if (isEscaped && source?.reach === 'given') return { subject: variable, reach: 'shared', isHandle: true };
    const isHandle = !source?.isCollection && values.some((value) => commandsIn(value).length > 0);
    return source && { subject: source.reach === 'shared' ? source.subject : variable, reach: source.reach, isHandle };
  }

  /** `mutex.acquire().then((release) => …)` */
  #resultGivenAs({ scope }: Variable): Origin | undefined {
    const callback = scope.block as AnyNode;
    const isThen = (node: AnyNode): node is CallExpression =>
      node.type === 'CallExpression' && node.arguments[0] === callback && methodOf(node.callee) === 'then';
    const call = descendantsOf((scope.upper?.block ?? callback) as AnyNode).find(isThen);
    const source = call && this.#originOf(call.callee);
    return source?.reach === 'shared' ? { subject: source.subject, reach: 'shared', isHandle: true } : undefined;
  }

  #moduleRequired(expression: AnyNode, require: Identifier): Origin | undefined {
    const call = descendantsOf(expression).find((node) => node.type === 'CallExpression' && node.callee === require);
    return call && { subject: this.#textOf(call), reach: 'shared' };
  }

  #isCollection(value: AnyNode): boolean {
    if (value.type === 'ArrayExpression') return true;
    return (
      value.type === 'NewExpression' && value.callee.type === 'Identifier' && !this.code.variables.has(value.callee)
    );
  }

  #isLocal({ scope }: Variable): boolean {
    return this.#running.has(scope.variableScope.block as AnyNode);
  }

  #textOf({ start, end }: AnyNode): string {
    return this.code.text.slice(start, end);
  }
}

/** `a` in `await a.b(c).d`. */
function rootOf(node: AnyNode): AnyNode {
  if (node.type === 'MemberExpression') return rootOf(node.object);
  if (node.type === 'CallExpression') return rootOf(node.callee);
  if (node.type === 'AwaitExpression') return rootOf(node.argument);
  // `(0, lock_1.acquire)()`, as compilers write it.
  if (node.type === 'SequenceExpression') return rootOf(node.expressions.at(-1) as AnyNode);
  return node.type === 'ChainExpression' ? rootOf(node.expression) : node;
}

/** The calls whose results are the expression's value. */
function commandsIn(node: AnyNode): CallExpression[] {
  switch (node.type) {
    case 'CallExpression':
      return [node];
    case 'AwaitExpression':
    case 'UnaryExpression':
      return commandsIn(node.argument);
    case 'ChainExpression':
      return commandsIn(node.expression);
    case 'SequenceExpression':
      return node.expressions.flatMap(commandsIn);
    case 'LogicalExpression':
      return commandsIn(node.right);
    case 'ConditionalExpression':
      return [node.consequent, node.alternate].flatMap(commandsIn);
    default:
      return [];
  }
}

/** `false`, `null`, `0` or `undefined`, also as minifiers spell them. */
function isEmptyValue(node: AnyNode): boolean {
  if (node.type === 'Literal') return !node.value && node.value !== '';
  if (node.type === 'Identifier') return node.name === 'undefined';
  if (node.type !== 'UnaryExpression' || node.argument.type !== 'Literal') return false;
  return node.operator === 'void' || (node.operator === '!' && !!node.argument.value);
}
