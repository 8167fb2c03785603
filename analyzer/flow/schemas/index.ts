/** Reads what a schema lets through. */
import type { Folder } from '../../fold/folder.js';
import type { Call, Node } from '../../link/graph.js';
import { isList } from '../../link/registry.js';
import { FunctionToken, LibraryToken, ObjectToken } from '../../link/tokens.js';
import type { Token } from '../../link/tokens.js';
import { builtShape } from './builders.js';
import { classShape } from './classes.js';
import { isJsonSchema, jsonSchemaShape } from './json-schema.js';
import { fieldsOf, withParents } from './objects.js';
import { isModel, modelShape } from './orms.js';
import { allOf, anyOf, ANYTHING, inside, keeping, objectOf } from './shape.js';
import type { Reader, Shape } from './shape.js';
import { chainShape } from './validators.js';

const MAX_DEPTH = 80;
/** Schemas that refer to each other multiply; fields past this many are left without bounds. */
const MAX_PARTS = 2000;

const readers = new WeakMap<Folder, SchemaReader>();

export function readerFor(folder: Folder): SchemaReader {
  let reader = readers.get(folder);
  if (!reader) readers.set(folder, (reader = new SchemaReader(folder)));
  return reader;
}

export class SchemaReader implements Reader {
  readonly open: Node[] = [];
  private readonly known = new Map<Token, Shape>();

  constructor(readonly folder: Folder) {}

  read(node: Node | undefined): Shape {
    if (!node || node.isVague || this.open.length > MAX_DEPTH) return ANYTHING;
    this.open.push(node);
    // A module that assigns to `module.exports` is also the empty object that it started with.
    const schemas = node.tokens.filter((token) => !isEmpty(token));
    const shape = anyOf(schemas.map((token) => this.readToken(token)));
    this.open.pop();
    return shape;
  }

  readToken(token: Token): Shape {
    let shape = this.known.get(token);
    if (!shape) {
      // A schema that holds itself says nothing more the second time round.
      this.known.set(token, ANYTHING);
      const { bounds, tests, isNumber } = this.shapeOf(token);
      this.known.set(
        token,
        (shape = { bounds: bounds.slice(0, MAX_PARTS), tests: tests.slice(0, MAX_PARTS), isNumber }),
      );
    }
    return shape;
  }

  private shapeOf(token: Token): Shape {
    if (isModel(token)) return modelShape(token, this);
    if (token instanceof FunctionToken) return token.fn.isClass ? classShape(token, this) : ANYTHING;
    if (token instanceof LibraryToken) return this.ofLibrary(token);
    if (!(token instanceof ObjectToken)) return ANYTHING;
    if (token.owner) return this.readToken(token.owner);
    if (isList(token)) return anyOf(token.stores.map(({ value }) => this.read(value)));
    if (isJsonSchema(token, this)) return jsonSchemaShape(token, this);
    const fields = fieldsOf(token);
    // `{ ...Base.shape, name }`
    const spread = withParents(token).filter((parent) => parent instanceof LibraryToken);
    return allOf([
      ...spread.map((parent) => keeping((field) => !fields.has(field), this.readToken(parent))),
      objectOf([...fields].map(([key, { value }]) => [key, this.read(value)])),
    ]);
  }

  private ofLibrary(token: LibraryToken): Shape {
    const { call, parent, api } = token;
    const [library, type] = (api.base ?? api).module.split('#');
    if (call && library === 'express-validator') return chainShape(callsOfChain(call), this);
    if (call) return type === 'Schema' ? builtShape(call, library ?? '', this.read(call.receiver), this) : ANYTHING;
    if (!parent || type !== 'Schema') return ANYTHING;
    // `Base.shape`, or `Base.shape.name`.
    const [field = ''] = [...(parent.members ?? [])].find(([, member]) => member === token) ?? [];
    return api.name === '*' ? inside(field, this.readToken(parent)) : this.readToken(parent);
  }
}

const isEmpty = (token: Token): boolean =>
  token instanceof ObjectToken && !token.owner && token.stores.length === 0 && !token.spreads;

function callsOfChain(last: Call): Call[] {
  const calls = new Set([last]);
  for (const { receiver } of calls) {
    const earlier = receiver?.tokens.find((token) => token instanceof LibraryToken)?.call;
    if (earlier) calls.add(earlier);
  }
  return [...calls].reverse();
}
