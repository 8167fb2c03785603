import type { SlowInput } from '../result.js';

/** A family of texts that grows with its pumps. */
export type Attack = Omit<SlowInput, 'description'>;

export const spell = ({ parts, suffix }: Attack, pumps: number): string =>
  parts.map(({ prefix, pump }) => prefix + pump.repeat(pumps)).join('') + suffix;

/** The same attack with each pump cut to the unit that it repeats, and without copies of that unit beside it. */
export function compact(attack: Attack): Attack {
  let previous = '';
  const parts = attack.parts.map((part) => {
    const pump = part.pump.slice(0, (part.pump + part.pump).indexOf(part.pump, 1));
    let prefix = withoutLeading(part.prefix, previous);
    while (pump && prefix.endsWith(pump)) prefix = prefix.slice(0, -pump.length);
    previous = pump;
    return { prefix, pump };
  });
  return { parts, suffix: withoutLeading(attack.suffix, previous) };
}

function withoutLeading(text: string, unit: string): string {
  let rest = text;
  while (unit && rest.startsWith(unit)) rest = rest.slice(unit.length);
  return rest;
}

/** The attack less one character, at each place where the automaton tends to leave a needless one. */
export function trimmings({ parts, suffix }: Attack): Attack[] {
  return parts.flatMap(({ prefix, pump }, index) => {
    const shorter = [
      ...(pump.length > 1 ? [pump.slice(0, -1), pump.slice(1)] : []).map((rest) => ({ prefix, pump: rest })),
      ...(prefix ? [{ prefix: prefix.slice(0, -1), pump }] : []),
    ];
    return shorter.map((part) => ({ parts: parts.with(index, part), suffix }));
  });
}

/** Such as `'<' + ' ' x 30 + '!'`, in printable ASCII. */
export function describe({ parts, suffix }: Attack, pumps: number): string {
  const pieces = parts.flatMap(({ prefix, pump }) => [prefix && quote(prefix), `${quote(pump)} x ${pumps}`]);
  return [...pieces, suffix && quote(suffix)].filter(Boolean).join(' + ');
}

const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\', "'": "\\'" };

function quote(text: string): string {
  const escape = (unit: string): string => ESCAPES[unit] ?? `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${text.replace(/[^ -~]|['\\]/g, escape)}'`;
}
