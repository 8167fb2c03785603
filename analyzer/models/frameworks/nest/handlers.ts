/** One decorated method: what runs before it, and what each of its parameters is given. */
import { literalOf } from '../../../link/endpoints.js';
import type { Frame, Handler, Node, Registration } from '../../../link/graph.js';
import type { Linker } from '../../../link/linker.js';
import { FunctionToken, LibraryToken, ObjectToken } from '../../../link/tokens.js';
import type { Token } from '../../../link/tokens.js';
import type { ApiPath, BodyLimit } from '../../row.js';
import { holding } from '../discovery.js';
import { EXPRESS_HANDLER } from '../express.js';
import { argumentsOf, compiledTypes, CUSTOM, memberOf, paramOf } from './classes.js';
import type { Mark, Marks } from './classes.js';
import { instancesOf } from './injection.js';
import { strategiesBehind } from './strategies.js';

/** The decorator that applies each kind of enhancer, and how Nest calls it. */
export const ENHANCERS = {
  Guards: { method: 'canActivate', params: ['nest#Context:'] },
  Interceptors: { method: 'intercept', params: ['nest#Context:'] },
  Filters: { method: 'catch', params: ['', 'nest#Context:'] },
};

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

export const FILE_LIMIT: BodyLimit = { name: 'ParseFilePipe', option: '0.maxSize', format: 'multipart', of: 'files' };

export interface Method {
  owner: FunctionToken;
  name: string;
  /** The pipes that hold for the whole application. */
  globalPipes: Node[];
  /** The type of a message's data, and the parameter that gets it where none is decorated. */
  payload?: { type: ApiPath; at?: number };
}

/** Makes the enhancers in `given` middleware of a router. */
export function enhance(linker: Linker, kind: keyof typeof ENHANCERS, given: Node, router: LibraryToken): void {
  const { heap, registry } = linker;
  const where = { site: given, framework: 'nest', kind: 'middleware', first: true, router } as const;
  const { method, params } = ENHANCERS[kind];
  const instances = instancesOf(linker, given);
  const items = [instances, heap.select(instances, method, given)];
  registry.add({ ...where, items, isGate: kind === 'Guards' || undefined }, { params }, instances);
  heap.watch(instances, (guard) => {
    for (const { instance, params } of strategiesBehind(linker, guard))
      registry.add({ ...where, items: [heap.select(instance, 'validate', given)] }, { params }, instance);
  });
}

