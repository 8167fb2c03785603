/** Goes on with a search from where stored text is read, to each request that saves its input in the same field. */
import { isIndex } from '../evaluate/constants.js';
import type { Machine } from '../evaluate/machine.js';
import { KEY_PREFIX, mayHold, tableNamed } from '../evaluate/records.js';
import type { Saved } from '../evaluate/records.js';
import type { Origin, Unknown } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import { DEEP, MAX_DOUBT } from '../models/limit.js';
import { CODE, PATH_FORMS, PATTERN, TEXT } from '../models/traits.js';
import { byText } from '../project/disk.js';
import type { Site } from '../project/site.js';
import { Columns } from '../schemas/columns.js';
import { after, precede, subsumes } from './flow.js';
import type { Flow } from './flow.js';
import type { Input, Inputs } from './inputs.js';
import { Path } from './path.js';
import type { Arrival, Search } from './search.js';
import type { State } from './steps.js';
import { firstState } from './steps.js';

/** A stored number or list is not followed. */
const OF_TEXT = TEXT | PATTERN | CODE | PATH_FORMS;

interface Field {
  table: string;
  /** From the record down. */
  keys: string[];
}

/** The fields that a path into a result may mean: one of its own table's, or of a table that is joined to it. */
function fieldsRead({ table, fields = [] }: Origin, path: Path): Field[] {
  const all = [...fields, ...path.keys].map((key) => (isIndex(key) ? ELEMENT : key));
  const fromAField = (keys: string[]): string[] => (keys[0] === ELEMENT ? keys.slice(1) : keys);
  const keys = table?.startsWith(KEY_PREFIX) ? all.filter((key) => key !== ELEMENT) : fromAField(all);
  if (!table || keys.length === 0 || keys.includes(DEEP)) return [];
  const joined = keys.slice(0, -1).map((key, at) => ({ table: tableNamed(key), keys: fromAField(keys.slice(at + 1)) }));
  return [{ table, keys }, ...joined].filter((field) => field.keys.length > 0);
}

/** Where a record's field holds JSON that was made from an object, that object. */
function serialisedIn({ inflows }: Unknown, field: string): Unknown | undefined {
  const [only, another] =
    inflows.find((inflow) => inflow.kind === 'holds' && inflow.key === field)?.from?.inflows ?? [];
  return only?.kind === 'effect' && only.effect === 'serialised' && !another ? only.from : undefined;
}

export class StoredText {
  private readonly columns: Columns;
  private readonly known = new Map<Saved, Map<string, Arrival[]>>();
  private readonly writes = new Map<string, [Flow, Written[]][]>();

  constructor(
    private readonly m: Machine,
    private readonly search: Search,
    private readonly sources: Inputs,
  ) {
    this.columns = new Columns(m);
  }

  inputsAt(read: Arrival): Input[] {
    const { origin, state } = read;
    if (origin.kind !== 'stored' || !(state.wanted & OF_TEXT)) return [];
    const inputs = fieldsRead(origin.origin, state.path).flatMap((field) =>
      this.writesOf(field, state).flatMap(({ input, site }) =>
        this.sources.readBack(input, read, { site, field: `${field.table}.${field.keys[0]}`, source: field.keys }),
      ),
    );
    return origin.origin.isOfSomeRow ? inputs.map((input) => ({ ...input, doubt: MAX_DOUBT })) : inputs;
  }

  /** A field is read in many places, and in few ways. */
  private writesOf(field: Field, state: State): Written[] {
    const { flow, wanted } = state;
    const question = JSON.stringify([field, wanted & OF_TEXT, flow.fields]);
    const answers = this.writes.get(question) ?? [];
    const known = answers.find(
      ([other]) => other.boundAt === flow.boundAt && subsumes(other, flow) && subsumes(flow, other),
    );
    if (known) return known[1];
    const all = (this.m.seen.saved.get(field.table) ?? []).flatMap((saved) => this.savedIn(saved, field, state));
    const strongest = strongestOf(all);
    this.writes.set(question, [...answers, [flow, strongest]]);
    return strongest;
  }

  private savedIn(saved: Saved, { table, keys }: Field, { wanted: all, flow }: State): Written[] {
    const wanted = all & OF_TEXT;
    const [field = ''] = keys;
    const column = this.columns.of(table, field, saved.method);
    if (column?.maxLength === 0 || !mayHold(saved.data, field)) return [];
    const object = flow.fields?.length ? serialisedIn(saved.data, field) : undefined;
    const start = object
      ? firstState(object, Path.of(flow.fields ?? []), wanted)
      : firstState(saved.data, Path.of(keys), wanted);
    const later = precede({ ...flow, fields: undefined, tags: [] }, column);
    return this.arrivalsOf(saved, start).flatMap((arrival) =>
      this.sources
        .of({ ...arrival, state: { ...arrival.state, flow: after(arrival.state.flow, later) } })
        .filter(({ lifeline }) => lifeline.kind !== 'export')
        .map((input) => ({
          input: { ...input, context: this.search.contexts.at(saved, input.lifeline) },
          site: saved.site,
        })),
    );
  }

  /** Text is followed through one store: what is copied from table to table is not. */
  private arrivalsOf(saved: Saved, start: State): Arrival[] {
    const known = this.known.get(saved) ?? new Map<string, Arrival[]>();
    const question = [start.value === saved.data, start.wanted, ...start.path.keys].join();
    this.known.set(saved, known);
    if (!known.has(question)) {
      const { arrivals, isComplete } = this.search.from(start, saved);
      if (!isComplete) this.m.leaveUndecided(saved.site, 'the search for what is saved here ran out of steps');
      known.set(
        question,
        arrivals.filter(({ origin }) => origin.kind === 'input'),
      );
    }
    return known.get(question) ?? [];
  }
}

interface Written {
  input: Input;
  site: Site;
}

/** Of the writes that are alike in access, doubt and characters, the largest says all that the others would. */
function strongestOf(all: Written[]): Written[] {
  const keyOf = ({ input }: Written): string => [input.context?.access, input.doubt, input.alphabet].join();
  const ranked = all.toSorted(
    (a, b) => Math.sign(a.input.bytes - b.input.bytes) || byText(b.input.lifeline.name, a.input.lifeline.name),
  );
  return [...new Map(ranked.map((one) => [keyOf(one), one])).values()];
}
