/** Makes an attempt's samples into values, and adds to them what the code turns out to read. */
import { bufferOf } from '../concrete/builtins/bytes.js';
import { NONE, Thing } from '../concrete/things.js';
import type { Field, Key, Value } from '../concrete/things.js';
import type { World } from '../concrete/world.js';
import { SYMBOL } from '../evaluate/values.js';
import type { Sample } from '../result.js';
import { dataOf, fieldsOf, isAbsent, itemsOf, literalOf, spell, spellBytes } from '../samples.js';
import { ABSENT, formInside } from './attempt.js';
import type { Attempt, Form } from './attempt.js';

/** Gives a sample for a part or a field that an attempt lacks. */
export type Filler = (form: Form, name: string) => Sample;

/** A walk along fields would otherwise be given new ones for ever. */
const MOST_FILLED = 48;

/** No data has these: the language asks for them, or the code does to see what kind of object it has. */
const isOfTheLanguage = (key: string): boolean =>
  key in Object.prototype || /^(?:then|toJSON|prototype|_.*)$/.test(key) || key.startsWith(SYMBOL);

class OpenRecord extends Thing {
  constructor(
    proto: Thing,
    private readonly fill: (key: string) => Value,
  ) {
    super(proto);
  }

  override own(key: Key): Field | typeof NONE {
    const known = super.own(key);
    const value = known === NONE && typeof key === 'string' ? this.fill(key) : undefined;
    if (value === undefined) return known;
    this.put(key, value);
    return value;
  }
}

export class Supply {
  /** Makes an instance like the one whose method is called. */
  construct: ((args: Value[]) => Value) | undefined = undefined;
  private readonly values = new Map<string, Value>();
  private filled = 0;

  /** With no filler, what the attempt lacks is missing. */
  constructor(
    private readonly world: World,
    readonly attempt: Attempt,
    private readonly count: number,
    private readonly filler?: Filler,
  ) {}

  part(name: string): Value {
    const { entry, parts } = this.attempt;
    const form = entry.formOf(name);
    if (!this.values.has(name)) this.values.set(name, this.valueOf((parts[name] ??= this.fill(form, name)), form, 0));
    return this.values.get(name);
  }

  private fill(form: Form, name: string): Sample {
    return this.filler && this.filled++ < MOST_FILLED ? this.filler(form, name) : ABSENT;
  }

  private valueOf(sample: Sample, form: Form, copy: number): Value {
    const { world, count } = this;
    const inner = ([item, own]: [Sample, number]): Value => this.valueOf(item, formInside(form), own);
    world.meter.toil(4);
    switch (sample.kind) {
      case 'literal':
        return literalOf(sample.code, copy);
      case 'text':
        return spell(sample.pieces, count, copy);
      case 'bytes':
        return this.bytes(spellBytes(sample.pieces, count, copy), sample);
      case 'list':
        return world.list(itemsOf(sample, count, copy).map(inner));
      case 'record':
        return this.record(sample, form, copy);
      case 'json': {
        const text = dataOf(sample, count) as string;
        world.parsed.set(text, () => this.valueOf(sample.items[0] as Sample, 'data', copy));
        return form === 'bytes' ? this.bytes(Buffer.from(text), sample) : text;
      }
      case 'instance':
        return this.construct?.(itemsOf(sample, count, copy).map(inner));
      case 'callback':
        return world.native(() => undefined);
    }
  }

  private bytes(bytes: Buffer, sample: Sample): Value {
    const view = Uint8Array.from(bytes);
    this.world.sources.set(view.buffer, { source: sample, offset: 0 });
    return bufferOf(this.world, view);
  }

  private record(sample: Sample & { kind: 'record' }, form: Form, copy: number): Value {
    const inside = formInside(form);
    const made = new OpenRecord(this.world.prototypeOf('Object'), (key) => {
      // A library's caller who passes `{ length: 1e9 }` asks for that much.
      const isOpen = this.filler && !isOfTheLanguage(key) && !(key === 'length' && form === 'any');
      if (!isOpen || key in sample.fields || this.filled >= MOST_FILLED) return undefined;
      const field = (sample.fields[key] = this.fill(inside, key));
      return isAbsent(field) ? undefined : this.valueOf(field, inside, copy);
    });
    for (const [key, field, own] of fieldsOf(sample, this.count, copy)) made.put(key, this.valueOf(field, inside, own));
    return made;
  }
}
