/** The schemas that a request has been held against by the time that it gets to a handler. */
import { NO_LOOP } from '../../ir.js';
import { optionsAt } from '../../lifelines/body-limits.js';
import type { Lifeline } from '../../lifelines/lifeline.js';
import type { Call, Handler, Node } from '../../link/graph.js';
import { FunctionToken, LibraryToken } from '../../link/tokens.js';
import type { Token } from '../../link/tokens.js';
import { framesOf, isRequest } from '../earlier-handlers.js';
import type { EarlierHandlers } from '../earlier-handlers.js';
import type { Guards } from '../guards.js';
import { HARMLESS } from '../limits.js';
import type { Fact } from '../limits.js';
import type { State } from '../steps.js';
import { statesFrom } from '../trace.js';
import { CHAIN_ERRORS, placesOf, validationAt } from './calls.js';
import { readerFor } from './index.js';
import type { SchemaReader } from './index.js';
import { allOf, keeping, under } from './shape.js';
import type { Bound, Shape } from './shape.js';

const REQUEST_PARTS = ['body', 'query', 'params', 'headers', 'cookies'];

/** One step of a lifeline that validates the request. */
export interface Validator {
  /** Its fields start at the request. */
  shape: Shape;
  /** It only notes errors, for later code to look at. */
  isDeferred?: boolean;
}

interface Checks {
  /** By the route's own options. */
  declared: Validator[];
  steps: Token[];
  /** The few steps that validate: a chain may have thousands, and is asked about once for each. */
  validating: { token: Token; index: number; validators: Validator[] }[];
}

export class Validators {
  private readonly reader: SchemaReader;
  private readonly byLifeline = new Map<Lifeline, Checks>();
  private readonly known = new Map<Token, Validator[]>();

  constructor(
    private readonly guards: Guards,
    private readonly earlier: EarlierHandlers,
  ) {
    this.reader = readerFor(guards.folder);
  }

  /** Those that run before the handler, or all of the lifeline's. */
  on(lifeline: Lifeline, handler?: Handler): Validator[] {
    const { declared, steps, validating } = this.checksOf(lifeline);
    if (validating.length === 0) return declared;
    const last = handler ? steps.indexOf(handler.via ?? handler.token) : steps.length;
    const found = validating
      .filter(({ index }) => index <= last)
      .flatMap(({ token, validators }) =>
        token === handler?.token ? validators.filter(({ isDeferred }) => isDeferred) : validators,
      );
    return [...declared, ...found];
  }

  private checksOf(lifeline: Lifeline): Checks {
    const known = this.byLifeline.get(lifeline);
    if (known) return known;
    const declared = lifeline.chain
      .flatMap(({ registration }) => registration.validated ?? [])
      .map(({ fields, schema }) => ({ shape: under(fields, this.reader.read(schema)) }));
    const steps = lifeline.chain.flatMap(({ tokens }) => tokens);
    const validating = steps
      .map((token, index) => ({ token, index, validators: this.ofStep(token, lifeline) }))
      .filter(({ validators }) => validators.length > 0);
    const checks = { declared, steps, validating };
    this.byLifeline.set(lifeline, checks);
    return checks;
  }

  private ofStep(token: Token, { handlers }: Lifeline): Validator[] {
    let validators = this.known.get(token);
    if (!validators) {
      const own = handlers.find((one) => one.token === token);
      this.known.set(token, (validators = own ? this.ofHandler(own) : this.ofLibrary(token)));
    }
    return validators;
  }

  /** What holds of the request where the search arrived at it. */
  boundsAt(lifeline: Lifeline, handler: Handler, arrival: State): Bound[] {
    const validators = this.on(lifeline, handler);
    const all = validators.flatMap(({ shape }) => shape.bounds);
    if (!validators.some(({ isDeferred }) => isDeferred)) return all;
    const states = [...statesFrom(arrival)];
    // `matchedData` gives only the fields that a chain names, and that passed.
    if (states.some(({ node }) => node.call?.name === 'matchedData')) {
      const [part, field] = arrival.path.keys;
      const isNamed = all.some(({ fields }) => fields[0] === part && (fields[1] ?? field) === field);
      return isNamed || !field ? all : [{ fields: [...arrival.path.keys], limit: HARMLESS }];
    }
    if (this.heedsErrors(lifeline, handler, states)) return all;
    return validators.flatMap(({ shape, isDeferred }) => (isDeferred ? [] : shape.bounds));
  }

