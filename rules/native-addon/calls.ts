import type { Input } from '../../analyzer/flow/inputs.js';
import { Path } from '../../analyzer/flow/path.js';
import { ITEMS, MAGNITUDE, TEXT } from '../../analyzer/flow/traits.js';
import { AddonToken } from '../../analyzer/link/addons.js';
import type { Addon } from '../../analyzer/link/addons.js';
import type { Call } from '../../analyzer/link/graph.js';
import { BoundToken } from '../../analyzer/link/tokens.js';
import type { Program } from '../../analyzer/program.js';

/** A call that gives input to an add-on. */
export interface AddonCall {
  call: Call;
  callee: AddonToken;
  cause: Input;
  /** The client sets a number, and not a length. */
  isNumber: boolean;
}

export function callsByAddon(program: Program): Map<Addon, AddonCall[]> {
  const { imports, calls } = program.linked.linker;
  const found = new Map<Addon, AddonCall[]>();
  for (const call of imports.addons.isEmpty ? [] : calls.all) {
    const tokens = call.callee.tokens.flatMap((token) => (token instanceof BoundToken ? token.target.tokens : token));
    const callees = tokens.filter((token) => token instanceof AddonToken);
    const isModelled = call.apis.some(({ module, rows }) => module !== '*' && rows.length > 0);
    if (callees.length === 0 || isModelled || !program.reach.isOnALifeline(call.frame)) continue;
    for (const arg of call.args) {
      const sized = program.inputs(call, arg, TEXT | ITEMS, Path.DEEP);
      const isNumber = sized.length === 0;
      for (const cause of isNumber ? program.inputs(call, arg, MAGNITUDE, Path.DEEP) : sized)
        for (const callee of callees) {
          const one = { call, callee, cause, isNumber };
          if (!found.get(callee.addon)?.push(one)) found.set(callee.addon, [one]);
        }
    }
  }
  return found;
}
