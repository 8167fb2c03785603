/** Reads what a schema lets through. */
import { callsBehind, fieldAt, fieldsOf, flattened, spreadInto } from '../evaluate/constants.js';
import type { Machine } from '../evaluate/machine.js';
import { isLater, isNullish, membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Single, Value } from '../evaluate/values.js';
import { builtShape } from './builders.js';
import { classShape } from './classes.js';
import { isJsonSchema, jsonSchemaShape } from './json-schema.js';
import { isModel, modelShape } from './orms.js';
import { allOf, ANYTHING, anyOf, inside, keeping, objectOf } from './shape.js';
import type { Reader, Shape } from './shape.js';
import { chainShape } from './validators.js';

/** Schemas that refer to each other multiply. Fields past this many have no bound, so they are taken for any input. */
const MAX_BOUNDS = 2000;

export class SchemaReader implements Reader {
  readonly open: Value[] = [];
  private readonly known = new WeakMap<Obj | Unknown, Shape>();

  constructor(private readonly m: Machine) {}

  read(value: Value): Shape {
    this.open.push(value);
    const shape = anyOf(
      membersOf(value)
        .filter((one) => !isNullish(one) && !isLater(one))
        .map((one) => this.readOne(one)),
    );
    this.open.pop();
    return shape;
  }

  force(thunk: Value, ...args: Value[]): Value {
    const { m } = this;
    return m.atStartUp(() => m.attempt(() => m.call(thunk, args)));
  }

  private readOne(schema: Single): Shape {
    if (!(schema instanceof Obj || schema instanceof Unknown)) return ANYTHING;
    let shape = this.known.get(schema);
    if (!shape) {
      // A schema that holds itself says nothing more the second time round.
      this.known.set(schema, ANYTHING);
      const whole = this.shapeOf(schema);
      this.known.set(schema, (shape = { ...whole, bounds: whole.bounds.slice(0, MAX_BOUNDS) }));
    }
    return shape;
  }

  private shapeOf(schema: Obj | Unknown): Shape {
    if (isModel(schema)) return modelShape(schema);
    if (schema instanceof Unknown) return this.ofLibrary(schema);
    if (schema.kind === 'function') return classShape(schema, this);
    if (schema.proto instanceof Obj) return this.read(fieldAt(schema, 'constructor'));
    if (schema.kind === 'array') return anyOf(flattened([schema]).map((item) => this.read(item)));
    if (isJsonSchema(schema)) return jsonSchemaShape(schema, this);
    const fields = fieldsOf(schema);
    // `{ ...Base.shape, name }`
    return allOf([
      ...spreadInto(schema).map((parent) => keeping((field) => !fields.has(field), this.read(parent))),
      objectOf([...fields].map(([key, { value }]) => [key, this.read(value)])),
    ]);
  }

  private ofLibrary(schema: Unknown): Shape {
    const { call, parent, api, key } = schema;
    const [library = '', type] = (api?.base ?? api)?.module.split('#') ?? [];
    if (call && library === 'express-validator') return chainShape([...callsBehind(schema)].reverse());
    if (type !== 'Schema') return ANYTHING;
    if (call) return builtShape(call, library, this.read(call.receiver), this);
    // `Base.shape`, or `Base.shape.name`.
    return parent?.key === 'shape' ? inside(key, this.read(parent)) : this.read(parent);
  }
}
