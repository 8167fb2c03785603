/** Explains the values in recorded calls: which library gave each, by which calls, or which input it is. */
import { isBuiltin } from 'node:module';
import { isAbsolute, join } from 'node:path';
import type { Heap } from '../evaluate/heap.js';
import { SOME_TEXT } from '../evaluate/values.js';
import type { Moment, Unknown } from '../evaluate/values.js';
import { limitOf } from '../flow/inputs.js';
import type { Input } from '../flow/inputs.js';
import { Path } from '../flow/path.js';
import { CALL } from '../models/catalogue.js';
import type { Api, Catalogue } from '../models/catalogue.js';
import { ESCAPE, ITEMS, MAGNITUDE, TEXT } from '../models/traits.js';
import { relativePath } from '../project/disk.js';
import { packageNameOf } from '../project/resolver.js';
import type { Program } from '../query/program.js';
import { ANY_CHARACTER } from '../regex/alphabet.js';
import { termsIn } from '../use.js';
import type { Term } from '../use.js';
import type { Recorded, Recorder, Sketch } from './recorder.js';

const UNKNOWN: Term = { op: 'unknown' };
const STORED: Term = {
  op: 'input',
  part: 'stored',
  bytes: 100 * 1024,
  limitedBy: 'the assumed size of stored data',
  alphabet: ANY_CHARACTER.toString(),
  leavesFolder: false,
};

/** What has been learnt while one use was being explained. */
export class Context {
  /** Every way in of the input among its arguments. */
  readonly inputs: Input[] = [];
  /** Set to take data of unknown origin for input. It then says whether there was any. */
  storedData?: { isFound: boolean };
  /** A value that is being explained cannot be part of its own explanation. */
  readonly open = new Set<Unknown>();

  constructor(
    /** What stands for a value that a framework has made for the request. */
    readonly handed: (type: Api) => Term = (type) => ({ op: 'typed', type: `${type.module}:` }),
  ) {}
}

/** The type that a value has, for one that has it by a row's `returns` or `is`. */
export const typeOf = ({ api }: Unknown): Api | undefined =>
  api?.lineage.find(({ module, parent }) => !parent && module.includes('#'));

export class Terms {
  /** The folder of each copy that a term has named, by `name@version`. */
  readonly folders = new Map<string, string>();
  /** The calls that start-up has made on each value. */
  readonly setups = new Map<Unknown, Recorded[]>();

  constructor(
    private readonly program: Program,
    private readonly heap: Heap,
    private readonly recorder: Recorder,
    private readonly packages: ReadonlySet<string>,
  ) {
    for (const call of recorder.recorded) {
      const isMethod = call.atStartUp && call.callee.parent && call.given.newTarget === undefined;
      const owner = isMethod && rootOf(call.callee);
      if (owner && !this.setups.get(owner)?.push(call)) this.setups.set(owner, [call]);
    }
  }

  /** Nothing, if what it calls is not known to be a library's. */
  call(call: Recorded, context: Context, setup: Term[] = []): Term | undefined {
    const callee = call.method
      ? ({ op: 'get', of: this.value(call.callee, call, context), key: call.method } as const)
      : this.source(call.callee, context);
    return callee && { ...this.callOn(callee, call, context), setup };
  }

  callOn(callee: Term, call: Recorded, context: Context): Term & { op: 'call' } {
    const { atStartUp, given } = call;
    const exact = call.args.map((arg) => this.sketch(arg, call, context));
    const args = call.callee.origin.kind === 'store' && !atStartUp ? exact.map(blurred) : exact;
    return { op: 'call', callee, args, isNew: given.newTarget !== undefined, atStartUp, setup: [] };
  }

  /** How a library came to give a value. */
  source(value: Unknown, context: Context): Term | undefined {
    const { open } = context;
    if (open.has(value)) return undefined;
    open.add(value);
    const term = this.findSource(value, context);
    open.delete(value);
    return term;
  }

  private findSource(value: Unknown, context: Context): Term | undefined {
    const { makers, makersAt } = this.recorder;
    const isCopy = !value.parent && value.born > 1 && value.origin.specifier !== undefined;
    const maker = makers.get(value) ?? (isCopy ? makersAt.get(value.site) : undefined);
    const type = typeOf(value);
    if (type && (type.isPerRequest || this.recorder.handed.has(value))) return context.handed(type);
    if (maker) return this.call(maker, context, this.setupOf(value, context));
    if (value.parent) {
      const of = this.source(value.parent, context);
      return of && { op: 'get', of, key: value.key };
    }
    const module = this.moduleOf(value);
    if (!module) return undefined;
    // An import is there from the beginning.
    return value.born === 1
      ? { op: 'import', module, setup: this.setupOf(value, context) }
      : { op: 'product', of: { op: 'import', module, setup: [] }, isInput: value.isInput };
  }

  /** A server's handlers are no part of it here: each is a use of its own. */
  private setupOf(owner: Unknown, context: Context): Term[] {
    const settings = (this.setups.get(owner) ?? []).filter(
      ({ isSetup, callee }) =>
        isSetup && !callee.api?.rows.some((row) => row.registers ?? row.iterates) && !callee.real,
    );
    return distinct(settings.map((call) => this.callOn(onSelf(owner, call.callee), call, context)));
  }

