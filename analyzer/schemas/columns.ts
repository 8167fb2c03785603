/** How much text each column of a table takes, as the project's models and migrations say. */
import { join } from 'node:path';
import { callsBehind, fieldAt, fieldsOf, libraryValue, literalOf, numberOf, singlesIn } from '../evaluate/constants.js';
import type { Machine } from '../evaluate/machine.js';
import { tableNamed, tableOfValue } from '../evaluate/records.js';
import type { LibraryCall, Value } from '../evaluate/values.js';
import { Obj, Unknown } from '../evaluate/values.js';
import type { Node, Primitive } from '../ir.js';
import { nodesIn } from '../ir.js';
import { ATTRIBUTES } from '../models/orms.js';
import type { ApiPath } from '../models/row.js';
import { DEFINITIONS } from '../models/stores.js';
import type { Site } from '../project/site.js';

/** `maxLength` is 0 for a column that holds no text of the client's choosing. */
export interface Column {
  maxLength: number;
  boundAt?: Site;
  /** Mongoose checks it only where a whole document is saved. */
  isCheckedOnSave?: boolean;
}

/** The length of knex's `string` and of Sequelize's `STRING`. */
const USUAL_VARCHAR = 255;
/** That of Prisma's `String` on MySQL. */
const PRISMA_ON_MYSQL = 191;
const NOT_TEXT = /^(?:uuid|(?:big|small)?int(?:eger)?|number|float|boolean|date|timestamp|enum)$/i;
const PRISMA_FILES = ['{,prisma/,prisma/*/,src/**/}*.prisma'];

export class Columns {
  private tables: Map<string, Column> | undefined = undefined;

  constructor(private readonly m: Machine) {}

  /** `method` is the one that writes to it. */
  of(table: string, field: string, method: string): Column | undefined {
    const column = (this.tables ?? this.read()).get(`${table}.${field}`);
    return column?.isCheckedOnSave && !/^(?:save|create|insertMany)$/.test(method) ? undefined : column;
  }

  private read(): Map<string, Column> {
    const { m } = this;
    const calls = (api: ApiPath): LibraryCall[] =>
      [...m.seen.calls].flatMap(([{ lineage }, made]) =>
        m.catalogue.declare(api).some((one) => lineage.includes(one)) ? made : [],
      );
    this.tables = new Map();
    for (const {
      args: [name, fields],
      api,
    } of calls(`{${DEFINITIONS.drizzle},${DEFINITIONS.model}}`))
      this.addAll(tableNamed(literalOf(name) ?? ''), fieldAt(fields, ATTRIBUTES) ?? fields, api.library === 'mongoose');
    for (const { receiver, args } of calls(DEFINITIONS.init)) this.addAll(tableOfValue(receiver), args[0], false);
    for (const {
      callee,
      args: [prototype, field],
      site,
    } of calls(DEFINITIONS.decorator)) {
      const { args = [], api } = libraryValue(callee)?.call ?? {};
      const maxLength = Math.min(...args.map(lengthOf));
      this.add(tableOfValue(prototype), literalOf(field), {
        maxLength,
        boundAt: site,
        isCheckedOnSave: api?.name === 'Prop',
      });
    }
    this.readMigrations();
    this.readPrisma();
    return this.tables;
  }

  private addAll(table: string | undefined, fields: Value, isCheckedOnSave: boolean): void {
    for (const [field, { value, site }] of fields instanceof Obj ? fieldsOf(fields) : [])
      this.add(table, field, { maxLength: lengthOf(value), boundAt: site, isCheckedOnSave });
  }

  /** A column that is described twice has been widened, for all that is known. */
  private add(table: string | undefined, field: string | undefined, column: Column): void {
    const key = `${table}.${field}`;
    if (column.maxLength >= (this.tables?.get(key)?.maxLength ?? 0)) this.tables?.set(key, column);
  }

  /** Nothing calls a migration of knex's, so it is read as it is written: `createTable('notes', (t) => t.string('title', 80))`. */
  private readMigrations(): void {
    const constant = (node: Node | undefined): Primitive => (node?.op === 'const' ? node.value : undefined);
    for (const module of this.m.loader.modules.values()) {
      const { functions } = module.source.ir;
      const calls = /migrat/i.test(module.source.path) ? functions.flatMap(({ body }) => nodesIn(body, 'call')) : [];
      for (const {
        name,
        args: [table, builder],
      } of calls) {
        if (!/^(?:createTable\w*|alterTable|table)$/.test(name) || builder?.op !== 'function') continue;
        const code = module.code(builder.id);
        for (const call of nodesIn(code.ir.body, 'call')) {
          const [field, length = USUAL_VARCHAR] = call.args.map(constant);
          const maxLength = call.name === 'string' ? Number(length) : NOT_TEXT.test(call.name) ? 0 : Infinity;
          if (maxLength < Infinity || /^(?:text|jsonb?|specificType)$/.test(call.name))
            this.add(tableNamed(String(constant(table))), String(field), { maxLength, boundAt: code.siteOf(call) });
        }
      }
    }
  }

  private readPrisma(): void {
    const { project, unit } = this.m;
    const paths = project.files.glob(PRISMA_FILES, { cwd: unit.folder });
    const text = paths.map((path) => project.files.textOrSkip(join(unit.folder, path), () => undefined)).join('\n');
    const usual = /provider\s*=\s*"mysql"/.test(text) ? PRISMA_ON_MYSQL : Infinity;
    let table: string | undefined;
    for (const line of text.split('\n')) {
      const [first = '', second = ''] = line.trim().split(/\s+/);
      const [, native, length] = /@db\.(\w+)(?:\((\d+))?/.exec(line) ?? [];
      if (first === 'model' && line.includes('{')) table = tableNamed(second);
      else if (first === '}') table = undefined;
      else if (table && /^String\??$/.test(second))
        this.add(table, first, {
          maxLength: native ? Number(length ?? (NOT_TEXT.test(native) ? 0 : Infinity)) : usual,
        });
      else if (table && /^(?:Int|BigInt|Float|Decimal|Boolean|DateTime)\??$/.test(second))
        this.add(table, first, { maxLength: 0 });
    }
  }
}

/** Of a column's type, or of its options. */
function lengthOf(given: Value): number {
  if (typeof given === 'string') return NOT_TEXT.test(given) ? 0 : Infinity;
  if (given instanceof Obj) {
    const [most] = singlesIn(['length', 'maxlength', 'maxLength'].map((key) => fieldAt(given, key)));
    const type = fieldAt(given, 'type');
    if (given.kind !== 'object') return Infinity;
    return fieldAt(given, 'enum') ? 0 : (numberOf(most) ?? (type instanceof Obj ? Infinity : lengthOf(type)));
  }
  if (!(given instanceof Unknown)) return Infinity;
  const maker = [...callsBehind(given)].at(-1);
  const name = maker?.api.name ?? given.key;
  if (NOT_TEXT.test(name)) return 0;
  const written = maker?.args.map((arg) => numberOf(fieldAt(arg, 'length') ?? arg)).find(Boolean);
  return /^(?:STRING|CHAR|varchar|char)$/.test(name)
    ? (written ?? (/^[A-Z]/.test(name) ? USUAL_VARCHAR : Infinity))
    : Infinity;
}
