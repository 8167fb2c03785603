import picocolors from 'picocolors';
import { wrapAnsi } from 'fast-wrap-ansi';
import type { Level } from '../../analyzer/result.js';

export interface Terminal {
  colour: boolean;
  /** Columns to fill. With Infinity, no line is broken. */
  width: number;
}

export const PLAIN_TERMINAL: Terminal = { colour: false, width: Infinity };

/** Text is hard to read past this, however wide the terminal. */
export const WIDEST = 120;

export type Paint = ReturnType<typeof picocolors.createColors>;

export const paintFor = ({ colour }: Terminal): Paint => picocolors.createColors(colour);

export const SEVERITY_COLOURS = { high: 'red', medium: 'yellow', low: 'cyan' } as const satisfies Record<Level, string>;

/** Breaks at spaces only, so that a path stays whole for an editor to open. */
export const wrap = (text: string, width: number): string[] =>
  text.length <= width / 2 ? [text] : wrapAnsi(text, Math.max(20, width)).split('\n');
