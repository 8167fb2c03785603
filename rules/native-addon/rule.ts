import type { Stall } from '../../analyzer/query/index.js';
import { expressApp } from '../rule.js';
import type { Rule } from '../rule.js';
import { ADDON, callsByAddon } from './calls.js';
import { stallOf } from './stalls.js';

const LOADING = `import bindings from 'bindings';

const scorer = bindings('scorer');`;

export const nativeAddon: Rule = {
  id: 'native-addon',
  title: 'Input given to a native add-on',
  reports:
    'A call that gives input to a C, C++ or Rust add-on: a `.node` file, or what `bindings`, `node-gyp-build` or ' +
    '`node-pre-gyp` loads. An add-on in `node_modules` is seen with `--deps`.\n\n' +
    "The add-on's C and C++ (Node-API, node-addon-api, NAN or V8) is read with tree-sitter, to tell for each export " +
    'whether it works on the event loop or in the pool, and how deeply it loops over its input. For Rust, or where ' +
    "there is no source, the finding says what is unknown, and takes the thread from the call's form.",
  harm:
    'Nothing interrupts native code, not even a timeout of the runtime. An export that loops over its input, recurses ' +
    'on it or hands it to code that cannot be read is at least medium; nested loops that each cover the input are priced at a nanosecond a ' +
    'turn, and can be high. An export with no such work is low, and so is input of 1 KiB or less. Macros are not ' +
    'expanded and types are not resolved, so functions that share a name count as one.',
  advice:
    'Limit the input before the call. Give long work to an `AsyncWorker` or `napi_async_work`, bound how many run at ' +
    'once, and move what has no bound to a child process that you can kill.',
  defence: 'native',
  example: {
    slow: expressApp(
      LOADING,
      `
app.post('/score', express.text(), (req, res) => {
  res.json(scorer.score(req.body));
});`,
    ),
    mended: expressApp(
      LOADING,
      `
app.post('/score', express.text(), (req, res) => {
  if (req.body.length > 1000) return res.sendStatus(413);
  res.json(scorer.score(req.body));
});`,
    ),
  },
  sinks: [ADDON],
  // Linear by construction, and the cure that other rules advise.
  rows: [{ api: 're2:{,RE2}{,().{test,exec,match,matchAll,replace,search,split}}', flows: [] }],

  async detect({ program }) {
    const stalls: Stall[] = [];
    for (const [folder, calls] of callsByAddon(program)) {
      const { readExports } = await import('../../analyzer/native/addon.js');
      const exports = await readExports(
        folder,
        calls.map(({ callee }) => callee),
        program.project.files,
      );
      for (const [index, call] of calls.entries()) {
        const stall = exports[index] && stallOf(call, exports[index]);
        if (stall) stalls.push(stall);
      }
    }
    return stalls;
  },
};
