/** What linking makes of the IR: a graph of values that the search for input walks backward. */
import { at, THIS, UNDEFINED } from '../ir.js';
import type { FunctionIr, GuardId, Instruction, InstructionOf, ValueId } from '../ir.js';
import { appended, NONE } from '../lists.js';
import type { Api } from '../models/catalogue.js';
import type { BodyLimit, Registers, Row } from '../models/row.js';
import type { SourceModule } from '../project/modules.js';
import type { ExportStep } from '../result.js';
import type { FunctionToken, LibraryToken, Token } from './tokens.js';

/** One instruction of one frame. */
export interface Site {
  frame: Frame;
  id: ValueId;
}

export const instructionAt = ({ frame, id }: Site): Instruction => at(frame.fn.code, id);

/** A way for data to get into a node, beyond what the node's own instruction says. */
export type Inflow =
  /** The same value. `site` is where it moves, and gives the guard. */
  | { kind: 'copy'; from: Node; site: Site; row?: Row; call?: Call }
  | { kind: 'derive'; from: Node; site: Site; row: Row; call: Call }
  | { kind: 'load'; from: Node; site: Site; key: string }
  | { kind: 'return'; invocation: Invocation }
  /** Data from a file, a database or another server. */
  | { kind: 'stored'; call: Call }
  /** A handler's parameter: a value of the type, or an export's argument. */
  | { kind: 'input'; handler: Handler; index: number; type?: Api };

/** How many objects a value can hold before it is too vague to follow. The rows of a table need more room. */
export const ROOM = { usual: 16, table: 256 };

/** Holds the tokens that can be in one place. */
export class Slot {
  tokens: readonly Token[] = NONE;
  room = ROOM.usual;
  /** How many of the tokens take up that room; functions and regexes have their own. */
  objects = 0;
  /** How many of the tokens the targets and watchers have had. */
  sent = 0;
  targets: readonly Slot[] = NONE;
  watchers: readonly ((token: Token) => void)[] = NONE;
  /** Set when it has run out of room. It keeps the tokens that came first, by the shortest ways, and takes no more. */
  isVague = false;
}

/** A value of a frame: an instruction's, a parameter's, or one that a model row made at a call. */
export class Node extends Slot {
  inflows?: readonly Inflow[];
  /** The object that is made here. */
  made?: Token;
  /** The call whose result this is. */
  call?: Call;
  param?: number;

  constructor(
    readonly frame: Frame,
    /** The instruction that makes it, or that it stands beside. */
    readonly id: ValueId,
    /** None for a synthetic node. */
    readonly instruction: Instruction | undefined,
  ) {
    super();
  }

  get isSynthetic(): boolean {
    return this.instruction === undefined;
  }
}

/** A function in one context. Most have one frame; wrappers and the closures in them have one for each use. */
export class Frame {
  readonly fn: FunctionIr;
  readonly parent: Frame | undefined;
  calls: readonly Call[] = NONE;
  callers: readonly Invocation[] = NONE;
  /** The invocations that its own calls make. */
  callees: readonly Invocation[] = NONE;
  readonly returned = new Slot();
  /** The arrays that gather its arguments: rest parameters and `arguments`. */
  rests: readonly { array: Node; from: number; filled: number }[] = NONE;
  private readonly nodes: (Node | undefined)[];
  private readonly params: (Node | undefined)[];

  constructor(
    readonly module: SourceModule,
    readonly functionId: number,
    readonly closure?: FunctionToken,
    /** How many copies made for a call site lead here. */
    readonly copyDepth = 0,
  ) {
    this.fn = at(module.ir.functions, functionId);
    this.parent = closure?.site.frame;
    this.nodes = new Array<Node | undefined>(this.fn.code.length);
    this.params = new Array<Node | undefined>(this.fn.paramIds.length);
  }

  node(id: ValueId): Node {
    let node = this.nodes[id];
    if (!node) {
      const instruction = at(this.fn.code, id);
      node = this.nodes[id] =
        instruction.op === 'param' ? this.param(instruction.index) : new Node(this, id, instruction);
    }
    return node;
  }

  param(index: number): Node {
    let node = this.params[index - THIS];
    if (!node) {
      const id = this.fn.paramIds[index - THIS] ?? UNDEFINED;
      node = this.params[index - THIS] = new Node(this, id, id === UNDEFINED ? undefined : at(this.fn.code, id));
      node.param = index;
    }
    return node;
  }

  /** The frame `depth` levels out in the source. */
  enclosing(depth: number): Frame {
    return depth > 0 && this.parent ? this.parent.enclosing(depth - 1) : this;
  }

  isInside(outer: Frame): boolean {
    return this === outer || (this.parent?.isInside(outer) ?? false);
  }
}

export interface Call extends Site {
  /** The called name; `[]` if it is computed. */
  name: string;
  guard: GuardId;
  callee: Node;
  receiver?: Node;
  /** With a spread argument laid out over the next few positions. */
  args: Node[];
  /** As written: a spread argument is its array. */
  written: Node[];
  isNew: boolean;
  result: Node;
  /** The scanned functions that it calls itself; callbacks are not among them. */
  targets: readonly Invocation[];
  /** The library functions that it calls. */
  apis: readonly Api[];
  rows: readonly Row[];
}

export type Timing = 'now' | 'later' | 'pool';

/** How a function is to be called, before it is known which. */
export interface Request {
  /** What causes it; none for the functions that a package exports. */
  call?: Call;
  args: (Node | undefined)[];
  receiver?: Node;
  result?: Node;
  isNew?: boolean;
  timing: Timing;
  /** Set when a library calls back: the row that says so. */
  row?: Row;
  /** The callee was picked by its name alone. */
  guessed?: boolean;
  /** Set when a framework calls it to serve a request. */
  handler?: Handler;
}

export interface Invocation extends Request {
  callee: Frame;
}

/** Ties a function to what calls it. Every invocation is made here, of one shape, since the search reads millions. */
export function invocationOf(request: Request, callee: Frame): Invocation {
  const { call, args, receiver, result, isNew, timing, row, guessed, handler } = request;
  const invocation = { call, args, receiver, result, isNew, timing, row, guessed, handler, callee };
  callee.callers = appended(callee.callers, invocation);
  if (call && !handler) call.frame.callees = appended(call.frame.callees, invocation);
  return invocation;
}

/** Some handlers, handed to a framework: by a call, a decorator, a file's place or an export. */
export interface Registration {
  site: Site;
  framework: string;
  kind: Registers['kind'] | 'export';
  /** What they are added to; without one they stand alone. */
  router?: LibraryToken;
  call?: Call;
  first?: true;
  unlessMounted?: true;
  replies?: true;
  /** Middleware that lets the request go on by returning something truthy. */
  isGate?: true;
  /** A limit of its own, and the value that its option starts from. */
  limit?: { row: BodyLimit; options?: Node };
  /** As text, or the values to fold for it once linking is done. */
  method?: string | Node;
  path?: string | Node;
  /** The path is read from options that may not have one. */
  isPathOptional?: true;
  /** Functions, library middleware and routers, or arrays of them, in the order that they run. */
  items: Node[];
  handlers: Handler[];
  /** The schemas that those fields of its requests must fit. */
  validated?: { fields: string[]; schema: Node }[];
  export?: { module: SourceModule; steps: ExportStep[] };
}

/** One function of a registration. */
export interface Handler {
  registration: Registration;
  token: Token;
  /** The library's middleware that calls it, if that and not the function is among the items. */
  via?: Token;
  frames: Frame[];
}

export interface Decoration extends Site {
  instruction: InstructionOf<'decorate'>;
}
