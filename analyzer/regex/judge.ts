import { canHold } from './characters.js';
import { parsePattern } from './pattern.js';
import { BRIEF_FUZZING, installedBinary, NoAnswer, Recheck } from './recheck.js';
import { AttackSearch } from './search.js';
import { isPlainlyLinear, suspect, type Suspicion } from './suspicion.js';
import { VerdictCache } from './verdict-cache.js';
import type { RegexQuestion, Verdict } from './verdict.js';

export type { RegexQuestion, SlowVerdict, Verdict } from './verdict.js';

/** On a longer pattern recheck can only fuzz, for many seconds a pattern. */
const LONGEST_FOR_RECHECK = 400;

const LINEAR: Verdict = { kind: 'linear' };
const undecided = (reason: string): Verdict => ({ kind: 'undecided', reason });

/** Says whether a pattern can take more than linear time, and on what input. */
export class RegexJudge {
  private readonly verdicts = new Map<string, Promise<Verdict>>();
  private readonly cache: VerdictCache | undefined;
  private readonly recheck = new Recheck({ binary: installedBinary() });

  constructor({ cacheFolder }: { cacheFolder?: string }) {
    this.cache = cacheFolder === undefined ? undefined : new VerdictCache(cacheFolder);
  }

  judge(question: RegexQuestion): Promise<Verdict> {
    const { source, repeated, alphabet } = question;
    const key = JSON.stringify([source, question.flags, repeated, alphabet.toString(36)]);
    const verdict =
      this.verdicts.get(key) ??
      this.decide(question, key).catch((error: unknown) => {
        if (error instanceof NoAnswer) return undecided(error.message);
        if (error instanceof RangeError) return undecided('the pattern is too large or nested too deeply');
        throw error;
      });
    this.verdicts.set(key, verdict);
    return verdict;
  }

  async close(): Promise<void> {
    await this.recheck.close();
  }

  private async decide(question: RegexQuestion, key: string): Promise<Verdict> {
    const { source, flags, repeated, alphabet } = question;
    const pattern = parsePattern(source, flags);
    if (!pattern) return LINEAR;
    const allowed = pattern.samples.within(alphabet);
    const suspicion = suspect(pattern, allowed, repeated);
    if (isPlainlyLinear(suspicion)) return LINEAR;
    const cached = await this.cache?.read(key);
    if (cached) return cached;

    const search = new AttackSearch(pattern, allowed, suspicion, repeated);
    await search.trySuspects();
    const verdict = search.verdict() ?? (await this.secondOpinion(question, search, suspicion));
    await this.cache?.write(key, verdict);
    return verdict;
  }

  /** Finding no slow input proves nothing, so recheck is asked, and the matcher tries the input that it gives. */
  private async secondOpinion(question: RegexQuestion, search: AttackSearch, suspicion: Suspicion): Promise<Verdict> {
    const { source, flags, alphabet } = question;
    const wasThorough = !suspicion.cutShort && !search.isSpent;
    const triedAll = wasThorough && suspicion.complete;
    const modes = flags.replace(/[dg]/g, '').replace('v', 'u');
    if (source.length > LONGEST_FOR_RECHECK)
      return wasThorough ? LINEAR : undecided('the pattern is too large to check in full');
    const answer = await this.recheck.check(source, modes, triedAll ? BRIEF_FUZZING : {});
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
}
