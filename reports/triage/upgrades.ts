/** The steps to take, as plain text that is not yet escaped. */
import type { Effort, TriageResult, Upgrade } from '../../classifier/triage/result.js';
import { advisories } from '../advisories/wording.js';
import { count, someOf } from '../wording.js';

const EFFORTS: Record<Effort, string> = {
  refresh: 'A lockfile refresh is enough',
  bump: 'It needs a new range in package.json',
  override: 'It needs an override',
  major: 'It needs a major upgrade',
};

const MOST_NAMES = 4;

/** `qs 6.7.0 → 6.7.3` */
export const stepOf = ({ package: name, from, to }: Upgrade): string =>
  `${name} ${from.join(', ')}${to === null ? '' : ` → ${to}`}`;

export function aboutStep({
  package: name,
  to,
  advisories: cleared,
  remaining,
  through,
  effort,
  copies,
}: Upgrade): string {
  const others = through.filter((one) => one !== name);
  const lower = copies.filter((copy) => copy.to !== to).map((copy) => `${copy.to} will do for ${copy.from}`);
  const mayBeAvoided = others.length > 0 && (effort === 'override' || effort === 'major');
  return [
    cleared.length > 0 && `Clears ${advisories(cleared.length)}${lower.length > 0 ? ` (${lower.join(', ')})` : ''}.`,
    remaining.length > 0 && `No fix is known for ${someOf(remaining, MOST_NAMES)}.`,
    effort && `${EFFORTS[effort]}${mayBeAvoided ? `, or a newer ${someOf(others, MOST_NAMES)}` : ''}.`,
    others.length > 0 && !mayBeAvoided && `It comes through ${someOf(others, MOST_NAMES)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export const stepFor = ({ upgrades }: Pick<TriageResult, 'upgrades'>, name: string): Upgrade | undefined =>
  upgrades.find((upgrade) => upgrade.package === name);

/** The steps that mend an EHP advisory in production, and a sentence on the rest. */
export function leadingSteps({ upgrades }: TriageResult): { steps: Upgrade[]; rest: string | undefined } {
  const steps = upgrades.filter(({ reach }) => reach !== null && reach !== 'development-only');
  const more = upgrades.length - steps.length;
  const rest = `The JSON and HTML reports have steps for ${count(more, `${steps.length > 0 ? 'more ' : ''}package`)}, with no EHP advisory in production.`;
  return { steps, rest: more > 0 ? rest : undefined };
}
