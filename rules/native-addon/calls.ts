import { ITEMS, MAGNITUDE, Path, TEXT, Unknown } from '../../analyzer/query/index.js';
import type { Call, Input, Origin, Program, Sink } from '../../analyzer/query/index.js';

/** A call that gives input to an add-on. */
export interface AddonCall {
  call: Call;
  callee: NonNullable<Origin['addon']>;
  cause: Input;
  /** The client sets a number, and not a length. */
  isNumber: boolean;
}

export const ADDON: Sink = { api: 'unknown#Addon:' };

/** By the add-on's folder. */
export function callsByAddon(program: Program): Map<string, AddonCall[]> {
  const found = new Map<string, AddonCall[]>();
  for (const call of program.calls(ADDON.api)) {
    const callee = call.callee instanceof Unknown ? call.callee.origin.addon : undefined;
    if (!callee) continue;
    for (const arg of call.args) {
      const sized = program.inputs(call, arg, TEXT | ITEMS, Path.DEEP);
      const isNumber = sized.length === 0;
      for (const cause of isNumber ? program.inputs(call, arg, MAGNITUDE, Path.DEEP) : sized) {
        const one = { call, callee, cause, isNumber };
        if (!found.get(callee.folder)?.push(one)) found.set(callee.folder, [one]);
      }
    }
  }
  return found;
}
