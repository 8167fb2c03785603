import { expressApp, witnessed } from '../rule.js';
import type { Rule } from '../rule.js';
import { suspected } from '../suspects.js';

const route = (step: string): string =>
  expressApp(
    '',
    `
app.post('/boxes', express.raw(), (req, res) => {
  const starts = [];
  for (let at = 0; at + 4 <= req.body.length; at += ${step}) starts.push(at);
  res.json(starts);
});`,
  );

export const endlessLoop: Rule = {
  id: 'endless-loop',
  title: 'Loop that input keeps from ending',
  reports:
    'A loop that some input keeps going for ever: a step that may be zero or negative, a search that ignores -1 or the ' +
    'end of the text, an `exec` on an empty match, a walk along links that the client wrote, or arithmetic that never ' +
    "converges. The scan finds that input by trying the loop in its own interpreter, and gives it as the finding's " +
    'witness. A loop whose text does not show that it ends, and that could not be tried to the end, is low.',
  harm:
    'One small request holds the event loop until the process is killed or runs out of memory. A loop counts as endless ' +
    'when, over hundreds of rounds, none of its comparisons gets any nearer to coming out otherwise. An `await` helps ' +
    'only if it waits for a timer or for I/O.',
  advice:
    'Make every round advance: refuse a step that is less than 1, stop at the end of the input, move `lastIndex` past an ' +
    'empty match, and keep a `Set` of the nodes that a walk has passed.',
  defence: 'dispersion',
  example: { slow: route('req.body.readUInt32BE(at)'), mended: route('Math.max(4, req.body.readUInt32BE(at))') },
  sinks: [],

  *detect({ program, wantsLow }) {
    yield* witnessed(program, 'endless', () => ({
      problem: 'this loop never ends on some input',
      advice: 'Leave the loop, or refuse the input, when a round has got no nearer to the end.',
    }));
    if (wantsLow)
      yield* suspected(program, 'endless', {
        growth: 'endless',
        problem: 'it never ends if input can keep a round from advancing',
        advice: 'Make sure that each round gets nearer to the end, such as by refusing a step that is less than 1.',
      });
  },
};
