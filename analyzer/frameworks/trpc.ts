/** tRPC: procedures, named by the routers that hold them, with their middleware and context. */
import { objectOf } from '../evaluate/collections.js';
import { spread } from '../evaluate/computed.js';
import { callsBehind, fieldAt, fieldsOf, libraryValue } from '../evaluate/constants.js';
import { get } from '../evaluate/fields.js';
import { limitAt } from '../evaluate/limits.js';
import { DECLINED } from '../evaluate/machine.js';
import type { Hooks, Machine } from '../evaluate/machine.js';
import { add, newRouter } from '../evaluate/registrations.js';
import { requestValue } from '../evaluate/request.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { membersOf, Obj } from '../evaluate/values.js';
import type { LibraryCall, Unknown, Value } from '../evaluate/values.js';
import { ADAPTERS } from '../models/frameworks/trpc.js';
import type { ApiPath, BodyLimit } from '../models/row.js';
import { conform, shapeOf } from '../schemas/conform.js';
import { stepAt } from './framework.js';
import type { Framework, Plugin } from './framework.js';

const BODY_LIMIT: BodyLimit = { name: "tRPC's maxBodySize", option: '0.maxBodySize', format: 'json' };

export const trpc: Framework = (m) => new Procedures(m);

class Procedures implements Plugin {
  private server: Unknown | undefined = undefined;
  private readonly waiting: LibraryCall[] = [];
  private readonly routers = new Set<Obj>();
  /** The adapters' `createContext`. */
  private readonly contexts = new Map<Value, ApiPath>();

  constructor(private readonly m: Machine) {}

  readonly hooks: Hooks = {
    'trpc#Builder:{query,mutation,subscription}': (m, call) => {
      m.markEssential();
      if (!m.request) this.waiting.push(call);
      return DECLINED;
    },
    'trpc#Root:router': (_, { args: [routes] }) => {
      if (routes instanceof Obj) this.routers.add(routes);
      return DECLINED;
    },
    [ADAPTERS]: (m, call) => {
      const createContext = fieldAt(call.args[0], 'createContext');
      if (isCallable(createContext) && !(m.request && this.contexts.size > 0))
        this.contexts.set(createContext, call.api.library.includes('svelte') ? 'sveltekit#Event:' : 'trpc#Incoming:');
      add(m, {
        site: call.site,
        framework: 'trpc',
        kind: 'middleware',
        first: true,
        router: this.router,
        limits: limitAt(BODY_LIMIT, call),
        isPart: true,
      });
      return this.router;
    },
  };

  private get router(): Unknown {
    return (this.server ??= this.m.atStartUp(() => newRouter(this.m, 'trpc#Server:')));
  }

  assemble(): void {
    const { m, routers } = this;
    const names = new Map<LibraryCall, string>();
    const list = (router: Obj, prefix: string, open: Obj[]): void => {
      for (const [key, { value }] of fieldsOf(router))
        for (const one of membersOf(value)) {
          const procedure = libraryValue(one)?.call;
          if (procedure) names.set(procedure, prefix + key);
          else if (one instanceof Obj && !open.includes(one)) list(one, `${prefix}${key}.`, [...open, one]);
        }
    };
    // A router is made after those that it holds, so its names are the last word.
    for (const router of this.waiting.length > 0 ? routers : []) list(router, '', [router]);
    for (const call of this.waiting.splice(0)) {
      const [site, paths] = [call.site, [names.get(call) ?? '']];
      const items = [stepAt(m, site, () => this.serve(call))];
      add(m, {
        site,
        call,
        framework: 'trpc',
        kind: 'message',
        methods: ['TRPC'],
        paths,
        router: this.router,
        items,
        replies: true,
      });
    }
  }

  private serve({ receiver, args: [resolver], api }: LibraryCall): Value {
    const { m } = this;
    const ctx = m.object();
    for (const [create, type] of this.contexts)
      spread(
        m,
        ctx,
        m.attempt(() => m.call(create, [requestValue(m, type)])),
      );
    const next = m.native((_, { args: [given] }) => (spread(m, ctx, given && get(m, given, 'ctx')), m.unknown()));
    let input = requestValue(m, api.name === 'mutation' ? 'trpc#Mutation:' : 'trpc#Query:');
    for (const {
      name,
      args: [given],
    } of [...callsBehind(receiver)].reverse()) {
      if (name === 'input') input = conform(m, input, shapeOf(m, given));
      if (name === 'use') m.attempt(() => m.call(given, [objectOf(m, { ctx, input, next })]));
    }
    return m.call(resolver, [objectOf(m, { ctx, input })]);
  }
}
