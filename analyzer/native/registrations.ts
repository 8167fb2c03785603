/**
 * Which function stands behind each exported name. Node-API, node-addon-api, NAN, V8 and every project's own macros all
 * register one by writing it beside a string, so that is what is looked for:
 *
 *     exports.Set("hash", Napi::Function::New(env, Hash));       { "hash", NULL, Hash, NULL }
 *     Nan::SetPrototypeMethod(tpl, "update", Update);            InstanceMethod<&Hasher::Run>("run")
 */
import type { Node } from 'web-tree-sitter';
import { declaredBy, definitionOf, enclosing, partsOf } from './definitions.js';
import type { Definition, Definitions } from './definitions.js';
import type { NativeFile } from './sources.js';

const STATEMENTS = ['expression_statement', 'declaration', 'return_statement', 'field_declaration'];
const REFERENCES = ['identifier', 'type_identifier', 'lambda_expression'];

export function registeredNames(files: NativeFile[], definitions: Definitions): Map<string, Definition[]> {
  const registered = new Map<string, Definition[]>();
  const callbackNames = new Set(definitions.callbacks.map(({ name }) => name));
  for (const { path, tree } of files.filter(({ isBinding }) => isBinding))
    for (const node of tree.rootNode.descendantsOfType(REFERENCES)) {
      if (node.type !== 'lambda_expression' && !callbackNames.has(node.text)) continue;
      const meant = callbacksAt(node, path, definitions);
      const name = meant.length > 0 ? nameBeside(node) : undefined;
      if (name !== undefined) registered.set(name, [...(registered.get(name) ?? []), ...meant]);
    }
  return registered;
}

/** None where the name is declared or called, and not handed on. */
function callbacksAt(node: Node, file: string, definitions: Definitions): Definition[] {
  if (node.type === 'lambda_expression') return [definitionOf(node, file) ?? []].flat().filter((one) => one.isCallback);
  const isQualified = node.parent?.type === 'qualified_identifier';
  const whole = isQualified && node.parent ? node.parent : node;
  if (
    !/^(?:argument_list|initializer_(?:list|pair)|pointer_expression|type_descriptor|cast_expression)$/.test(
      whole.parent?.type ?? '',
    )
  )
    return [];
  if (whole.parent?.type === 'type_descriptor' && definitions.isClass(node.text)) return [];
  const namesakes = definitions.named(node.text).filter(({ isCallback }) => isCallback);
  const around = enclosing(node, ['function_definition']);
  const owner = isQualified ? partsOf(whole).at(-2) : around && definitionOf(around, file)?.owner;
  const candidates = [
    namesakes.filter((one) => owner && one.owner === owner),
    namesakes.filter((one) => one.file === file),
  ];
  return candidates.find(({ length }) => length > 0) ?? namesakes;
}

const stringIn = (node: Node): string | undefined => node.descendantsOfType('string_content')[0]?.text;

function nameBeside(reference: Node): string | undefined {
  const isOutside = (text: Node): boolean =>
    text.endIndex <= reference.startIndex || text.startIndex >= reference.endIndex;
  let name;
  let node = reference;
  while (node.parent && !STATEMENTS.includes(node.type)) {
    // In a table, the strings further out belong to the other entries.
    if (name !== undefined && node.parent.type === 'initializer_list') return name;
    node = node.parent;
    name = node.descendantsOfType('string_content').find(isOutside)?.text;
  }
  return laterName(node) ?? name;
}

/** `napi_create_function(env, NULL, 0, Mask, NULL, &fn); napi_set_named_property(env, exports, "mask", fn);` */
function laterName(statement: Node): string | undefined {
  const variable =
    /&(\w+)\s*\)/.exec(statement.text.includes('napi_create_function') ? statement.text : '')?.[1] ??
    declaredBy(statement.childForFieldName('declarator'));
  for (let next = statement.nextNamedSibling; variable && next; next = next.nextNamedSibling) {
    const uses = next.descendantsOfType('identifier').some(({ text }) => text === variable);
    if (uses && !/Prototype|Method|Accessor/.test(next.text) && stringIn(next)) return stringIn(next);
  }
  return undefined;
}
