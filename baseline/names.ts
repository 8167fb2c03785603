/** How a lifeline's name changes when an analyzer learns more of it, such as where a route is mounted. */
import type { Lifeline } from '../analyzer/result.js';

interface RouteName {
  method: string;
  segments: string[];
}

function routeIn(name: string): RouteName | undefined {
  const [, method, path] = /^([A-Z-]+) (\/.*)$/.exec(name) ?? [];
  return method && path ? { method, segments: path.split('/').filter(Boolean) } : undefined;
}

/** What a correction of the mount path leaves of a name: the method and the last segment. */
export function endOf(name: string): string {
  const route = routeIn(name);
  return route ? `${route.method} ${route.segments.at(-1) ?? ''}` : name;
}

/** Above 0 if the lifeline's name may be a correction of `known`, and the higher the more they share. */
export function likeness(known: string, { name, kind, framework }: Lifeline): number {
  const [was, now] = [routeIn(known), routeIn(name)];
  if (was && now) return likenessOfRoutes(was, now);
  // An export whose key was not known has `[]` in its place, and such an event has its framework's name.
  if (kind === 'export') return Number(known.startsWith('export ') && known.includes('[]'));
  return Number(known === `${name.split(' ')[0]} ${framework}`);
}

/** The paths must end alike, unless the known one ends in a wildcard or stops short of the other's end. */
function likenessOfRoutes(was: RouteName, now: RouteName): number {
  if (was.method !== now.method && was.method !== 'ALL') return 0;
  const differing = was.segments.toReversed().findIndex((segment, index) => segment !== now.segments.at(-1 - index));
  const shared = differing < 0 ? was.segments.length : differing;
  const isOpen =
    was.segments.at(-1)?.endsWith('*') || was.segments.every((segment, index) => segment === now.segments[index]);
  return shared > 0 || isOpen ? 1 + 2 * shared + Number(was.method === now.method) : 0;
}
