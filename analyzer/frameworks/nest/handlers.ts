/** One decorated method: what runs before it, and what each of its parameters is given. */
import { objectOf } from '../../evaluate/collections.js';
import { callsBehind, fieldAt, libraryValue, literalOf, singlesIn } from '../../evaluate/constants.js';
import { find, get, getPath, set } from '../../evaluate/fields.js';
import { identityValue } from '../../evaluate/identity.js';
import { lineageOf } from '../../evaluate/injector.js';
import { limitAt } from '../../evaluate/limits.js';
import type { SetLimit } from '../../evaluate/limits.js';
import type { Machine } from '../../evaluate/machine.js';
import { requestValue } from '../../evaluate/request.js';
import { takesRequests } from '../../evaluate/unknown-calls.js';
import { flowingFrom, inputIn } from '../../evaluate/unknowns.js';
import { ABSENT, INERT, isFunction, Obj, Unknown } from '../../evaluate/values.js';
import type { LibraryCall, Value } from '../../evaluate/values.js';
import { EXPRESS_HANDLER } from '../../models/frameworks/express.js';
import { FILE_LIMIT } from '../../models/frameworks/nest.js';
import type { ApiPath } from '../../models/row.js';
import { conform, shapeOf } from '../../schemas/conform.js';
import { closureIn, stepAt } from '../framework.js';
import { credentialsFor, packageOf, strategyNameOf } from '../middleware.js';
import { authenticate } from './guards.js';
import { argumentsOf } from './marks.js';
import type { Mark, Marks } from './marks.js';
import { instanceOf } from './modules.js';

/** The method by which Nest calls each kind of enhancer. */
export const ENHANCERS = { Guards: 'canActivate', Interceptors: 'intercept', Filters: 'catch' };

/** The field of the request that a parameter's decorator picks. */
const REQUEST_FIELDS: Record<string, string> = {
  Body: 'body',
  RawBody: 'body',
  Query: 'query',
  Param: 'params',
  Headers: 'headers',
  HostParam: 'hostname',
  UploadedFile: 'file',
  UploadedFiles: 'files',
  BodyParam: 'body',
  Params: 'params',
  QueryParam: 'query',
  QueryParams: 'query',
  HeaderParam: 'headers',
  HeaderParams: 'headers',
};
const WHOLE_OBJECTS: Record<string, ApiPath> = {
  Req: 'express#Request:',
  Request: 'express#Request:',
  Res: 'express#Response:',
  Response: 'express#Response:',
  Context: 'nest#Context:',
  Ctx: 'nest#Context:',
};
const PAYLOADS = new Set(['Args', 'Arg', 'MessageBody', 'Payload']);

export interface Method {
  owner: Obj;
  name: string;
  /** The pipes that hold for the whole application. */
  globalPipes: Value[];
  /** The type of a message's data, and the parameter that gets it where none is decorated. */
  payload?: { type: ApiPath; at?: number };
}

/** The call of that name which made a class, or a class that it extends. */
function mixinOf(value: Value, name: string): LibraryCall | undefined {
  const owner = value instanceof Obj && !isFunction(value) ? fieldAt(value, 'constructor') : value;
  const call = libraryValue(owner instanceof Obj ? lineageOf(owner).at(-1)?.proto : owner)?.call;
  return call?.api.name === name ? call : undefined;
}

/** `AuthGuard('local')` runs `validate` of the class that extends `PassportStrategy(Strategy)`. */
function strategiesBehind(m: Machine, guard: Value): Value[] {
  const asked = singlesIn(mixinOf(guard, 'AuthGuard')?.args ?? []);
  return (asked.length > 0 ? m.seen.closures : []).flatMap((owner) => {
    const [strategy, name] = (owner.code?.ir.kind === 'class' && mixinOf(owner, 'PassportStrategy')?.args) || [];
    if (!strategy || !asked.includes(literalOf(name) ?? strategyNameOf(packageOf(strategy)))) return [];
    const instance = m.injector.resolve(owner);
    return stepAt(m, owner.site, () => {
      const request = requestValue(m, 'express#Request:');
      const credentials = credentialsFor(m, packageOf(strategy), libraryValue(instance)?.call?.args[0], request);
      return void set(
        m,
        request,
        'user',
        m.callMethod(instance, 'validate', [...credentials, identityValue(m), m.unknown()]),
      );
    });
  });
}

