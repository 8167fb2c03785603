import { expand } from 'brace-expansion';
import { InputError } from '../errors.js';
import type { Primitive } from '../ir.js';
import { memoized } from '../memoized.js';
import type { ApiPath, Row } from './row.js';

export const CALL = '()';
const ANY_MEMBER = '*';

/** One place in the tree of known library values. */
export class Api {
  readonly children = new Map<string, Api>();
  readonly ownRows: Row[] = [];
  base?: Api;
  private allRows?: Row[];
  private ancestors?: Api[];
  private known?: Facts;
  private leadsToInput?: boolean;
  private takesHandlers?: boolean;
  private hasOnlyPrices?: boolean;

  constructor(
    readonly module: string,
    readonly name: string,
    readonly parent?: Api,
  ) {}

  /** Itself, then what it inherits from: `fs-extra:readFile`, `fs:readFile`. */
  get lineage(): Api[] {
    if (this.ancestors) return this.ancestors;
    const base = this.base ?? this.parent?.lineage[1]?.member(this.name);
    return (this.ancestors = base && base !== this ? [this, ...base.lineage] : [this]);
  }

  get rows(): Row[] {
    return (this.allRows ??= this.lineage.flatMap(({ ownRows }) => ownRows));
  }

  get isPerRequest(): boolean {
    return this.facts.isPerRequest;
  }

  /** The client writes it. */
  get isInput(): boolean {
    return this.facts.isInput;
  }

  get isStore(): boolean {
    return this.facts.isStore;
  }

  /** A request need not have it. */
  get mayBeMissing(): boolean {
    return this.facts.mayBeMissing;
  }

  get identity(): Row['identity'] {
    return this.facts.identity;
  }

  get constant(): Primitive {
    return this.facts.constant;
  }

  /** The name under which the running request keeps it, as it does `res.req` and `req.method`. */
  get ambient(): string | undefined {
    return this.facts.ambient;
  }

  /** As input, nothing is known of it but that. */
  get isPlainData(): boolean {
    return this.facts.isPlainData;
  }

  /** It is input, or some of its members are. */
  get holdsInput(): boolean {
    if (this.leadsToInput !== undefined) return this.leadsToInput;
    const beneath = new Set<Api>([this]);
    for (const { lineage } of beneath)
      for (const { children } of lineage) for (const [name, child] of children) if (name !== CALL) beneath.add(child);
    return (this.leadsToInput = [...beneath].some(({ isInput }) => isInput));
  }

  /** It takes handlers, or something that it leads to does. */
  get leadsToHandlers(): boolean {
    if (this.takesHandlers !== undefined) return this.takesHandlers;
    const beneath = new Set<Api>([this]);
    for (const { children, lineage, module } of beneath) {
      for (const api of lineage) beneath.add(api);
      for (const [name, child] of children)
        if (name === CALL || module.includes('#') || !this.parent) beneath.add(child);
    }
    return (this.takesHandlers = [...beneath].some(({ ownRows }) =>
      ownRows.some((row) => row.registers ?? row.serves),
    ));
  }

  /** All that is said of it, and of what it leads to, is what calls cost. */
  get isOnlyPriced(): boolean {
    if (this.hasOnlyPrices !== undefined) return this.hasOnlyPrices;
    const beneath = new Set<Api>([this]);
    for (const { lineage } of beneath)
      for (const { children } of lineage) for (const child of children.values()) beneath.add(child);
    const rows = [...beneath].flatMap((api) => api.rows);
    return (this.hasOnlyPrices = rows.length > 0 && rows.every((row) => row.isBesideCode));
  }

  /** The names of the members that the client writes, but for a stream's chunks. */
  get inputMembers(): string[] {
    const names = new Set(this.lineage.flatMap(({ children }) => [...children.keys()]));
    return [...names].filter((name) => /^\w/.test(name) && this.member(name)?.isInput);
  }

  /** The package, for a type too. */
  get library(): string {
    return this.module.split('#')[0] ?? '';
  }

  member(name: string): Api | undefined {
    const named = this.children.get(name) ?? this.lineage[1]?.member(name);
    if (named) return named;
    const any = this.children.get(ANY_MEMBER);
    return any && /^[\w$]+$/.test(name) && name !== 'default' && name !== 'then' ? any : undefined;
  }

