/** Work that recurs by the clock. It takes no input, but holds the same event loop. */
import type { Call, Frame } from '../../link/graph.js';
import { FunctionToken } from '../../link/tokens.js';
import { relativePath } from '../../project/disk.js';
import type { Framework } from '../index.js';
import type { Endpoint, Registers } from '../row.js';

const scheduled = (path: Endpoint | undefined, ...handlers: Endpoint[]): Registers => ({
  kind: 'timer',
  method: 'TIMER',
  path,
  handlers,
  params: [],
});

/** What is there runs in a process of its own, with no clients to starve. */
const SCRIPT_FOLDER = /^(?:scripts?|tools|docker|migrations)\//;

export const timers: Framework = {
  rows: [
    { api: 'timers:setInterval', is: 'global:setInterval' },
    { api: 'timers:setTimeout', is: 'global:setTimeout' },
    { api: '{node-cron:{schedule,createTask},cron:{CronJob,job}}', registers: scheduled('0', '1') },
    { api: 'cron:CronJob{,.from}', registers: scheduled('0.cronTime', '0.onTick') },
    { api: '{node-schedule:scheduleJob,croner:{,Cron}}', registers: scheduled('0', '1+') },
    { api: '{agenda,@hokify/agenda}:{,Agenda}().define', registers: scheduled('0', '1+') },
    { api: 'toad-scheduler:{Task,AsyncTask}', registers: scheduled('0', '1') },
    { api: 'set-interval-async{,/dynamic,/fixed}:setIntervalAsync', registers: scheduled(undefined, '0') },
  ],

  discover({ calls, registry, imports, unit }) {
    const isInAScript = ({ frame: { module } }: Call): boolean =>
      !unit.entries.includes(module.path) &&
      SCRIPT_FOLDER.test(relativePath(unit.folder, module.path)) &&
      !imports.modules.get(module.path)?.isImported;
    const pending = new Set<Call>();
    const seen = new Set<Call>();
    calls.watch('global:{setInterval,setTimeout}', (call) => void (seen.has(call) || pending.add(call)));
    return (isLate) => {
      const recurring = isLate ? [...pending].filter((call) => !isInAScript(call) && recursByItself(call)) : [];
      for (const call of recurring) {
        pending.delete(call);
        seen.add(call);
        const items = call.args.slice(0, 1);
        const path = nameOf(call);
        registry.add(
          { site: call, call, kind: 'timer', framework: 'timers', method: 'TIMER', path, items },
          { params: [] },
        );
      }
      return recurring.length > 0;
    };
  },
};

/** An interval, or a timeout that sets itself again, unless a handler starts it: then it is part of that lifeline. */
function recursByItself(timer: Call): boolean {
  let recurs = timer.apis.some(({ name }) => name === 'setInterval');
  const frames = new Set<Frame>([timer.frame]);
  for (const { callers, parent } of frames) {
    if (callers.length === 0 && parent) frames.add(parent);
    for (const { handler, call } of callers) {
      if (handler) return false;
      if (call) frames.add(call.frame);
      recurs ||= call === timer;
    }
  }
  return recurs;
}

function nameOf({ args: [callback], frame, name }: Call): string {
  const closure = callback?.tokens.find((token) => token instanceof FunctionToken);
  return closure?.fn.name || (frame.closure && frame.fn.name) || name;
}
