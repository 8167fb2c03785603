/** The tools, prompts and resources of an MCP server. Over stdio it has one client, who can starve nobody. */
import { either } from '../evaluate/choices.js';
import { fieldAt, libraryValue, literalOf } from '../evaluate/constants.js';
import { own } from '../evaluate/fields.js';
import type { SetLimit } from '../evaluate/limits.js';
import { limitAt, limitsOf } from '../evaluate/limits.js';
import type { Hooks, Machine } from '../evaluate/machine.js';
import { add } from '../evaluate/registrations.js';
import { guardOnTheStack, PARSER, requestValue } from '../evaluate/request.js';
import type { Guard, LibraryCall } from '../evaluate/values.js';
import { INERT, isInput, membersOf, Obj, Unknown } from '../evaluate/values.js';
import { DEFAULT_BODY_BYTES } from '../models/frameworks/express.js';
import { MCP_LIMIT } from '../models/frameworks/mcp.js';
import { idOf } from '../project/site.js';
import type { Site } from '../project/site.js';
import { conform, shapeOf } from '../schemas/conform.js';
import type { Framework, Plugin } from './framework.js';
import { closureIn, stepAt, usesAny } from './framework.js';

const OVER_HTTP =
  /^@modelcontextprotocol\/(?:node|express|hono|.*(?:sse|treamableHttp))|^(?:@hono\/mcp|mcp-handler|@vercel\/mcp-adapter)$/;
const OVER_STDIO = /^@modelcontextprotocol\/.*stdio/;

export const mcp: Framework = (m) => new Tools(m);

class Tools implements Plugin {
  private readonly waiting: LibraryCall[] = [];
  private readonly known = new Set<string>();
  /** For each place where a request is given to a transport: how large it can be, and what held there. */
  private readonly doors: { limits: SetLimit[]; guard: Guard | undefined }[] = [];
  private startsOnStdio = false;

  constructor(private readonly m: Machine) {}

  readonly hooks: Hooks = {
    'mcp#Server:{tool,prompt,resource,register{Tool,Prompt,Resource},add{Tool,Prompt},setRequestHandler}': (
      m,
      call,
    ) => {
      // A server is often made anew for each request.
      const key = `${idOf(call.site)} ${nameOf(call)}`;
      m.markEssential();
      if (!this.known.has(key)) this.waiting.push(call);
      this.known.add(key);
      return m.unknown(INERT);
    },
    'mcp#Server:start': (_, { args: [options] }) =>
      void (this.startsOnStdio = (fieldAt(options, 'transportType') ?? 'stdio') === 'stdio'),
    'mcp#Transport:{handleRequest,handlePostMessage}': (m, { receiver, args: [, , parsed], site }) => {
      const usual = limitAt(MCP_LIMIT, libraryValue(receiver)?.call ?? { site, args: [], receiver });
      m.markImpure();
      if (m.request)
        this.doors.push({ limits: isInput(parsed) ? parserOf(m, m.request, site) : usual, guard: guardOnTheStack(m) });
      return undefined;
    },
  };

  /** Waits for the routes to have run, since they say what stands before the transport. */
  assemble(isFinal: boolean): void {
    const { m, doors } = this;
    if (!isFinal || ((this.startsOnStdio || usesAny(m, OVER_STDIO)) && !usesAny(m, OVER_HTTP))) return;
    const limits = doors
      .flatMap((door) => door.limits)
      .map((limit) => ({ ...limit, row: { ...limit.row, format: undefined, isAdditional: true as const } }));
    const guard = doors.length > 0 ? either(doors.map((door) => door.guard)) : undefined;
    for (const call of this.waiting.splice(0)) {
      const { site, args, name } = call;
      const options = name.startsWith('add') ? args[0] : name.startsWith('register') ? args.at(-2) : undefined;
      const handler = name.startsWith('add') ? (fieldAt(options, 'execute') ?? fieldAt(options, 'load')) : args.at(-1);
      const schema = options
        ? ['inputSchema', 'argsSchema', 'parameters'].map((key) => fieldAt(options, key)).find(Boolean)
        : args.slice(1, -1).find((arg) => arg instanceof Obj);
      // A tool that has no schema is given no arguments.
      const takesInput = schema !== undefined || !/tool/i.test(name);
      const step = stepAt(m, closureIn(handler)?.site ?? site, () => {
        const given = takesInput ? conform(m, requestValue(m, 'mcp#Arguments:'), shapeOf(m, schema)) : m.unknown();
        return m.call(handler, [given, /resource/i.test(name) ? given : m.unknown()]);
      });
      add(m, {
        site,
        framework: 'mcp',
        kind: 'message',
        methods: ['MCP'],
        paths: [nameOf(call)],
        items: [step],
        limits,
        guard,
      });
    }
  }
}

/** A tool's name, or for a handler of `CallToolRequestSchema`, `CallTool`. */
function nameOf({ args: [first] }: LibraryCall): string {
  return (
    literalOf(fieldAt(first, 'name') ?? first) ??
    (first instanceof Unknown ? first.key.replace(/RequestSchema$/, '') : '')
  );
}

/** A body that is handed over parsed has the limit of its parser, which is Express's default if none was seen. */
function parserOf(m: Machine, request: Obj, site: Site): SetLimit[] {
  const seen = membersOf(own(m, request, `${PARSER}json`)).flatMap(limitsOf);
  return seen.length > 0
    ? seen
    : limitAt({ name: 'a body parser', bytes: DEFAULT_BODY_BYTES }, { site, args: [], receiver: undefined });
}
