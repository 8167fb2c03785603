/** Two ways into the same start-up build the same server twice, and one of them may not know where it is mounted. */
import { singlesIn } from '../evaluate/constants.js';
import { limitsOf } from '../evaluate/limits.js';
import { closureIn } from '../frameworks/framework.js';
import { idOf } from '../project/site.js';
import type { Lifeline } from './lifeline.js';

/** Its method, its own path, its handlers and its limits. */
function outlineOf({ name, chain, registration: { site, router, items = [], paths } }: Lifeline): string {
  const limits = [router, ...singlesIn(chain.flatMap((one) => one.items))].flatMap(limitsOf).map(({ bytes }) => bytes);
  const handlers = singlesIn(items).flatMap((item) => closureIn(item)?.site ?? []);
  return [name.split(' ')[0], paths, [site, ...handlers].map(idOf), Math.max(0, ...limits)].join();
}

const pathOf = ({ name }: Lifeline): string => name.slice(name.indexOf(' ') + 1);

export function withoutRepeats(lifelines: Lifeline[]): Lifeline[] {
  if (new Set(lifelines.map(({ registration }) => registration.start)).size < 2) return lifelines;
  const kept = new Map<string, Lifeline[]>();
  const repeats = new Set<Lifeline>();
  for (const lifeline of lifelines.toSorted((a, b) => b.name.length - a.name.length)) {
    const outline = outlineOf(lifeline);
    const twins = kept.get(outline) ?? [];
    if (
      twins.some(
        (twin) => twin.registration.start !== lifeline.registration.start && pathOf(twin).endsWith(pathOf(lifeline)),
      )
    )
      repeats.add(lifeline);
    else kept.set(outline, [...twins, lifeline]);
  }
  return lifelines.filter((lifeline) => !repeats.has(lifeline));
}