  private heedsErrors({ handlers }: Lifeline, handler: Handler, states: State[]): boolean {
    const isProof = ({ fields }: Fact): boolean => fields[0] === CHAIN_ERRORS;
    const refuses = (before: Handler): boolean =>
      this.earlier.checksOf(before).some(isProof) ||
      // In a loop over the chains, no one check holds at the end.
      callsIn(before).some((call) => call.name === 'isEmpty' && call.frame.fn.code[call.id]?.loop !== NO_LOOP);
    return (
      handlers.slice(0, handlers.indexOf(handler)).some(refuses) ||
      states.some(({ node, guard }) => this.guards.at(node.frame, guard)?.some(isProof))
    );
  }

  private ofLibrary(token: Token): Validator[] {
    if (!(token instanceof LibraryToken) || !token.call) return [];
    const { call, api } = token;
    if (api.base?.module === 'express-validator#Chain')
      return [{ shape: this.reader.readToken(token), isDeferred: true }];
    return call.rows
      .flatMap(({ validates }) => Object.entries(validates ?? {}))
      .flatMap(([fields, endpoint]) =>
        optionsAt(call, endpoint, this.guards.folder).map(({ value }) => ({
          shape: under(fields.split('.').filter(Boolean), this.reader.read(value)),
        })),
      );
  }

  /** What the guards at `next()` cannot show: schemas that are applied in loops, in callbacks or if they are given. */
  private ofHandler(handler: Handler): Validator[] {
    const calls = callsIn(handler);
    const chains = calls
      .filter(({ name, apis }) => name === 'run' && apis.some(({ library }) => library === 'express-validator'))
      .flatMap(({ receiver }) => receiver?.tokens ?? [])
      .flatMap((token) => this.ofLibrary(token));
    const validations = calls.flatMap((call) => {
      const validation = validationAt(call, this.reader);
      return validation && (!validation.how.passes || this.canRefuse(handler)) ? [{ ...validation, call }] : [];
    });
    if (validations.length === 0) return chains;

    const { folder } = this.guards;
    const direct = validations
      .filter(({ call, how }) => !how.passes || isOptional(call))
      .flatMap(({ data, shape }) =>
        shape.bounds.map((bound) => ({ bound, places: placesOf(data, bound.fields, folder) })),
      )
      .flatMap(({ bound, places }) =>
        places.filter(({ root }) => isRequest(root)).map(({ fields }) => ({ ...bound, fields: [...fields] })),
      );
    // `validate({ body: Profile, query: Paging })` means the same however it is written inside.
    const keyed = settingsOf(handler).map((node) =>
      keeping((field) => REQUEST_PARTS.includes(field), this.reader.read(node)),
    );
    const shape = allOf(keyed);
    const bounds = [...direct, ...shape.bounds.filter(({ fields }) => fields.length > 0)].filter(
      ({ isOfOutput }) => !isOfOutput,
    );
    return [...chains, { shape: { bounds, tests: shape.tests.filter(({ fields }) => fields.length > 0) } }];
  }

  /** Whether it goes on only under some condition. */
  private canRefuse(handler: Handler): boolean {
    const passes = callsIn(handler).filter(({ rows, args }) => rows.some((row) => row.continues) && args.length === 0);
    return passes.every(({ frame, guard }) => {
      for (let step = frame.fn.guards[guard]; step && step.kind !== 'always'; step = frame.fn.guards[step.parent])
        if (step.kind === 'truthy' || step.kind === 'falsy') return true;
      return false;
    });
  }
}

const callsIn = (handler: Handler): Call[] => framesOf(handler).flatMap(({ calls }) => calls);

/** `if (schemas.body) …` */
const isOptional = ({ frame, guard }: Call): boolean => frame.fn.guards[guard]?.kind === 'truthy';

/** The arguments of the factory that made the handler. */
function settingsOf({ frames }: Handler): Node[] {
  const factories = new Set(
    frames.flatMap((frame) => [frame, ...frame.callees.map(({ callee }) => callee)]).map(({ parent }) => parent),
  );
  return [...factories].flatMap((factory) =>
    factory?.closure instanceof FunctionToken && factory.callers.length === 1
      ? (factory.callers[0]?.args ?? []).flatMap((arg) => arg ?? [])
      : [],
  );
}
