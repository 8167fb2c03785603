/**
 * Awaits the asynchronous twin of a synchronous call. Only in a function that is `async` already: making one so would
 * change what its callers get, and where its errors go.
 */
import { ts } from '../analyzer/typescript.js';
import type { Finding } from '../analyzer/result.js';
import { Imports } from './imports.js';
import { functionAround, insert, nodesIn, receiverOf, replace } from './source.js';
import type { Draft, Edit, Source } from './source.js';

const words = (list: string): Set<string> => new Set(list.split(' '));

/** Those that take the same arguments and give the same result. Descriptors and `exists` differ. */
const FS_PROMISES = words(
  'access appendFile chmod chown copyFile cp link lstat mkdir mkdtemp readFile readdir readlink realpath rename rm ' +
    'rmdir stat symlink truncate unlink writeFile',
);
const WITH_CALLBACK = /^(?:crypto:(?:pbkdf2|scrypt|generateKeyPair|randomBytes)|zlib:\w+|child_process:exec(?:File)?)$/;
const WITH_PROMISE = /^(?:bcrypt|bcryptjs|bcrypt-ts|@node-rs\/(?:bcrypt|argon2)):(?:hash|compare|verify)$/;
/** Options that only the synchronous form has, and the functions that take them. */
const SYNCHRONOUS_OPTIONS = words('throwIfNoEntry input stdio');
const WITH_SYNCHRONOUS_OPTIONS = words('statSync lstatSync execSync execFileSync');

interface Twin {
  callee: string;
  /** The field of the result that the synchronous form returns. */
  field?: string;
  edits?: Edit[];
}

export function asynchronousCall(source: Source, finding: Finding): Draft[] {
  const call = source.callAt(finding);
  if (!call || !ts.isCallExpression(call) || ts.isOptionalChain(call) || !mayAwait(call)) return [];
  const imports = new Imports(source, call.expression);
  const { module, member } = imports.originOf(call.expression) ?? {};
  if (!module || !member || !(member.endsWith('Sync') || member === 'randomBytes')) return [];
  if (call.arguments.some(ts.isSpreadElement) || mayHaveSynchronousOption(member, call)) return [];

  const name = member.replace(/Sync$/, '');
  const twin = twinOf(module, name, call, imports, source);
  if (!twin) return [];
  const isGrouped = twin.field !== undefined || bindsTighterThanAwait(call);
  // Without semicolons, a parenthesis would call the line before.
  if (isGrouped && ts.findAncestor(call, ts.isStatement)?.getStart() === call.getStart() && !source.semicolon)
    return [];
  if (name !== member) imports.dropCallee();
  const edits = [
    ...imports.edits,
    replace(call.expression, `${isGrouped ? '(' : ''}await ${twin.callee}`),
    ...(twin.edits ?? []),
    ...(isGrouped ? [insert(call.end, twin.field ? `).${twin.field}` : ')')] : []),
  ];
  return [{ title: `Await the asynchronous ${name}`, file: source.file, edits }];
}

function twinOf(
  module: string,
  name: string,
  call: ts.CallExpression,
  imports: Imports,
  source: Source,
): Twin | undefined {
  const whole = receiverOf(call)?.getText();
  const sibling = (isBuiltIn: boolean): string =>
    whole ? `${whole}.${name}` : imports.nameFor(module, name, { isBuiltIn });
  if (module === 'fs' || module === 'graceful-fs' || module === 'fs-extra') {
    if (!FS_PROMISES.has(name) || mayBeDescriptor(call)) return undefined;
    if (module === 'fs-extra') return { callee: sibling(false) };
    return { callee: whole ? `${whole}.promises.${name}` : imports.nameFor('fs/promises', name) };
  }
  if (WITH_PROMISE.test(`${module}:${name}`)) {
    const lacksRounds = module.startsWith('bcrypt') && call.arguments.length < 2;
    return lacksRounds ? undefined : { callee: sibling(false) };
  }
  if (!WITH_CALLBACK.test(`${module}:${name}`)) return undefined;

  const result = module === 'child_process' ? childOutput(call, source) : {};
  if (!result) return undefined;
  // The compiler cannot choose among the overloads of scrypt.
  const parameters = ['string | Uint8Array', 'string | Uint8Array', 'number', 'object'].slice(0, call.arguments.length);
  const types = source.isTypeScript && name === 'scrypt' ? `<${parameters.join(', ')}, Buffer>` : '';
  return { ...result, callee: `${imports.nameFor('util', 'promisify')}${types}(${sibling(true)})` };
}

