import { directInput, HOLE, Path, Pattern, placeOf, TEXT } from '../../analyzer/query/index.js';
import type { Context, Input, Site, Stall, Value } from '../../analyzer/query/index.js';
import { ANY_CHARACTER } from '../../analyzer/regex/alphabet.js';
import { slowInputWithin, stallMs } from '../../analyzer/regex/cost.js';
import { mayBeSlow } from '../../analyzer/regex/plain.js';
import type { RegexQuestion, SlowVerdict, Verdict } from '../../analyzer/regex/judge.js';
import { HIGH_MS, MEDIUM_MS } from '../../analyzer/severity.js';
import { expressApp } from '../rule.js';
import type { Rule } from '../rule.js';
import { collapsedIn } from './collapsed.js';
import { handedOut, HANDING } from './handed-out.js';
import { sourceAfter } from './prefixed.js';
import { runsIn, SINKS } from './runs.js';
import type { Run } from './runs.js';

/** Few regexes are suspects, and a stall hangs on each, so the search for their input is given more steps. */
const EFFORT = 4;
const GROWTH = ['', 'linear', 'quadratic', 'cubic'];
/** The size at which a regex that no input reaches is priced. */
const NOMINAL_BYTES = 100 * 1024;

export const redos: Rule = {
  id: 'redos',
  title: 'Slow regex on input',
  reports:
    'A regex whose running time grows faster than its subject, at the call that runs it on input. A regex that a ' +
    'library only exports is reported where it is written. With `--min-severity low`, so are slow regexes that no ' +
    'known input reaches. A function that a library keeps in a table or a class, and that no export was seen to call, ' +
    "is taken to get its caller's input. Its lifeline is named `inner function`, and the confidence is lower.",
  harm:
    'V8 matches by backtracking. Where a pattern can match the same text in several ways, or is tried again from ' +
    'every position, a subject that almost matches makes it try them all, and nothing else runs meanwhile. The ' +
    'estimate is the number of steps on the slowest subject that fits the size, and the characters, that the input ' +
    'can have. A length limit tames a polynomial regex; an exponential one is slow on a few dozen characters.',
  advice:
    'Rewrite the pattern so that there is one way to match any text: anchor it, make neighbouring parts match ' +
    'different characters, and do not repeat a group that repeats itself. Or check the length before the regex runs.',
  defence: 'dispersion',
  example: {
    slow: expressApp(
      '',
      String.raw`
app.get('/tags', (req, res) => {
  res.json(/^(\w+,?)+$/.test(req.query.tags));
});`,
    ),
    mended: expressApp(
      '',
      String.raw`
app.get('/tags', (req, res) => {
  res.json(/^\w+(?:,\w+)*,?$/.test(req.query.tags));
});`,
    ),
  },
  sinks: [...SINKS, HANDING],
  concernsLibraries: true,

  async detect(context) {
    const { program, argumentBytes, wantsLow } = context;
    const asked: Promise<Stall[]>[] = [];
    const reached = new Set<string>();
    const open = new Map<Site, Run['patterns']>();
    for (const { call, subject, patterns } of runsIn(program)) {
      const suspects = patterns.filter(({ pattern, repeated }) => mayBeSlow(pattern.source, pattern.flags, repeated));
      if (suspects.length === 0) continue;
      const wasOpen = program.undecided.has(call.site);
      const inputs = program.inputs(call, subject, TEXT, Path.EMPTY, EFFORT);
      if (program.undecided.has(call.site) && (!wasOpen || open.has(call.site)))
        open.set(call.site, [...(open.get(call.site) ?? []), ...suspects]);
      for (const { pattern, repeated } of inputs.length > 0 ? suspects : []) {
        reached.add(keyOf(pattern));
        for (const source of new Set(inputs.map(({ prefix }) => sourceAfter(prefix, pattern, repeated)))) {
          const alike = inputs.filter(({ prefix }) => sourceAfter(prefix, pattern, repeated) === source);
          asked.push(judge(context, call.site, pattern, repeated, alike, subject, source));
        }
      }
    }
    for (const { pattern, lifeline, doubt } of handedOut(program)) {
      if (reached.has(keyOf(pattern))) continue;
      reached.add(keyOf(pattern));
      const source = { part: 'argument' as const, path: ['0'] };
      const input = directInput(lifeline, argumentBytes, "the assumed size of a library's argument", source);
      asked.push(judge(context, pattern.site, pattern, false, [{ ...input, doubt }]));
    }
    for (const pattern of wantsLow ? program.patterns() : [])
      if (!reached.has(keyOf(pattern))) asked.push(judge(context, pattern.site, pattern, false, []));
    const stalls = (await Promise.all(asked)).flat();
    for (const [site, suspects] of open) await explainUndecided(context, site, suspects, stalls);
    return stalls;
  },
};

