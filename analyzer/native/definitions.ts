/** The functions and classes of an add-on, by name. There are no types here, so overloads and namesakes all count. */
import type { Node } from 'web-tree-sitter';
import type { NativeFile } from './sources.js';

export interface Definition {
  name: string;
  /** Its class, or the namespace that qualifies its name. */
  owner?: string;
  params: string[];
  /** It has the signature of a function that JavaScript calls. */
  isCallback: boolean;
  file: string;
  node: Node;
}

const CALLBACK_PARAMETER = /CallbackInfo|napi_callback_info|\bArguments\b|NAN_METHOD_ARGS_TYPE/;
const CLASSES = ['class_specifier', 'struct_specifier'];

/** `ns::Job<T>::Run` gives `['ns', 'Job', 'Run']`. */
export const partsOf = (name: Node | null | undefined): string[] =>
  (name?.text ?? '').replace(/<[^<>]*(?:<[^<>]*>[^<>]*)?>/g, '').match(/~?\w+/g) ?? [];

/** The name that a declarator such as `*&name[4]` declares. */
export const declaredBy = (declarator: Node | null): string =>
  declarator?.descendantsOfType(['identifier', 'field_identifier'])[0]?.text ?? '';

export function enclosing(node: Node, types: string[]): Node | undefined {
  for (let above = node.parent; above; above = above.parent) if (types.includes(above.type)) return above;
  return undefined;
}

/** Of a function or a lambda. */
export function definitionOf(node: Node, file: string, className?: string): Definition | undefined {
  const [head] =
    node.childForFieldName('declarator')?.descendantsOfType(['function_declarator', 'abstract_function_declarator']) ??
    [];
  const parameters = head?.childForFieldName('parameters');
  if (!head || !parameters || !node.childForFieldName('body')) return undefined;
  const parts = partsOf(head.childForFieldName('declarator'));
  const params = parameters.namedChildren
    .filter(({ type }) => type !== 'comment')
    .map((parameter) => declaredBy(parameter.childForFieldName('declarator')));
  const isCallback = CALLBACK_PARAMETER.test(parameters.text);
  return { name: parts.at(-1) ?? '', owner: parts.at(-2) ?? className, params, isCallback, file, node };
}

export class Definitions {
  readonly callbacks: Definition[] = [];
  private readonly functions = new Map<string, Definition[]>();
  private readonly macros = new Set<string>();
  private readonly bases = new Map<string, string[]>();

  constructor(files: NativeFile[]) {
    for (const { path, tree } of files) {
      for (const macro of tree.rootNode.descendantsOfType('preproc_function_def')) this.macros.add(declaredBy(macro));
      let open: { name: string; end: number }[] = [];
      for (const node of tree.rootNode.descendantsOfType(['function_definition', ...CLASSES])) {
        open = open.filter(({ end }) => end > node.startIndex);
        if (node.type === 'function_definition') this.addFunction(definitionOf(node, path, open.at(-1)?.name));
        else if (node.childForFieldName('body')) open.push({ name: this.addClass(node), end: node.endIndex });
      }
    }
  }

  named(name: string): Definition[] {
    return this.functions.get(name) ?? [];
  }

  isMacro(name: string): boolean {
    return this.macros.has(name);
  }

  isClass(name: string): boolean {
    return this.bases.has(name);
  }

  /** The class, then all that it inherits from. */
  lineage(name: string): string[] {
    const found = new Set([name]);
    for (const one of found) for (const base of this.bases.get(one) ?? []) found.add(base);
    return [...found];
  }

  /** The definitions that an object of the class has under that name: the most derived. */
  method(className: string, name: string): Definition[] {
    const byClass = this.lineage(className).map((one) => this.named(name).filter(({ owner }) => owner === one));
    return byClass.find(({ length }) => length > 0) ?? [];
  }

  private addFunction(definition: Definition | undefined): void {
    if (!definition) return;
    if (!this.functions.get(definition.name)?.push(definition)) this.functions.set(definition.name, [definition]);
    if (definition.isCallback) this.callbacks.push(definition);
  }

  private addClass(node: Node): string {
    const name = partsOf(node.childForFieldName('name')).at(-1) ?? '';
    const bases = node.namedChildren.find(({ type }) => type === 'base_class_clause')?.namedChildren ?? [];
    this.bases.set(
      name,
      bases.filter(({ type }) => type !== 'access_specifier').flatMap((base) => partsOf(base).slice(-1)),
    );
    return name;
  }
}
