/**
 * The expression at a site, with each local variable replaced by what it was given. So it reads the same however the
 * code is laid out or its variables are named. Baselines hold digests of these texts, which must therefore stay as they are.
 */
import { isVariable, nodesIn } from '../ir.js';
import type { FunctionIr, Key, Node, NodeOf, Variable } from '../ir.js';
import { memoized } from '../memoized.js';
import { functionAt } from './site.js';
import type { Site } from './site.js';

/** Gives the text down to a depth. */
type Spelling = (depth: number) => string;
type Variables = Map<number, Spelling>;

const DEPTH = 6;
const UNSPELLED: Spelling = () => '…';

const spelling =
  (spell: (inner: (part: Spelling) => string) => string): Spelling =>
  (depth) =>
    depth < 0 ? '…' : spell((part) => part(depth - 1));
const word = (text: string): Spelling => spelling(() => text);

export function expressionAt(site: Site): string {
  return ((site.node && spellingsIn(functionAt(site)).get(site.node)) ?? UNSPELLED)(DEPTH);
}

const spellingsIn = memoized((fn: FunctionIr) => new Speller(fn).spellings, new WeakMap());

class Speller {
  readonly spellings = new Map<Node, Spelling>();
  /** Undefined where control never gets. */
  private variables: Variables | undefined = new Map();

  constructor(private readonly fn: FunctionIr) {
    fn.params.forEach((name, index) => this.variables?.set(index, word(name || 'argument')));
    if (fn.self !== undefined) this.variables?.set(fn.self, word('this'));
    this.spell(fn.body);
  }

  private spell(node: Node): Spelling {
    const spelled = isVariable(node) ? this.read(node) : this.spellCompound(node);
    if ('at' in node) this.spellings.set(node, spelled);
    return spelled;
  }

  private isOwn({ op }: Variable): boolean {
    return op === 'local' || (op === 'top' && this.fn.parent < 0);
  }

  private read(variable: Variable): Spelling {
    return this.isOwn(variable)
      ? (this.variables?.get(variable.index) ?? UNSPELLED)
      : word(variable.name || 'argument');
  }

  private write(variable: Variable, value: Spelling): Spelling {
    if (this.isOwn(variable)) this.variables?.set(variable.index, value);
    return value;
  }

  private spellCompound(node: Exclude<Node, Variable>): Spelling {
    switch (node.op) {
      case 'const':
        return word(typeof node.value === 'string' ? `'${node.value.slice(0, 60)}'` : String(node.value));
      case 'regex':
        return word(`/${node.source}/${node.flags}`);
      case 'global':
        return word(node.name);
      case 'import':
        return word(node.specifier.split('/').at(-1) ?? '');
      case 'load':
        return fieldOf(this.spell(node.object), this.nameOf(node.key));
      case 'link': {
        const source = this.spell(node.from);
        return typeof node.to === 'string' ? UNSPELLED : this.write(node.to, fieldOf(source, node.name));
      }
      case 'store': {
        const [object, key, value] = [this.spell(node.object), this.nameOf(node.key), this.spell(node.value)];
        return spelling((inner) => `${inner(object)}.${key ?? '[]'} = ${inner(value)}`);
      }
      case 'member': {
        const [key, value] = [this.nameOf(node.key), this.spell(node.value)];
        return spelling((inner) => `….${key ?? '[]'} = ${inner(value)}`);
      }
      case 'call': {
        const [callee, args] = [this.spell(node.callee), node.args.map((arg) => this.spell(arg))];
        return spelling((inner) => `${inner(callee)}(${args.slice(0, 3).map(inner).join(', ')})`);
      }
      case 'concat': {
        const parts = node.parts.map((part) => this.spell(part));
        return spelling((inner) => parts.slice(0, 4).map(inner).join(' + '));
      }
      case 'binary': {
        const [left, right] = [this.spell(node.left), this.spell(node.right)];
        return spelling((inner) => `${inner(left)} ${node.operator} ${inner(right)}`);
      }
      case 'spread':
        return this.spell(node.value);
      case 'yield':
      case 'await': {
        const value = this.spell(node.value);
        return spelling((inner) => inner(value));
      }
      case 'assign':
        return this.write(node.target, this.spell(node.value));
      case 'block':
        return node.items.map((item) => this.spell(item)).at(-1) ?? UNSPELLED;
      case 'loop':
      case 'each':
        return this.spellLoop(node);
      default:
        this.pass(node);
        return UNSPELLED;
    }
  }

  private nameOf(key: Key): string | undefined {
    return typeof key === 'string' ? key : void this.spell(key);
  }

  private spellLoop(node: NodeOf<'loop' | 'each'>): Spelling {
    const over = node.op === 'each' ? this.spell(node.over) : undefined;
    this.forget(node);
    if (node.op === 'each' && over)
      this.write(node.item, node.overKeys ? spelling((inner) => `a key of ${inner(over)}`) : fieldOf(over, undefined));
    const head = over ?? (node.op === 'loop' && node.test ? this.spell(node.test) : word('undefined'));
    this.alternatives([[node.body, ...(node.op === 'loop' && node.update ? [node.update] : [])], []]);
    return spelling((inner) => `for (${inner(head)})`);
  }

  /** Goes through what has no text of its own, for the variables that it assigns. */
  private pass(node: Node): void {
    if (node.op === 'if') {
      this.spell(node.test);
      this.alternatives([[node.then], [node.otherwise]]);
    } else if (node.op === 'logical') {
      this.spell(node.left);
      this.alternatives([[node.right], []]);
    } else if (node.op === 'switch')
      this.alternatives([...node.clauses.map(({ test, body }) => (test ? [test, body] : [body])), []]);
    else if (node.op === 'try') {
      this.alternatives(node.handler ? [[node.body], [node.handler]] : [[node.body]]);
      if (node.last) this.spell(node.last);
    } else if (node.op === 'labelled') this.alternatives([[node.body], []]);
    else for (const part of Object.values(node).flat()) if (typeof part === 'object' && part) this.spell(part as Node);
    if (node.op === 'return' || node.op === 'throw') this.variables = undefined;
  }

  private forget(node: Node): void {
    for (const { target } of nodesIn(node, 'assign')) this.write(target, UNSPELLED);
  }

  private alternatives(paths: Node[][]): void {
    const before = this.variables;
    const [first, ...others] = paths.flatMap((path) => {
      this.variables = new Map(before);
      for (const node of path) this.spell(node);
      return this.variables ?? [];
    });
    for (const [index, value] of first ?? []) if (others.some((end) => end.get(index) !== value)) first?.delete(index);
    this.variables = first;
  }
}

const fieldOf = (object: Spelling, key: string | undefined): Spelling =>
  spelling((inner) => inner(object) + (key === undefined ? '[…]' : /^\d/.test(key) ? `[${key}]` : `.${key}`));
