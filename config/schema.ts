/** What a configuration may say. Only imported when there is one, since zod is slow to load. */
import { z } from 'zod';
import { ACCESS_LEVELS, LEVELS } from '../analyzer/result.js';
import { THRESHOLDS } from '../analyzer/severity.js';
import { triageConfig } from '../classifier/triage/ignores.js';
import { GROWTHS, OPEN_RULES } from '../rules/custom-sinks.js';
import { RULES } from '../rules/index.js';
import { parseSize, SIZE } from './size.js';

const level = z.enum(LEVELS);
const path = z.string().min(1, 'must not be empty');
const milliseconds = z.number().positive('must be above zero');

const NO_SIZE = 'must be a size above zero, such as 4096, "100kb" or "5mb"';
const size = z
  .union([z.number(), z.string().regex(SIZE, NO_SIZE)], NO_SIZE)
  .transform((written) => parseSize(String(written)) ?? 0)
  .pipe(z.number().positive(NO_SIZE));

const api = z
  .string()
  .regex(
    /^(?:\*:[\w$]+|[@\w][\w@./~-]*:(?:[\w$]+|\(\))?(?:\.[\w$]+|\(\))*)$/,
    'must be MODULE:MEMBER, as in "my-lib:parse" or "my-lib:Client().run", or "*:name" for any function of that name',
  )
  .describe('MODULE:MEMBER, where () is the result of a call or of new; or *:NAME for any function of that name.');

const operand = z
  .string()
  .regex(/^(?:this|last|\*|\d)(?:\.[\w$-]+|\[\])*$/, 'must name a value of the call, as "0", "1.text" or "this" do')
  .describe('An argument by its index, last, * or this; then any .field or [] for an element.');

const loginRequest = z.strictObject({
  method: z
    .string()
    .regex(/^[A-Z]+$/)
    .optional()
    .describe('POST, if not given.'),
  path: z.string().regex(/^\//).describe('With any query. It goes to the server that was started, and to no other.'),
  headers: z.record(z.string(), z.string()).optional(),
  json: z.unknown().optional().describe('A body, sent as JSON.'),
  form: z.record(z.string(), z.string()).optional().describe('A body, sent as a form.'),
});

const source = z.strictObject({
  api,
  input: z
    .string()
    .regex(
      /^(?:result|(?:\d|last)(?:\.[\w$-]+)*\(\d\))$/,
      'must be "result", or a parameter of a callback, as in "1(0)"',
    )
    .describe('result, or 1(0) for parameter 0 of the handler that is argument 1.'),
  size: size.optional().describe('The largest input; 1 MiB if not given.'),
});

const sink = z.strictObject({
  api,
  rule: z.enum(OPEN_RULES).describe('The rule to report it under, which decides what the client must control.'),
  input: operand.optional(),
  handler: z.enum(['event-loop', 'worker-pool']).optional(),
  cost: z
    .strictObject({ ms: milliseconds, size, growth: z.enum(GROWTHS).optional() })
    .optional()
    .describe('One measurement: input of this size takes this long. Without it, the stall has no limit.'),
});

const sanitiser = z.strictObject({
  api,
  kind: z
    .enum(['cleans', 'tests', 'asserts'])
    .optional()
    .describe('cleans: its result is harmless. tests, asserts: its first argument is, if it returns true, or at all.'),
});

export const configSchema = z
  .strictObject({
    $schema: z.string(),
    ignore: z.array(path).describe('Globs of files and folders to leave out, from the folder of this file.'),
    entryPoints: z.array(path).describe('Files to scan even where they look like tests or git ignores them.'),
    rules: z
      .strictObject(
        Object.fromEntries(
          RULES.map(({ id, title }) => [
            id,
            z
              .enum(['off', ...LEVELS])
              .optional()
              .describe(title),
          ]),
        ),
      )
      .describe('Switches a rule off, or sets the severity of its medium and high findings.'),
    thresholds: z
      .strictObject({ medium: milliseconds.default(THRESHOLDS.medium), high: milliseconds.default(THRESHOLDS.high) })
      .refine(({ medium, high }) => medium <= high, 'must not put medium (100 by default) above high (1000 by default)')
      .describe('The stalls, in milliseconds, at which each severity starts.'),
    inputSizes: z
      .strictObject({
        head: size.describe("The URL and headers, in place of Node's 16 KiB."),
        body: size.describe('A ceiling on request bodies, such as that of a proxy.'),
        upload: size.describe('A ceiling on uploaded files.'),
        message: size.describe('A ceiling on messages.'),
        argument: size.describe("An argument to a library's export, in place of 1 MiB."),
        stored: size.describe('As --stored-size.'),
      })
      .partial(),
    minSeverity: level.describe('As --min-severity.'),
    minConfidence: level.describe('As --min-confidence.'),
    failOn: z.enum([...LEVELS, 'never']).describe('As --fail-on.'),
    failFor: z.enum(ACCESS_LEVELS).describe('As --fail-for.'),
    requireCoverage: z.boolean().describe('As --require-coverage.'),
    deps: z.boolean().describe('As --deps.'),
    baseline: path.describe('As --baseline, from the folder of this file.'),
    confirm: z
      .strictObject({
        start: path.describe("The shell command that starts the server, in place of its package's start script."),
        env: z.record(z.string(), z.string()).describe('Variables for the target, which inherits none but PATH.'),
        headers: z.record(z.string(), z.string()).describe('Sent with every request, such as a login.'),
        build: path.describe('The shell command that builds the package, in its copy, before it is started.'),
        login: z.array(loginRequest).describe('Requests that log in, sent in turn after each start.'),
      })
      .partial()
      .describe('How --confirm runs the server. Nothing is run without that flag.'),
    sources: z.array(source).describe("Functions that hand over a client's input."),
    sinks: z.array(sink).describe('Functions that input can make slow.'),
    sanitisers: z.array(sanitiser).describe('Functions that make input harmless.'),
    triage: triageConfig.describe('Advisories that triage leaves out, each with its reason.'),
  })
  .partial()
  .meta({ title: 'ehp-scan configuration' });

export type ConfigData = z.output<typeof configSchema>;

export const jsonSchema = (): object => z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' });
