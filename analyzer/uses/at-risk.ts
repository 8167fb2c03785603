/** What the rest of a function that was cut short may have called: all that it names, and all that those name. */
import { Module } from '../evaluate/code.js';
import type { Code } from '../evaluate/code.js';
import { fieldAt, fieldsOf } from '../evaluate/constants.js';
import { membersOf, Obj } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { at, isVariable, walk } from '../ir.js';
import type { Node, Variable } from '../ir.js';
import { packageNameOf } from '../project/resolver.js';

const isPath = (node: Node): boolean =>
  isVariable(node) || (node.op === 'load' && typeof node.key === 'string' && isPath(node.object));

export interface AtRisk {
  codes: Set<Code>;
  /** The packages that those would import only once they run. */
  imports: Set<string>;
}

/** A function that has been `explored` has shown what it does with input, so nothing is at risk through it. */
export function atRiskFrom(closures: Iterable<Obj>, explored: ReadonlySet<Code>): AtRisk {
  const risk: AtRisk = { codes: new Set(), imports: new Set() };
  const objects = new Set(closures);
  const mention = (value: Value): void => {
    for (const one of membersOf(value))
      if (one instanceof Obj && !(one.code && explored.has(one.code))) objects.add(one);
  };
  const read = (code: Code, closure: Obj, captured: (variable: Variable) => Value): void => {
    const { module, ir } = code;
    risk.codes.add(code);
    const valueOf = (node: Node): Value => {
      if (node.op === 'top') return module.slots[node.index]?.value;
      if (node.op === 'captured') return captured(node);
      if (node.op === 'local') return node.index === ir.self ? closure.home : undefined;
      if (node.op === 'load') return typeof node.key === 'string' ? fieldAt(valueOf(node.object), node.key) : undefined;
      if (node.op !== 'import') return undefined;
      const imported = module.resolved.get(node.specifier);
      if (!module.resolved.has(node.specifier)) risk.imports.add(packageNameOf(node.specifier));
      return imported instanceof Module ? fieldAt(imported.record, 'exports') : undefined;
    };
    walk(ir.body, (node) => {
      if (node.op === 'function' || node.op === 'class') {
        const inner = module.code(node.id);
        read(inner, closure, ({ index }) => valueOf(at(inner.ir.captures, index)));
      }
      const value = isVariable(node) || node.op === 'load' || node.op === 'import' ? valueOf(node) : undefined;
      mention(value);
      // `library.one` names that member, and not all of them.
      return !(node.op === 'load' && typeof node.key === 'string' && isPath(node.object));
    });
  };
  for (const object of objects) {
    const { code, captures } = object;
    if (code) read(code, object, ({ index }) => captures?.[index]?.value);
    // A class that is named may be made, and an object that is handed on may have any of its methods called.
    const members = code ? fieldAt(object, 'prototype') : object;
    for (const one of membersOf(members))
      if (one instanceof Obj) {
        for (const { value } of code ? (one.slots?.values() ?? []) : fieldsOf(one).values()) mention(value);
        mention(one.proto);
      }
  }
  return risk;
}
