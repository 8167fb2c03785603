/** Calls that Nest routes for the application: events by name, and commands and queries by class. */
import { fieldAt, singlesIn, textsOf } from '../../evaluate/constants.js';
import type { Hook } from '../../evaluate/machine.js';
import { INERT } from '../../evaluate/values.js';
import type { Value } from '../../evaluate/values.js';
import type { Marks } from './marks.js';

const METHODS: Record<string, string> = { CommandHandler: 'execute', QueryHandler: 'execute', EventsHandler: 'handle' };

export const deliverBy =
  (marks: Marks): Hook =>
  (m, { args: [subject, ...payload] }) => {
    const [events, type] = [textsOf(subject), fieldAt(subject, 'constructor')];
    const results: Value[] = [];
    for (const [owner, own] of m.request ? marks.byClass : [])
      for (const { name, member, args } of own) {
        const method = name === 'OnEvent' ? member : METHODS[name];
        const isAsked =
          method && singlesIn(args).some((one) => (typeof one === 'string' ? events.includes(one) : one === type));
        if (isAsked)
          results.push(
            m.maybe(() => m.callMethod(m.injector.resolve(owner), method, name === 'OnEvent' ? payload : [subject])),
          );
      }
    return results.length > 0 ? m.join(...results) : m.unknown(INERT);
  };
