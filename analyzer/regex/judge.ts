import { canHold } from './characters.js';
import { parsePattern } from './pattern.js';
import { installedBinary, Recheck } from './recheck.js';
import { AttackSearch } from './search.js';
import { isPlainlyLinear, suspect } from './suspicion.js';
import { VerdictCache } from './verdict-cache.js';
import type { RegexQuestion, Verdict } from './verdict.js';

export type { RegexQuestion, SlowVerdict, Verdict } from './verdict.js';

const LINEAR: Verdict = { kind: 'linear' };

/** Says whether a pattern can take more than linear time, and on what input. */
export class RegexJudge {
  private readonly verdicts = new Map<string, Promise<Verdict>>();
  private readonly cache: VerdictCache | undefined;
  private recheck: Recheck | undefined;

  constructor({ cacheFolder }: { cacheFolder?: string }) {
    this.cache = cacheFolder === undefined ? undefined : new VerdictCache(cacheFolder);
  }

  judge(question: RegexQuestion): Promise<Verdict> {
    const { source, repeated, alphabet } = question;
    const key = JSON.stringify([source, question.flags, repeated, alphabet.toString(36)]);
    const verdict =
      this.verdicts.get(key) ??
      this.decide(question, key).catch((error: Error): Verdict => {
        const reason = error instanceof RangeError ? 'the pattern is nested too deeply' : error.message;
        return { kind: 'undecided', reason };
      });
    this.verdicts.set(key, verdict);
    return verdict;
  }

  async close(): Promise<void> {
    await this.recheck?.close();
  }

  private async decide({ source, flags, repeated, alphabet }: RegexQuestion, key: string): Promise<Verdict> {
    const pattern = parsePattern(source, flags);
    if (!pattern) return LINEAR;
    const allowed = pattern.samples.within(alphabet);
    const suspicion = suspect(pattern, allowed, repeated);
    if (isPlainlyLinear(suspicion)) return LINEAR;
    const cached = await this.cache?.read(key);
    if (cached) return cached;

    const search = new AttackSearch(pattern, allowed, repeated);
    if (suspicion.start) await search.tryAmbiguities(suspicion.start, suspicion.suspects);
    let verdict: Verdict | undefined = search.verdict();
    if (!verdict && suspicion.complete && !search.isSpent) verdict = LINEAR;
    if (!verdict) {
      this.recheck ??= new Recheck({ binary: installedBinary() });
      const answer = await this.recheck.check(source, flags.replace(/[dg]/g, '').replace('v', 'u'));
      if (answer.status === 'vulnerable') {
        const parts = answer.attack.pumps.map(({ prefix, pump }) => ({ prefix, pump }));
        search.tryForeign({ parts, suffix: answer.attack.suffix }, (text) =>
          [...text].every((unit) => canHold(alphabet, unit)),
        );
      }
      verdict =
        search.verdict() ??
        (answer.status === 'unknown' ? { kind: 'undecided', reason: 'recheck could not decide the pattern' } : LINEAR);
    }
    await this.cache?.write(key, verdict);
    return verdict;
  }
}