/** Where the search for input ran out, that matters only for a regex that is slow, and not yet reported. */
async function explainUndecided(
  { program, regexes }: Context,
  site: Site,
  suspects: Run['patterns'],
  stalls: Stall[],
): Promise<void> {
  if (stalls.some((stall) => stall.site === site && stall.ms >= HIGH_MS)) return program.settle(site);
  for (const { pattern, repeated } of suspects) {
    const verdict = await regexes.judge({
      source: pattern.source,
      flags: pattern.flags,
      repeated,
      alphabet: ANY_CHARACTER,
    });
    if (verdict.kind === 'undecided') return;
    if (verdict.kind !== 'slow') continue;
    const { problem, advice } = describe(site, pattern, verdict, NOMINAL_BYTES);
    return program.settle(site, `redos: ${problem}, and whether input reaches it is undecided. ${advice}`);
  }
  program.settle(site);
}

function keyOf({ site, source }: Pattern): string {
  const { file, line, column } = placeOf(site);
  return `${file}:${line}:${column} ${source}`;
}

async function judge(
  context: Context,
  site: Site,
  pattern: Pattern,
  repeated: boolean,
  inputs: Input[],
  subject?: Value,
  source = pattern.source,
): Promise<Stall[]> {
  const { flags } = pattern;
  const stalls: Stall[] = [];
  // A lifeline that can send any character gains nothing by its narrower ways in.
  const free = inputs.filter(({ alphabet }) => alphabet === ANY_CHARACTER);
  const isOutdone = ({ lifeline, bytes }: Input): boolean =>
    free.some((other) => other.bytes >= bytes && (other.lifeline === lifeline || lifeline.kind === 'export'));
  const telling = inputs.filter((input) => input.alphabet === ANY_CHARACTER || !isOutdone(input));
  for (const alphabet of new Set(inputs.length > 0 ? telling.map((input) => input.alphabet) : [ANY_CHARACTER])) {
    const verdict = await verdictOn(context, { source, flags, repeated, alphabet }, subject);
    if (verdict.kind === 'undecided') context.program.leaveUndecided(site, `${shown(pattern)}: ${verdict.reason}`);
    if (verdict.kind !== 'slow') continue;
    if (inputs.length === 0) {
      const headline = 'No known input reaches this regex';
      stalls.push({ ...describe(site, pattern, verdict, NOMINAL_BYTES), atMost: 'low', headline });
    }
    for (const cause of inputs.filter((input) => input.alphabet === alphabet))
      stalls.push({ ...describe(site, pattern, verdict, cause.bytes), cause });
  }
  return stalls;
}

/** Where earlier calls spoil the slow input, looks for one that does without what they collapse. */
async function verdictOn(context: Context, question: RegexQuestion, subject: Value): Promise<Verdict> {
  const verdict = await context.regexes.judge(question);
  if (verdict.kind !== 'slow' || !subject) return verdict;
  const alphabet = question.alphabet & ~collapsedIn(subject, verdict.slowInput);
  return alphabet === question.alphabet ? verdict : verdictOn(context, { ...question, alphabet }, subject);
}

function describe(site: Site, pattern: Pattern, verdict: SlowVerdict, bytes: number): Stall {
  const { degree } = verdict;
  const growth = degree === 'exponential' ? degree : (GROWTH[degree] ?? `degree-${degree} polynomial`);
  const isElsewhere = pattern.site.module !== site.module || placeOf(pattern.site).line !== placeOf(site).line;
  return {
    site,
    handler: 'event-loop',
    growth,
    ms: stallMs(verdict, bytes),
    msAt: (bytes) => stallMs(verdict, bytes),
    problem: `${shown(pattern)} takes ${growth} time`,
    advice: adviceFor(pattern, verdict),
    doubt: Number(pattern.source.includes(HOLE)),
    mendedAt: pattern.site,
    related: isElsewhere ? [{ site: pattern.site, note: 'the regex is defined here' }] : [],
    regex: { source: pattern.source, flags: pattern.flags, degree, slowInput: slowInputWithin(verdict, bytes) },
  };
}

function shown({ source, flags }: Pattern): string {
  const known = source.replaceAll(HOLE, '…');
  return `/${known.length > 60 ? `${known.slice(0, 59)}…` : known}/${flags}`;
}

function adviceFor({ source }: Pattern, verdict: SlowVerdict): string {
  const rewrite = /^(?:\^\\s[+*]\|)?\\s[+*]\$$/.test(source)
    ? 'Use `trim()` or `trimEnd()`'
    : 'Rewrite the pattern so that there is only one way to match any text';
  const safeLength = [10_000, 5000, 2000, 1000, 500, 200, 100].find(
    (length) => stallMs(verdict, length) < MEDIUM_MS / 10,
  );
  if (safeLength === undefined) return `${rewrite}. No sensible length limit helps.`;
  return `${rewrite}, or refuse input of more than ${safeLength} characters before this line.`;
}
