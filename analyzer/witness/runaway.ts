/** Looks at a loop that a small input has kept going: will it end, and when? */
import { Halt } from '../concrete/meter.js';
import type { Meter, Spot } from '../concrete/meter.js';
import type { Attempt } from './attempt.js';
import { run } from './runner.js';
import { reachOf, sitesAround } from './witness.js';
import type { Found } from './witness.js';

/** A number that is halved, or doubled, has run out of range by then. */
const ENOUGH_ROUNDS = 4096;
const FEWEST_ROUNDS = 256;
const STEPS_TO_WATCH = 1_500_000;

/** What the meter showed at a round whose number is a power of two. The gaps are those since the last such. */
type Reading = Pick<Meter, 'ns' | 'blind' | 'turns' | 'overruns'> & { rounds: number; gaps: Map<Spot, number> };

/** `unjudged`: it was still going, with too few rounds to tell by, or with rounds that rest on what cannot be seen. */
export type Examined = Found | { kind: 'unjudged' } | undefined;

/**
 * A loop in which no comparison gets nearer to coming out otherwise is endless. Where one does, its pace says how many
 * rounds are left. Gives nothing for a loop that has ended, or that lets other requests run.
 */
export function examine(
  meter: Meter,
  attempt: Attempt,
  loop: Spot,
  { isFresh = false, isBrief = false } = {},
): Examined {
  let readings: Reading[] = [];
  let blindBefore = 0;
  const onRound = (spot: Spot): void => {
    const { rounds } = spot;
    if (spot !== loop || (rounds & (rounds - 1)) !== 0) return;
    if (rounds === 1) [readings, blindBefore] = [[], meter.blind];
    const { ns, blind, turns, overruns, gaps = new Map<Spot, number>() } = meter;
    readings.push({ rounds, ns, blind, turns, overruns, gaps });
    meter.gaps = new Map();
    if (rounds === (isBrief ? FEWEST_ROUNDS : ENOUGH_ROUNDS)) throw new Halt('steps');
  };
  const halt = run(attempt, {
    steps: STEPS_TO_WATCH / (isBrief ? 4 : 1),
    isFresh,
    isPatient: true,
    watch: { onRound },
  });
  const [earlier, latest] = readings.slice(-2);
  if (halt?.reason !== 'steps' || !earlier || !latest || !loop.site) return undefined;
  if (!meter.isIn(loop) || latest.turns > earlier.turns) return undefined;
  if (latest.rounds < FEWEST_ROUNDS || latest.blind > earlier.blind) return { kind: 'unjudged' };

  const found = { attempt, spot: loop, site: loop.site, around: sitesAround(loop), isGuessed: blindBefore > 0 };
  const reach = reachOf(readings.map(({ gaps }) => gaps));
  if (reach === Infinity) return { ...found, kind: 'endless', rounds: latest.rounds };
  const ms = ((1 + reach) * 2 * (latest.ns - earlier.ns)) / 1e6;
  const isOverrun = latest.overruns - earlier.overruns >= earlier.rounds;
  return { ...found, kind: 'counted', ms, isOverrun, madeAt: meter.vast?.site };
}
