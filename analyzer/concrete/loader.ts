/** Runs a package's files from their first line, as Node would. */
import { dirname } from 'node:path';
import { Module } from '../evaluate/code.js';
import { OWN_EXPORTS } from '../ir.js';
import type { NodeOf } from '../ir.js';
import { nodeModule } from './builtins/node.js';
import { Frame } from './closures.js';
import type { Compile } from './compiler.js';
import { Accessor, Cell, NONE, Thing, UNSEEN } from './things.js';
import type { Value } from './things.js';
import type { Files, World } from './world.js';

/** A variable that is imported, and so follows the one that it comes from. */
const following = (read: () => Value): Cell =>
  Object.defineProperty(new Cell(undefined), 'value', { get: read, set: () => undefined });

export class Loader implements Files {
  private readonly files = new Map<Module, { record: Thing; cells: Cell[] }>();

  constructor(
    private readonly world: World,
    private readonly compile: Compile,
  ) {}

  exportsOf(module: Module): Value {
    const { world } = this;
    if (!this.files.has(module)) {
      const [exports, code, cells] = [world.object(), module.code(0), [] as Cell[]];
      this.files.set(module, { record: world.object({ exports, [OWN_EXPORTS]: exports }), cells });
      if (module.source.ir.isEsm) exports.hide('__esModule', true);
      if (code.ir.self !== undefined) cells[code.ir.self] = new Cell(exports);
      const { run, steps } = this.compile(code);
      world.meter.step(steps);
      run(new Frame(world, [], []));
    }
    return world.get(this.files.get(module)?.record, 'exports');
  }

  variable(module: Module, index: number): Cell {
    return ((this.files.get(module)?.cells as Cell[])[index] ??= new Cell(undefined));
  }

  alias(module: Module, index: number, read: () => Value): void {
    (this.files.get(module)?.cells as Cell[])[index] = following(read);
  }

  /** It goes where the evaluation of start-up went, and so reads no other file. */
  import(specifier: string, from: Module): Value {
    const found = from.resolved.get(specifier);
    return found instanceof Module ? this.exportsOf(found) : nodeModule(this.world, specifier);
  }

  global(name: string, module: Module): Value | typeof NONE {
    if (name === 'module') return this.files.get(module)?.record;
    if (name === 'exports') return this.world.get(this.files.get(module)?.record, OWN_EXPORTS);
    if (name === 'require' || name === 'import')
      return this.world.native((world, _, [specifier]) => this.import(world.text(specifier), module));
    return ofAnyFile(name, module);
  }
}

export function ofAnyFile(name: string, { source: { path } }: Module): Value | typeof NONE {
  return name === '__filename' ? path : name === '__dirname' ? dirname(path) : name === 'import.meta' ? UNSEEN : NONE;
}

function exportAs(world: World, module: Module, name: string, read: () => Value): void {
  (world.files.global('exports', module) as Thing).put(name, new Accessor(world.native(read), undefined));
}

export function exportVariable(world: World, module: Module, { name, variable }: NodeOf<'export'>): void {
  exportAs(world, module, name, () => world.files.variable(module, variable.index).value);
}

export function link(world: World, module: Module, { name, to }: NodeOf<'link'>, source: Value): void {
  if (name === '*') {
    for (const key of source instanceof Thing ? source.keys() : [])
      if (key !== 'default' && !module.exported.has(key)) exportAs(world, module, key, () => world.get(source, key));
    return;
  }
  // Of CommonJS, the default is the whole.
  const isWhole = name === 'default' && world.get(source, '__esModule') !== true;
  const read = (): Value => (isWhole ? source : world.get(source, name));
  if (typeof to === 'string') exportAs(world, module, to, read);
  else (world.files as Loader).alias(module, to.index, read);
}