  private moduleOf({ origin: { specifier, importer } }: Unknown): string | undefined {
    if (!specifier || !importer || isBuiltin(specifier)) return undefined;
    const { installed, modules } = this.program.project;
    // A stand-in, which is in no folder, asks for the library that it stands in for.
    const from = isAbsolute(importer) ? importer : join(this.program.unit.folder, 'package.json');
    const file = installed.fileFor(specifier, from, modules.load(from)?.ir.isEsm ?? false);
    return file && this.moduleAt(file);
  }

  /** The modules, among the wanted dependencies of those packages, whose call gives a router. */
  routersUnder(names: string[], catalogue: Catalogue): string[] {
    const { project, unit } = this.program;
    const { resolver } = project;
    const foldersOf = (wanted: string[], from: string): string[] =>
      wanted.flatMap(
        (name) => (this.packages.has(name) && resolver.installedFolder(name, join(from, 'package.json'))) || [],
      );
    const folders = new Set(foldersOf(names, unit.folder));
    const routers: string[] = [];
    for (const folder of folders) {
      const { name = '', dependencies } = resolver.manifestIn(folder) ?? {};
      const adds = catalogue.module(name)?.member(CALL)?.member('get');
      const file = adds?.rows.some((row) => row.registers) && resolver.exported(folder, '.', false);
      if (file) routers.push(...[this.moduleAt(file) ?? []].flat());
      else for (const next of foldersOf(Object.keys(dependencies ?? {}), folder)) folders.add(next);
    }
    return routers;
  }

  private moduleAt(file: string): string | undefined {
    const { installed } = this.program.project;
    const folder = installed.folderOf(file);
    if (!folder) return undefined;
    const { name, version } = installed.describe(folder);
    this.folders.set(`${name}@${version}`, folder);
    return `${name}@${version}/${relativePath(folder, file)}`;
  }

  sketch(sketch: Sketch, at: Moment, context: Context): Term {
    switch (sketch.op) {
      case 'object':
        return { op: 'object', fields: sketch.fields.map(([key, field]) => [key, this.sketch(field, at, context)]) };
      case 'array':
        return { op: 'array', items: sketch.items.map((item) => this.sketch(item, at, context)) };
      case 'value':
        return this.value(sketch.value, at, context);
      default:
        return sketch;
    }
  }

  private value(value: Unknown, at: Moment, context: Context): Term {
    const type = typeOf(value);
    if (type?.isPerRequest) return context.handed(type);
    // Node's own, or a server that has its own use.
    if (type && (isBuiltin(type.library) || type.leadsToHandlers)) return { op: 'typed', type: `${type.module}:` };
    if (value.isInput) return this.input(value, at, context);
    if (context.storedData && this.mayBeStored(value)) {
      context.storedData.isFound = true;
      return STORED;
    }
    // A plugin or a regex matters, if it leads to an advisory. A field of what a library has returned is data.
    const isData = value.parent !== undefined && rootOf(value).born !== 1;
    const isWanted = this.packages.has(packageNameOf(value.origin.specifier ?? ''));
    const term = isWanted && !isData ? this.source(value, context) : undefined;
    return term && term.op !== 'product' && (term.op !== 'call' || term.atStartUp || 'method' in at) ? term : UNKNOWN;
  }

  private mayBeStored(value: Unknown): boolean {
    const isText = value.type === 'string' || (value.type === undefined && value.origin.kind !== 'inert');
    return isText && (value === SOME_TEXT || this.heap.isFromARequest(value));
  }

  private input(value: Unknown, at: Moment, context: Context): Term {
    const search = (wanted: number): Input[] => {
      const direct = this.program.inputs(at, value, wanted);
      return direct.length > 0 ? direct : this.program.inputs(at, value, wanted, Path.DEEP);
    };
    const inputs = search(TEXT | ITEMS | MAGNITUDE | ESCAPE).sort((a, b) => Math.sign(b.bytes - a.bytes));
    const [largest] = inputs;
    if (!largest) return UNKNOWN;
    context.inputs.push(...inputs);
    return {
      op: 'input',
      part: largest.source.part,
      bytes: Number.isFinite(largest.bytes) ? largest.bytes : null,
      limitedBy: limitOf(largest),
      alphabet: inputs.reduce((all, { alphabet }) => all | alphabet, 0n).toString(),
      leavesFolder: search(ESCAPE).length > 0,
    };
  }
}

/** The import, or the call's result, that a value is a member of: `app` of `app.engine.use`. */
export const rootOf = (value: Unknown): Unknown => (value.parent ? rootOf(value.parent) : value);

/** Queries and replies come in as many shapes as there are routes, and input may take any shape in any case. */
export function blurred(term: Term): Term {
  if (term.op === 'constant') return UNKNOWN;
  const input = [...termsIn(term)].find(({ op }) => op === 'input');
  return term.op === 'object' || term.op === 'array' ? (input ?? UNKNOWN) : term;
}

export const onSelf = (owner: Unknown, member: Unknown): Term =>
  member === owner || !member.parent
    ? { op: 'self' }
    : { op: 'get', of: onSelf(owner, member.parent), key: member.key };

export const distinct = (terms: Term[]): Term[] => [...new Map(terms.map((term) => [keyOf(term), term])).values()];

export const keyOf = (term: object): string => JSON.stringify(term);
