/** A library's exports, as ways into its code. */
import { BUILT_INS } from '../concrete/builtins/index.js';
import { awaited } from '../concrete/builtins/promises.js';
import { Closure } from '../concrete/closures.js';
import type { Compile } from '../concrete/compiler.js';
import { Loader } from '../concrete/loader.js';
import type { Meter } from '../concrete/meter.js';
import { Box, Thing } from '../concrete/things.js';
import type { Value } from '../concrete/things.js';
import { World } from '../concrete/world.js';
import type { Module } from '../evaluate/code.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { Site } from '../project/site.js';
import type { ExportStep } from '../result.js';
import type { Entry, Form } from './attempt.js';
import { haltOf } from './runner.js';
import type { Supply } from './supply.js';

const STEPS_TO_LOAD = 3_000_000;
const MOST_ARGUMENTS = 4;
/** Given to a function that reads `arguments` or has a rest parameter. */
const SPARE_ARGUMENTS = 2;

/** One of a package's entry files, loaded. Its exports share it, since loading may cost more than many calls. */
export class Library {
  private loaded: World | undefined;
  private hasFailed = false;

  constructor(
    readonly module: Module,
    readonly meter: Meter,
    private readonly compile: Compile,
  ) {}

  world(isFresh: boolean): World | undefined {
    if (this.hasFailed || (this.loaded && !isFresh)) return this.loaded;
    const world = new World(this.meter, BUILT_INS);
    const loader = (world.files = new Loader(world, this.compile));
    this.meter.startRun(STEPS_TO_LOAD);
    this.meter.isPatient = true;
    let isLoaded = false;
    haltOf(() => void (loader.exportsOf(this.module), (isLoaded = true)));
    this.hasFailed = !isLoaded;
    return (this.loaded = isLoaded ? world : undefined);
  }
}

/** Argument 1 of the step at index 3 is the part `3.1`. */
export class ExportEntry implements Entry {
  readonly mainPart: string;
  readonly firstPart: string;
  readonly family: string;
  readonly steps: ExportStep[];

  constructor(
    readonly lifeline: Lifeline,
    private readonly library: Library,
    readonly shares: ReadonlyMap<Site, number>,
  ) {
    this.steps = lifeline.export?.steps ?? [];
    this.mainPart = `${this.steps.length - 1}.0`;
    const first = this.steps.findIndex((step) => 'invoke' in step);
    this.firstPart = `${first}.0`;
    this.family = JSON.stringify([library.module.source.path, this.steps.slice(0, first + 1)]);
  }

  world(isFresh: boolean): World | undefined {
    return this.library.world(isFresh);
  }

  get meter(): Meter {
    return this.library.meter;
  }

  formOf(): Form {
    return 'any';
  }

  run(world: World, supply: Supply): void {
    let value = (world.files as Loader).exportsOf(this.library.module);
    let receiver: Value;
    this.steps.forEach((step, index) => {
      const callee = value;
      if ('get' in step) return void ([receiver, value] = [value, world.get(value, step.get)]);
      const maker = step.invoke === 'new' ? callee : receiver instanceof Thing && world.get(receiver, 'constructor');
      if (maker instanceof Closure) supply.construct ??= (args): Value => world.construct(maker, args);
      const args = Array.from({ length: arityOf(callee) }, (_, position) => supply.part(`${index}.${position}`));
      while (args.length > 0 && args.at(-1) === undefined) args.pop();
      value = step.invoke === 'new' ? world.construct(callee, args) : world.call(callee, receiver, args);
      if (value instanceof Box && value.kind === 'Promise') value = awaited(world, value);
      receiver = undefined;
    });
    // Whoever is given a number or a tree of the library's own goes on to print it.
    const print = value instanceof Thing ? world.get(value, 'toString') : undefined;
    if (!(print instanceof Closure)) return;
    supply.attempt.isPrinted = true;
    world.call(print, value, []);
    supply.attempt.isPrinted = false;
  }
}

function arityOf(callee: Value): number {
  if (!(callee instanceof Closure)) return SPARE_ARGUMENTS;
  const { params, rest, arguments: all } = callee.code.ir;
  return Math.min(MOST_ARGUMENTS, params.length + ((rest ?? all) === undefined ? 0 : SPARE_ARGUMENTS));
}
