/** The calls that hold a value against a schema, and what their outcome proves. */
import type { Folder } from '../../fold/folder.js';
import { ELEMENT } from '../../ir.js';
import { basesAt } from '../../link/endpoints.js';
import type { Call, Node } from '../../link/graph.js';
import { LibraryToken, ObjectToken } from '../../link/tokens.js';
import type { Conformance } from '../../models/row.js';
import type { Check } from '../checks.js';
import type { Effect } from '../effects.js';
import { accessOf, factsAbout, HARMLESS, within } from '../limits.js';
import type { Access, Fact, Facts } from '../limits.js';
import { readerFor } from './index.js';
import { ANYTHING, limitAt } from './shape.js';
import type { Bound, Reader, Shape } from './shape.js';
import { ruleShape } from './validators.js';

export interface Validation {
  data: Node;
  shape: Shape;
  how: Conformance;
}

export function validationAt(call: Call, reader: Reader): Validation | undefined {
  const how = call.rows.find(({ conforms }) => conforms)?.conforms;
  const [data] = how ? basesAt(call, how.data) : [];
  if (!how || !data) return undefined;
  const [schema] = basesAt(call, how.schema);
  // `validate(plainToInstance(Dto, body))`
  const made = data === schema ? data.call : undefined;
  return {
    data,
    how,
    shape: schema ? reader.read(made?.name.startsWith('plainTo') ? made.args[0] : schema) : ANYTHING,
  };
}

/** The values that are known as `node`'s field, seen through `{ body: req.body }` and `req[part]`. */
export function placesOf(node: Node, fields: readonly string[], folder: Folder): Access[] {
  const { made, instruction, frame, call } = node;
  const [field, ...rest] = fields;
  const { root, fields: outer } = accessOf(node);
  const places: Access[] = [{ root, fields: [...outer, ...fields] }];
  if (made instanceof ObjectToken && field !== undefined) {
    const own = made.stores.filter(({ key }) => key === field).flatMap(({ value }) => placesOf(value, rest, folder));
    const spread = own.length > 0 ? [] : (made.spreads ?? []).flatMap(({ source }) => placesOf(source, fields, folder));
    return [...places, ...own, ...spread];
  }
  if (instruction?.op === 'load' && instruction.key === ELEMENT && instruction.index) {
    const keys = folder.texts(frame.node(instruction.index));
    const object = frame.node(instruction.object);
    return keys.length === 1 ? [...places, ...placesOf(object, [...keys, ...fields], folder)] : places;
  }
  const source = call?.name.startsWith('plainTo') ? call.args[1] : call?.name === 'assign' ? call.args[1] : undefined;
  if (source) return [...places, ...placesOf(source, fields, folder)];
  return factsAbout(node, {}).map((fact) => ({ root: fact.root, fields: [...fact.fields, ...fields] }));
}

export const factsFrom = (data: Node, bounds: Bound[], folder: Folder): Fact[] =>
  bounds.flatMap(({ fields, limit, isOfOutput }) =>
    (isOfOutput ? [] : placesOf(data, fields, folder)).map((place) => ({ ...place, limit })),
  );

/** A call that throws on bad data has passed it, whatever is asked of its result. */
export const conforms: Check = ({ call, outcome, field, folder }): Facts => {
  const validation = validationAt(call, readerFor(folder));
  if (!validation) return [];
  const { data, shape, how } = validation;
  if (how.passes && !how.passes.includes(`${outcome === 'falsy' ? '!' : ''}${field ?? 'result'}`)) return [];
  if (how.passes && outcome === 'returned') return [];
  const { output } = how;
  const results = output
    ? shape.bounds.map(({ fields, limit }) => ({ root: call.result, fields: [output, ...fields], limit }))
    : [];
  return [...factsFrom(data, shape.bounds, folder), ...results];
};

/** What comes out of `parse` is within the schema. */
export const parsedBySchema: Effect = ({ wanted, path, choices, call, folder }) => {
  const limit = limitAt(validationAt(call, readerFor(folder))?.shape.bounds ?? [], path.keys);
  return { ...(limit ? within(limit, wanted, choices) : { wanted }), path };
};

/** `validator.isUUID(text)` */
export const passesRule: Check = ({ call, outcome, folder }) => {
  const [text, ...settings] = call.args;
  if (outcome !== 'truthy' || !text) return [];
  const name = call.name === 'default' ? '' : call.name;
  return factsFrom(text, ruleShape(name, settings, call, readerFor(folder)).bounds, folder);
};

/** Stands for a field of the request that is empty once express-validator's result has been found to be. */
export const CHAIN_ERRORS = '<errors>';

export const chainsPassed: Check = ({ call, outcome, field }) => {
  const passed = { isEmpty: outcome === 'truthy', array: outcome === 'falsy' && field === 'length', throw: true };
  const request = call.receiver?.tokens.find((token) => token instanceof LibraryToken)?.call?.args[0];
  return request && passed[call.name as keyof typeof passed]
    ? [{ ...accessOf(request), fields: [CHAIN_ERRORS], limit: HARMLESS }]
    : [];
};
