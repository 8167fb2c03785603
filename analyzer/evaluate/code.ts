/** A file and its functions, with what one evaluation has learnt about them. */
import { at } from '../ir.js';
import type { FunctionIr, Node, Placed } from '../ir.js';
import type { SourceModule } from '../project/modules.js';
import type { Site } from '../project/site.js';
import type { Frame } from './frame.js';
import type { Variants } from './general.js';
import type { Summary } from './summaries.js';
import type { Obj, Slot, Value } from './values.js';

export class Module {
  /** The variables of its top level. */
  readonly slots: (Slot | undefined)[] = [];
  /** CommonJS's `module`, and the object that `exports` starts as. */
  record!: Obj;
  exports!: Obj;
  /** The variable behind each name that an ES module exports. */
  readonly exported = new Map<string, number>();
  /** What each specifier has given. */
  readonly resolved = new Map<string, Module | Value>();
  isImported = false;
  /** For a `vm` script: the object whose fields are its globals. */
  context: Value = undefined;
  private readonly codes: (Code | undefined)[] = [];

  constructor(
    readonly source: SourceModule,
    /** It is a model's code, so all that it does is laid at the door of its caller. */
    readonly isStandIn = false,
  ) {}

  /** Frees their memory for the search. */
  forgetSummaries(): void {
    for (const code of this.codes) if (code) code.summaries = code.variants = undefined;
  }

  code(id: number): Code {
    return (this.codes[id] ??= new Code(this, id));
  }
}

export class Code {
  ir: FunctionIr;
  readonly site: Site;
  runs = 0;
  /** Some request has run it. */
  isServed = false;
  /** Start-up has run it. */
  startsUp = false;
  /** A call of it has added a handler. */
  buildsServer = false;
  /** The calls of it whose bodies are running. */
  readonly active: Frame[] = [];
  /** By a hash of the constants that they were given. */
  summaries: Map<string, Summary[]> | undefined = undefined;
  /** The steps that its runs at start-up have taken, with all that they called. */
  spent = 0;
  /** The outlines of start-up's calls of it that have left nothing behind but plain data. */
  idle: Set<string> | undefined = undefined;
  /** How often requests have run it, and the steps of its own that this has taken. */
  requestRuns = 0;
  ownSteps = 0;
  /** The templates of its calls, by their outlines. */
  variants: Map<string, Variants> | undefined = undefined;
  private readonly sites: (Site | undefined)[] = [];

  constructor(
    readonly module: Module,
    readonly id: number,
  ) {
    this.ir = at(module.source.ir.functions, id);
    this.site = { module: module.source, functionId: id, at: 0, node: undefined };
  }

  /** Takes the body that an edit has given it. What still names a place in the old one now names the function. */
  reload(): void {
    for (const site of this.sites.splice(0)) if (site) Object.assign(site, this.site);
    this.ir = at(this.module.source.ir.functions, this.id);
    this.summaries = this.variants = undefined;
    this.requestRuns = this.ownSteps = 0;
  }

  holds({ module, functionId }: Site): boolean {
    return module === this.site.module && functionId === this.id;
  }

  siteOf(node: Node & Placed): Site {
    if (node.at === 0) return this.site;
    return (this.sites[node.at] ??= { module: this.module.source, functionId: this.id, at: node.at, node });
  }
}
