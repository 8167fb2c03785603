import type { ValueId } from '../ir.js';
import type { Builder } from './builder.js';
import { lowerExpression } from './expressions.js';
import { ts } from './typescript.js';

/** A script with a shorter time limit is how people run risky work safely. */
const LONG_TIMEOUT_MS = 1000;

/**
 * `vm.runInContext('parse(text)', { parse, text })` is a call like any other, whose names are fields of the context.
 * Returns the script's value.
 */
export function lowerVmScript(
  b: Builder,
  [script, , options]: readonly ts.Expression[],
  context?: ValueId,
): ValueId | undefined {
  if (!script || !ts.isStringLiteralLike(script) || context === undefined || mayEndSoon(options)) return undefined;
  // Padded, so that its positions are those that it has in the file.
  const padded = `${' '.repeat(script.getStart(b.unit.source))};${script.text}`;
  const { statements } = ts.createSourceFile('script.js', padded, ts.ScriptTarget.Latest, true);
  let value: ValueId | undefined;
  b.variables.inBlock(() => {
    const names = new Set(script.text.match(/(?<![\w$.])[a-z_$][\w$]*/gi));
    for (const name of names)
      if (!(name in globalThis)) b.variables.declare(name).initial = b.load(context, name, script);
    for (const { expression } of statements.filter(ts.isExpressionStatement)) value = lowerExpression(b, expression);
  });
  return value;
}

function mayEndSoon(options: ts.Expression | undefined): boolean {
  if (!options || !ts.isObjectLiteralExpression(options)) return options !== undefined;
  const timeout = options.properties.find(({ name }) => name && ts.isIdentifier(name) && name.text === 'timeout');
  const written = timeout && ts.isPropertyAssignment(timeout) ? timeout.initializer : undefined;
  return timeout !== undefined && !(written && ts.isNumericLiteral(written) && Number(written.text) >= LONG_TIMEOUT_MS);
}
