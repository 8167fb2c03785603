import { WIDEST, type Terminal } from '../reports/pretty/terminal.js';

type Stream = Partial<Pick<NodeJS.WriteStream, 'isTTY' | 'columns'>>;

/** Colour on a terminal only, unless FORCE_COLOR asks for it. NO_COLOR outranks both. */
export function wantsColour(stream: Stream, env = process.env): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return !['0', 'false'].includes(env.FORCE_COLOR);
  return stream.isTTY === true && env.TERM !== 'dumb';
}

/** A pipe gets whole lines, which never vary and suit grep. */
export function terminalOf(stream: Stream, env = process.env): Terminal {
  const width = stream.columns ? Math.min(WIDEST, Math.max(50, stream.columns)) : Infinity;
  return { colour: wantsColour(stream, env), width };
}
