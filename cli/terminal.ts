import type { Terminal } from '../reports/pretty/terminal.js';

type Stream = Partial<Pick<NodeJS.WriteStream, 'isTTY' | 'columns'>>;

/** Colour on a terminal only, unless FORCE_COLOR asks for it. NO_COLOR outranks both. */
export function wantsColour(stream: Stream, env = process.env): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return !['0', 'false'].includes(env.FORCE_COLOR);
  return stream.isTTY === true && env.TERM !== 'dumb';
}

/** Prose is hard to read past 120 columns. A pipe has a fixed width, so that its output never varies. */
export function terminalOf(stream: Stream, env = process.env): Terminal {
  return { colour: wantsColour(stream, env), width: Math.min(120, Math.max(50, stream.columns || 100)) };
}