export function stepsOf(m: Machine, kind: keyof typeof ENHANCERS, given: Value): Value[] {
  return singlesIn([given]).flatMap((one) => {
    const instance = instanceOf(m, one);
    const site = closureIn(fieldAt(instance, ENHANCERS[kind]))?.site;
    const passport = mixinOf(instance, 'AuthGuard');
    if (!site)
      return [
        ...strategiesBehind(m, instance),
        ...(passport ? [stepAt(m, passport.site, () => authenticate(m, instance, singlesIn(passport.args)))] : []),
        ...(kind === 'Interceptors' && libraryValue(instance) ? [instance] : []),
      ];
    const step = stepAt(m, site, () => {
      const context = requestValue(m, 'nest#Context:');
      const args =
        kind === 'Filters'
          ? [m.unknown(), context]
          : [context, objectOf(m, { handle: m.native(() => m.unknown(INERT)) })];
      const result = m.callMethod(instance, ENHANCERS[kind], args);
      return void (kind === 'Guards' && m.assume(result, 'truthy'));
    });
    return [...strategiesBehind(m, instance), step];
  });
}

/** The limits of the size validators, wherever in the decorator's arguments they are written. */
export function fileLimitsOf(parameters: Mark[]): SetLimit[] {
  const pipes = parameters.flatMap(({ name, args }) => (name.startsWith('Uploaded') ? args : []));
  const validators = pipes.flatMap((pipe) => [
    pipe,
    ...singlesIn([fieldAt(libraryValue(pipe)?.call?.args[0], 'validators')]),
  ]);
  return validators.flatMap((one) => [...callsBehind(one)]).flatMap((call) => limitAt(FILE_LIMIT, call));
}

export const parametersOf = (marks: Marks, { owner, name }: Method): Mark[] =>
  marks.within(owner).filter(({ member, param }) => member === name && param !== undefined);

/** Gives the work of calling the method for one request. */
export function callerOf(m: Machine, marks: Marks, method: Method, isRoute: boolean): () => Value {
  const { owner, name, payload, globalPipes } = method;
  const instance = m.injector.resolve(owner);
  const parameters = parametersOf(marks, method);
  const shared = [...globalPipes, ...argumentsOf([...marks.on(owner), ...marks.on(owner, name)], 'UsePipes')];
  const prototype = get(m, owner, 'prototype');
  const closure = closureIn(fieldAt(prototype, name));
  const plans = parameters.map((mark) => ({
    mark,
    type: closure && m.injector.typeOfParameter(closure, mark.param ?? 0, closure.home ?? prototype, name),
    pipes: mark.name in WHOLE_OBJECTS ? [] : singlesIn([...shared, ...mark.args]).map((pipe) => instanceOf(m, pipe)),
  }));

  return () => {
    const isPlain = parameters.length === 0 || (closure?.code && takesRequests(closure.code.ir));
    const args: Value[] = isPlain && isRoute ? EXPRESS_HANDLER.params.map((type) => requestValue(m, type)) : [];
    if (payload?.at !== undefined && parameters.length === 0) args[payload.at] = requestValue(m, payload.type);
    const data = payload && parameters.length > 0 ? requestValue(m, payload.type) : undefined;
    for (const { mark, type, pipes } of plans)
      args[mark.param ?? 0] = pipes.reduce(
        (value: Value, pipe) => piped(m, value, pipe, type),
        sourceOf(m, mark, data),
      );
    const count = Math.max(args.length, closure?.code?.ir.params.length ?? 0);
    return m.callMethod(
      instance,
      name,
      Array.from({ length: count }, (_, index) => args[index] ?? m.unknown()),
    );
  };
}

function sourceOf(m: Machine, { name, args: [first], factory }: Mark, payload: Value): Value {
  if (factory) return m.attempt(() => m.call(factory, [first, requestValue(m, 'nest#Context:')]));
  const part = REQUEST_FIELDS[name];
  const whole = PAYLOADS.has(name) ? payload : requestValue(m, part ? 'express#Request:' : (WHOLE_OBJECTS[name] ?? ''));
  return getPath(
    m,
    whole,
    [part, literalOf(first)].filter((key) => key !== undefined),
  );
}

function piped(m: Machine, value: Value, pipe: Value, type: Value): Value {
  if (pipe instanceof Obj && find(m, pipe, 'transform', pipe) !== ABSENT)
    return (
      m.attempt(() =>
        m.callMethod(pipe, 'transform', [value, objectOf(m, { metatype: type, type: m.unknown(), data: m.unknown() })]),
      ) ?? value
    );
  const made = libraryValue(pipe);
  const name = (made?.call?.api ?? made?.api)?.name ?? '';
  // A validation pipe holds a parameter against its declared type, or against the schema that it was made with.
  if (/Validation/.test(name))
    return conform(m, value, shapeOf(m, made?.call?.args.find((arg) => arg instanceof Unknown) ?? type));
  if (!/^Parse(?:Int|Float|Bool|UUID|Enum|Date)Pipe$/.test(name)) return value;
  const from = /Int|Float/.test(name) ? inputIn(m, value) : undefined;
  return from ? flowingFrom(m, [{ kind: 'number', from }], 'number') : m.unknown(INERT);
}
