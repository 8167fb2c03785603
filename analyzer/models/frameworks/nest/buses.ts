/** Calls that Nest routes for the application: events by name, and commands and queries by class. */
import { Folder } from '../../../fold/folder.js';
import type { Call } from '../../../link/graph.js';
import type { Linker } from '../../../link/linker.js';
import { ObjectToken } from '../../../link/tokens.js';
import type { FunctionToken } from '../../../link/tokens.js';
import { holding } from '../discovery.js';
import { memberOf } from './classes.js';
import type { Mark } from './classes.js';

const METHODS: Record<string, string> = { CommandHandler: 'execute', QueryHandler: 'execute', EventsHandler: 'handle' };

export class Buses {
  private readonly sent: Call[] = [];
  private readonly listeners: ((call: Call) => void)[] = [];

  constructor(private readonly linker: Linker) {
    linker.calls.watch('nest#Bus:{emit,emitAsync,execute,publish}', (call) => {
      if (this.sent.includes(call)) return;
      this.sent.push(call);
      for (const listener of this.listeners) listener(call);
    });
  }

  subscribe(owner: FunctionToken, mark: Mark): void {
    const { heap, calls } = this.linker;
    const name = mark.name === 'OnEvent' ? memberOf(mark) : METHODS[mark.name];
    if (name === undefined) return;
    const instance = heap.instanceOf(owner);
    const events = new Folder().constants(mark.args[0]).flat();
    const deliver = (call: Call, args: Call['args']): void => {
      const [receiver, result] = [holding(this.linker, call, instance), call.result];
      calls.connect(heap.lookUp(instance, name), { call, args, receiver, result, timing: 'now' });
    };
    const listener = (call: Call): void => {
      const [subject, ...payload] = call.args;
      if (!subject) return;
      if (mark.name === 'OnEvent') {
        if (new Folder().texts(subject).some((event) => events.includes(event))) deliver(call, payload);
      } else
        heap.watch(subject, (message) => {
          const type = message instanceof ObjectToken && message.owner;
          if (type && mark.args.some(({ tokens }) => tokens.includes(type))) deliver(call, [subject]);
        });
    };
    this.listeners.push(listener);
    this.sent.forEach(listener);
  }
}