export function callMethod(linker: Linker, marks: Marks, registration: Registration, method: Method): void {
  const { heap, registry } = linker;
  const { owner, name, payload, globalPipes } = method;
  const instance = heap.instanceOf(owner);
  const parameters = marks.within(owner).filter((mark) => memberOf(mark) === name && paramOf(mark) !== undefined);
  const pipes = argumentsOf([...marks.on(owner), ...marks.on(owner, name)], 'UsePipes');
  const receiver = holding(linker, registration.site, instance);

  const [options] = parameters.flatMap(fileSizeOptions);
  if (options) registration.limit = { row: FILE_LIMIT, options };

  function argumentsFor(handler: Handler): (Node | undefined)[] {
    if (parameters.length === 0 && registration.kind === 'route')
      return EXPRESS_HANDLER.params.map((type, index) => registry.input(handler, index, type));
    const args: (Node | undefined)[] = [];
    if (payload?.at !== undefined && parameters.length === 0)
      args[payload.at] = registry.input(handler, payload.at, payload.type);
    for (const mark of parameters) {
      const value = sourceOf(mark, handler);
      const isData = !(mark.name in WHOLE_OBJECTS);
      args[paramOf(mark) ?? 0] =
        value && isData ? [...pipes, ...mark.args].reduce((data, pipe) => piped(data, pipe, mark), value) : value;
    }
    return args;
  }

  function sourceOf(mark: Mark, handler: Handler): Node | undefined {
    const { name: decorator, args, token, decoration } = mark;
    const input = (type: ApiPath | undefined): Node | undefined =>
      registry.input(handler, paramOf(mark) ?? 0, type ?? '');
    if (decorator === CUSTOM) return computed(token.parent?.call?.args[0], [args[0], input('nest#Context:')]);
    const part = REQUEST_FIELDS[decorator];
    const whole = input(part ? 'express#Request:' : PAYLOADS.has(decorator) ? payload?.type : WHOLE_OBJECTS[decorator]);
    return whole && fieldsOf(mark).reduce((value, key) => heap.select(value, key, decoration), whole);
  }

  /** The result of one of the application's own functions, which Nest calls on the way to the method. */
  function computed(callee: Node | undefined, args: (Node | undefined)[], self?: Node): Node {
    const result = heap.synthetic(registration.site);
    const run = (token: Token): void => {
      const from = registry.enter(registration, token, () => args, { receiver: self });
      heap.feed(result, { kind: 'copy', from, site: registration.site });
    };
    if (callee) heap.watch(callee, (token) => token instanceof FunctionToken && run(token));
    return result;
  }

  function piped(value: Node, pipe: Node, { token: { call } }: Mark): Node {
    const [token] = pipe.tokens;
    if (token instanceof LibraryToken && call) {
      const [, type] = /^Parse(Int|Float|Bool|UUID|Enum|Date)Pipe$/.exec(pipeName(token)) ?? [];
      if (!type) return value;
      const parsed = heap.synthetic(call);
      const row = { api: 'nest#Pipe:', effect: 'number' } as const;
      if (type === 'Int' || type === 'Float') heap.feed(parsed, { kind: 'derive', from: value, site: call, call, row });
      return parsed;
    }
    const instance = token instanceof FunctionToken ? heap.instanceOf(token) : token;
    if (!instance || !hasMethod(instance, 'transform')) return value;
    const self = holding(linker, pipe, instance);
    return computed(heap.select(self, 'transform', pipe), [value], self);
  }

  heap.watch(heap.lookUp(instance, name), (token) => {
    if (!(token instanceof FunctionToken)) return;
    registry.enter(registration, token, argumentsFor, { receiver });
    registration.validated = parameters
      .filter((mark) => mark.name in REQUEST_FIELDS || PAYLOADS.has(mark.name))
      .flatMap((mark) => {
        const compiled = compiledTypes(marks.on(owner, name))[paramOf(mark) ?? 0];
        const declared = compiled
          ? [compiled]
          : [...token.frames.values()].flatMap((frame) => typeOf(frame, paramOf(mark)));
        const all = [...globalPipes, ...pipes, ...mark.args];
        return all.flatMap((pipe) => schemasOf(pipe, declared)).map((schema) => ({ fields: fieldsOf(mark), schema }));
      });
  });
}

const fieldsOf = ({ name, args }: Mark): string[] =>
  [REQUEST_FIELDS[name], literalOf(args[0])].filter((key) => key !== undefined);

/** The options of a size validator, wherever in the decorator's arguments it is written. */
function fileSizeOptions({ name, decoration: { frame, id } }: Mark): Node[] {
  if (!name.startsWith('Uploaded')) return [];
  const start = frame.fn.code.slice(0, id).findLastIndex(({ op }) => op === 'decorate');
  return frame.calls
    .filter((call) => call.id > start && call.id < id && /^(?:MaxFileSize|addMaxSize)Validator$/.test(call.name))
    .flatMap(({ args }) => args);
}

function typeOf(frame: Frame, index: number | undefined): Node[] {
  return frame.fn.code.flatMap((made) =>
    made.op === 'typed' && frame.node(made.value).param === index ? frame.node(made.type) : [],
  );
}

/** A validation pipe holds a parameter against its declared type, or against the schema that it was made with. */
function schemasOf(written: Node, declared: Node[]): Node[] {
  const [pipe] = written.tokens;
  const owner = pipe instanceof ObjectToken ? pipe.owner : pipe;
  const name = owner instanceof FunctionToken ? owner.fn.name : owner instanceof LibraryToken ? pipeName(owner) : '';
  if (!/Validat/.test(name)) return [];
  return [...declared, ...(written.call?.args ?? []).filter(({ made }) => !made)];
}

const pipeName = (pipe: LibraryToken): string => (pipe.call ? pipe.parent : pipe)?.api.name ?? '';

function hasMethod(instance: Token, name: string): boolean {
  const owner = instance instanceof ObjectToken ? instance.owner : undefined;
  const prototypes = owner?.fields.get('prototype')?.tokens ?? [];
  return [instance, ...prototypes].some(({ stores }) => stores.some(({ key }) => key === name));
}