  /** An assignment to a member is taken to be a call of `member=`. */
  setter(name: string): Api | undefined {
    return this.member(`${name}=`);
  }

  private get facts(): Facts {
    return (this.known ??= factsOf(this));
  }
}

type Facts = Pick<
  Api,
  'isPerRequest' | 'isInput' | 'isStore' | 'mayBeMissing' | 'identity' | 'constant' | 'ambient' | 'isPlainData'
>;

function factsOf({ rows, lineage, base, parent, children }: Api): Facts {
  const isAlias = parent && base && !base.parent && children.size === 0 && base.isPerRequest;
  return {
    isPerRequest: rows.some((row) => row.perRequest),
    isInput: rows.some((row) => row.input),
    isStore: rows.some((row) => row.isStore),
    mayBeMissing: rows.some((row) => row.mayBeMissing),
    identity: rows.find((row) => row.identity)?.identity,
    constant: rows.find((row) => row.value !== undefined)?.value,
    ambient: rows.find((row) => row.ambient)?.ambient ?? (isAlias ? base.module : undefined),
    isPlainData: lineage.every((api) => api.children.size === 0) && !rows.some((row) => row.flows),
  };
}

/** The rows of every model, indexed by the path that they speak of. */
export class Catalogue {
  private readonly roots = new Map<string, Api>();
  private readonly found = new Map<ApiPath, Api[]>();

  constructor(rows: Row[]) {
    for (const row of rows)
      for (const api of this.declare(row.api)) {
        api.ownRows.push(row);
        if (row.is) api.base = this.at(row.is);
        if (row.returns) childOf(api, CALL).base = this.at(row.returns);
      }
  }

  /** The places that a path names, made if they are new. */
  declare(path: ApiPath): Api[] {
    let apis = this.found.get(path);
    if (!apis) this.found.set(path, (apis = pathsIn(path).map((one) => this.at(one))));
    return apis;
  }

  /** The one place that a path without braces names. */
  at(path: ApiPath): Api {
    const { module, members } = parsePath(path);
    let root = this.roots.get(module);
    if (!root) this.roots.set(module, (root = new Api(module, '')));
    return members.reduce(childOf, root);
  }

  /** What an import gives, if it is modelled. `lodash/escapeRegExp` is that member of `lodash`. */
  module(specifier: string): Api | undefined {
    const name = specifier
      .replace(/^node:/, '')
      // `astro:actions` and `@ioc:Adonis/Core/Route`: in a row, a colon ends the module's name.
      .replace(':', '/')
      .replace(/\.[cm]?js$/, (ending) => (specifier.includes('/') ? '' : ending));
    const parts = name.split('/');
    const packageName = parts.splice(0, name.startsWith('@') ? 2 : 1).join('/');
    const [root, last = ''] = [this.roots.get(packageName), parts.at(-1)];
    // An index inside a package exports some of what the package does, under the same names.
    return this.roots.get(name) ?? (last === 'index' ? root : root?.member(last));
  }

  method(name: string): Api | undefined {
    return this.roots.get('*')?.member(name);
  }

  /** A bundler numbers a helper that it has twice. */
  readonly helper = memoized((name: string): Api | undefined => {
    const helpers = this.roots.get('helper');
    return helpers?.member(name) ?? helpers?.member(name.replace(/\$?\d+$/, ''));
  });
}

// Each package has a catalogue of its own, and all have the same paths.
const pathsIn = memoized((path: ApiPath): string[] => expand(path));

const parsePath = memoized((path: ApiPath): { module: string; members: string[] } => {
  const [, module, members] = /^([^:]+):(.*)$/.exec(path) ?? [];
  if (module === undefined || members === undefined)
    throw new InputError(`"${path}" is no API path: write MODULE:MEMBER, as in "fs:readFile"`);
  return { module, members: members.match(/\(\)|[^.(]+/g) ?? [] };
});

function childOf(parent: Api, name: string): Api {
  let child = parent.children.get(name);
  if (!child) parent.children.set(name, (child = new Api(parent.module, name, parent)));
  return child;
}