/** The synchronous forms return stdout alone, and as a buffer unless they are told otherwise. */
function childOutput(call: ts.CallExpression, source: Source): Omit<Twin, 'callee'> | undefined {
  const last = call.arguments.at(-1);
  const options = optionsOf(call);
  if (!last || catchesStatus(call)) return undefined;
  if (ts.isExpressionStatement(call.parent)) return {};
  if (options && hasOption(options, words('encoding'))) return { field: 'stdout' };
  const encoding = `encoding: ${source.quoted('buffer')}`;
  const edit = options ? insert(options.getStart() + 1, ` ${encoding},`) : insert(last.end, `, { ${encoding} }`);
  return { field: 'stdout', edits: [edit] };
}

/** The asynchronous form's error has the exit status in `code`. */
function catchesStatus(call: ts.Node): boolean {
  const { variableDeclaration: error, block } = ts.findAncestor(call, ts.isTryStatement)?.catchClause ?? {};
  if (!error || !block) return false;
  const readsStatus = (node: ts.Node): boolean =>
    ts.isPropertyAccessExpression(node) && node.name.text === 'status' && !ts.isCallExpression(node.parent);
  return (
    !ts.isIdentifier(error.name) ||
    [...nodesIn(block)].some(readsStatus) ||
    block.getText().includes(`${error.name.text}.status`)
  );
}

function mayBeDescriptor({ arguments: [file] }: ts.CallExpression): boolean {
  return !file || ts.isNumericLiteral(file) || /(?:\bfd|Fd|[dD]escriptor)$|^(?:\w+\.)?openSync\(/.test(file.getText());
}

/** They follow the file or the program, and a program's list of arguments. */
const optionsOf = (call: ts.CallExpression): ts.Expression | undefined =>
  call.arguments.slice(1).find((argument) => !ts.isArrayLiteralExpression(argument));

const hasOption = (node: ts.Expression, names: Set<string>): boolean =>
  ts.isObjectLiteralExpression(node) &&
  node.properties.some(({ name }) => name && !ts.isComputedPropertyName(name) && names.has(name.text));

/** Options that are not written out at the call may be anything. */
function mayHaveSynchronousOption(member: string, call: ts.CallExpression): boolean {
  const options = optionsOf(call);
  if (!options || !WITH_SYNCHRONOUS_OPTIONS.has(member)) return false;
  if (!ts.isObjectLiteralExpression(options)) return true;
  const isOpen = options.properties.some(({ name }) => !name || ts.isComputedPropertyName(name));
  return isOpen || hasOption(options, SYNCHRONOUS_OPTIONS);
}

function mayAwait(call: ts.Node): boolean {
  const around = functionAround(call);
  if (!around?.body || call.pos < around.body.pos) return false;
  const isInAClass = (ts.findAncestor(call, ts.isClassLike)?.pos ?? -1) >= around.body.pos;
  return !isInAClass && (ts.getCombinedModifierFlags(around) & ts.ModifierFlags.Async) !== 0;
}

function bindsTighterThanAwait(call: ts.Expression): boolean {
  const { parent } = call;
  if (ts.isBinaryExpression(parent)) return parent.operatorToken.kind === ts.SyntaxKind.AsteriskAsteriskToken;
  const isAccess =
    ts.isPropertyAccessExpression(parent) ||
    ts.isElementAccessExpression(parent) ||
    ts.isCallOrNewExpression(parent) ||
    ts.isNonNullExpression(parent);
  return isAccess && parent.expression === call;
}
