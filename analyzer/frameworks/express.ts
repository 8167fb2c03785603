/** A handler may pass its request to a router that is mounted nowhere, as one that is made lazily or replaced is. */
import { libraryValue, singlesIn } from '../evaluate/constants.js';
import type { Frame } from '../evaluate/frame.js';
import { DECLINED } from '../evaluate/machine.js';
import type { Hook, Machine } from '../evaluate/machine.js';
import { add } from '../evaluate/registrations.js';
import type { Registration } from '../evaluate/registrations.js';
import { isRouter } from '../evaluate/unknown-calls.js';
import { INERT, Unknown } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { closureIn } from './framework.js';
import type { Framework } from './framework.js';

/** Those whose handler is the outermost running function. */
function runningRegistrations(m: Machine): Registration[] {
  let outermost: Frame | undefined;
  for (let frame: Frame | undefined = m.frame; frame; frame = frame.caller) if (frame.closure) outermost = frame;
  const running = outermost?.closure;
  return m.seen.registrations.filter(
    ({ router, items }) => router && running && singlesIn(items).some((item) => closureIn(item) === running),
  );
}

/** It has no paths of its own, and only strings middleware together. */
const isChain = (own: Registration[]): boolean =>
  own.every(({ kind, paths, items }) => kind === 'middleware' && !paths && !items.some(isRouter));

function runChain(m: Machine, own: Registration[], [request, response, next]: readonly Value[]): void {
  const steps = own.flatMap(({ items }) => items);
  const goOn = m.native(() => undefined);
  for (const registration of own) registration.isPart = true;
  for (const step of steps) m.attempt(() => m.call(step, [request, response, step === steps.at(-1) ? next : goOn]));
}

const handOver: Hook = (m, { callee, receiver, api, args }) => {
  const inner = libraryValue(api.name === 'handle' ? receiver : callee);
  const own = m.request && inner ? m.seen.registrations.filter(({ router }) => router === inner) : [];
  if (!inner || own.length === 0 || !(args[0] instanceof Unknown && args[0].isCarrier)) return DECLINED;
  for (const after of runningRegistrations(m))
    if (after.router !== inner && !m.seen.registrations.some((one) => one.after === after && one.items[0] === inner)) {
      // Only `use` takes its own path off the request's.
      const { framework, router, kind, paths } = after;
      const site = inner.site ?? after.site;
      add(m, {
        site,
        framework,
        kind: 'middleware',
        router,
        after,
        items: [inner],
        ...(kind !== 'route' && { paths }),
      });
    }
  if (isChain(own)) runChain(m, own, args);
  return m.unknown(INERT);
};

export const express: Framework = () => ({ hooks: { 'express#Router:{,handle}': handOver } });
