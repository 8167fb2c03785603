import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { Cache } from '../cache/cache.js';
import { revisionOf } from '../cache/revision.js';
import { canHold } from './characters.js';
import { parsePattern, type Pattern } from './pattern.js';
import { BRIEF_FUZZING, installedBinary, NoAnswer, Recheck } from './recheck.js';
import { AttackSearch } from './search.js';
import { withoutSetSyntax } from './set-syntax.js';
import { isPlainlyLinear, suspect, type Suspicion } from './suspicion.js';
import type { Judge, RegexQuestion, UndecidedVerdict, Verdict } from './verdict.js';

export type { RegexQuestion, SlowVerdict, Verdict } from './verdict.js';

/** On a longer pattern recheck can only fuzz, for many seconds a pattern. */
const LONGEST_FOR_RECHECK = 400;

const LINEAR: Verdict = { kind: 'linear' };
const undecided = (reason: string): UndecidedVerdict => ({ kind: 'undecided', reason });

/** Says whether a pattern can take more than linear time, and on what input. */
export class RegexJudge implements Judge {
  private readonly verdicts = new Map<string, Verdict | Promise<Verdict>>();
  private readonly cache?: Cache;
  private recheck?: Recheck;

  constructor({ cacheFolder }: { cacheFolder?: string }) {
    if (cacheFolder === undefined) return;
    this.cache = new Cache(join(cacheFolder, 'regex'), revisionOf('analyzer/regex'));
    this.cache.sweep();
  }

  async judge(question: RegexQuestion): Promise<Verdict> {
    return this.begin(question);
  }

  /** The verdict, if it takes no search to give it. Otherwise that search is begun. */
  known(question: RegexQuestion): Verdict | undefined {
    const verdict = this.begin(question);
    return verdict instanceof Promise ? undefined : verdict;
  }

  /** Stops recheck. A later question starts it again. */
  async close(): Promise<void> {
    const { recheck } = this;
    this.recheck = undefined;
    await recheck?.close();
  }

  private begin(question: RegexQuestion): Verdict | Promise<Verdict> {
    const { source, flags, repeated, alphabet } = question;
    const key = JSON.stringify([source, flags, repeated, alphabet.toString(36)]);
    const keep = <T extends Verdict | Promise<Verdict>>(verdict: T): T => (this.verdicts.set(key, verdict), verdict);
    const known = this.verdicts.get(key);
    if (known) return known;
    const cached = this.cache?.read(key);
    if (cached) return keep(JSON.parse(cached) as Verdict);
    try {
      const pattern = parsePattern(source, flags);
      if (!pattern) return keep(LINEAR);
      const suspicion = suspect(pattern, pattern.samples.within(alphabet), repeated);
      if (isPlainlyLinear(suspicion)) return keep(LINEAR);
      return keep(this.search(question, pattern, suspicion, key).catch(excused).then(keep));
    } catch (error) {
      return keep(excused(error));
    }
  }

  private async search(question: RegexQuestion, pattern: Pattern, suspicion: Suspicion, key: string): Promise<Verdict> {
    const recheck = (this.recheck ??= new Recheck({ binary: installedBinary() }));
    await breathe();
    const search = new AttackSearch(pattern, pattern.samples.within(question.alphabet), suspicion, question.repeated);
    await search.trySuspects();
    const verdict = search.verdict() ?? (await secondOpinion(recheck, question, search, suspicion));
    this.cache?.write(key, JSON.stringify(verdict));
    return verdict;
  }
}

function excused(error: unknown): Verdict {
  if (error instanceof NoAnswer) return { ...undecided(error.message), isPassing: true };
  if (error instanceof RangeError) return undecided('the pattern is too large or nested too deeply');
  throw error;
}

/** Finding no slow input proves nothing, so recheck is asked, and the matcher tries the input that it gives. */
async function secondOpinion(
  recheck: Recheck,
  question: RegexQuestion,
  search: AttackSearch,
  suspicion: Suspicion,
): Promise<Verdict> {
  const { flags, alphabet } = question;
  const source = flags.includes('v') ? withoutSetSyntax(question.source) : question.source;
  const wasThorough = !suspicion.cutShort && !search.isSpent;
  const triedAll = wasThorough && suspicion.complete;
  const modes = flags.replace(/[dg]/g, '').replace('v', 'u');
  if (source.length > LONGEST_FOR_RECHECK)
    return wasThorough ? LINEAR : undecided('the pattern is too large to check in full');
  const answer = await recheck.check(source, modes, triedAll ? BRIEF_FUZZING : {});
  if (answer.status === 'vulnerable') {
    const { pumps: parts, suffix } = answer.attack;
    search.tryForeign({ parts, suffix }, (character) => canHold(alphabet, character));
  }
  const slow = search.verdict();
  if (slow) return slow;
  if (answer.status === 'unknown') {
    return triedAll ? LINEAR : undecided('recheck does not support the pattern');
  }
  const isProved = answer.status === 'safe' && answer.checker === 'automaton';
  return isProved || wasThorough ? LINEAR : undecided('the pattern is too large to check in full');
}
