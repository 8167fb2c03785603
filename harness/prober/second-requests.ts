/** Flows of two requests: one saves the input, and another reads it and stalls. */
import type { InputSource } from '../../analyzer/result.js';
import type { Case, Plan } from '../plan.js';
import { toPort, type Carrier } from './carrier.js';
import { exchange, type Reply, type Request } from './http.js';
import type { Value } from './payload.js';
import { describe, filled } from './requests.js';

/** What a reply calls the thing that has been saved. */
function idIn({ data, location }: Reply, name = 'id'): string | undefined {
  const holders = [data, ...Object.values(Object(data))].map((holder) => Object(holder) as Record<string, unknown>);
  const ids = holders.flatMap((holder) => [holder[name], holder.id, holder._id]);
  const id = ids.find((one) => typeof one === 'string' || typeof one === 'number') ?? location?.split('/').at(-1);
  return id === undefined ? undefined : encodeURIComponent(String(id));
}

/** For each route that reads what `first` saves: both requests, as one carrier. */
export function thenReading(
  first: Carrier,
  make: (value: Value) => Request,
  { readBy = [] }: InputSource,
  portIndex: number,
  { lifelines }: Case,
  plan: Plan,
): Carrier[] {
  const routes = lifelines.flatMap(({ id, route }) => (route && readBy.includes(id) ? route : []));
  return routes.map(({ method: written, path }) => {
    const method = written === 'ALL' ? 'GET' : written;
    const second = (saved?: Reply): Request => ({
      method,
      url: saved ? filled(path, (name) => name && idIn(saved, name)) : path,
      headers: plan.headers,
    });
    return {
      ...first,
      written: `${first.written}, then ${describe(second(), plan)}`,
      leavesState: true,
      carry: (value) =>
        toPort(portIndex, async (port, signal, session) => {
          const saved = await exchange(session.applyTo(make(value)), port, signal);
          return (saved.status ?? 500) < 400
            ? (await exchange(session.applyTo(second(saved)), port, signal)).answer
            : saved.answer;
        }),
    };
  });
}
