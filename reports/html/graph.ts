import { basename } from 'node:path';
import type { Finding, Lifeline, Vertex } from '../../analyzer/result.js';
import { escapeHtml } from '../escape.js';
import { count, shortened, stall } from '../wording.js';
import { layOut, type Cell } from './graph-layout.js';

const BOX = { width: 156, height: 46 };
const PITCH = { x: BOX.width + 30, y: BOX.height + 26 };
const MARGIN = { x: 14, lane: 30 };

/**
 * A lifeline as a drawing: time runs left to right, in one lane for the event loop and one for the pool.
 * `worstIn` gives a vertex's worst finding, which marks it. The markup comes in pieces, which other lifelines may share.
 */
export function graph(lifeline: Lifeline, worstIn: (vertex: Vertex) => Finding | undefined): string[] {
  const { cells, edges, omitted } = layOut(lifeline);
  if (cells.length === 0) return [];
  const rowsIn = (handler: Vertex['handler']): number =>
    Math.max(0, ...cells.filter(({ vertex }) => vertex.handler === handler).map(({ row }) => row + 1));
  const poolTop = MARGIN.lane + rowsIn('event-loop') * PITCH.y;
  const poolHeight = rowsIn('worker-pool') && MARGIN.lane + rowsIn('worker-pool') * PITCH.y;
  const width = 2 * MARGIN.x + BOX.width + PITCH.x * Math.max(...cells.map(({ column }) => column));

  const corner = ({ vertex, column, row }: Cell): Point => ({
    x: MARGIN.x + column * PITCH.x,
    y: (vertex.handler === 'worker-pool' ? poolTop : 0) + MARGIN.lane + row * PITCH.y,
  });
  const lanes = [
    `<text class="lane" x="${MARGIN.x}" y="19">EVENT LOOP</text>`,
    poolHeight && `<rect class="pool-lane" y="${poolTop}" width="100%" height="${poolHeight}"/>`,
    poolHeight && `<text class="lane" x="${MARGIN.x}" y="${poolTop + 19}">WORKER POOL</text>`,
  ];
  const drawing = [
    ...lanes.filter((lane) => lane !== 0),
    ...edges.map(([from, to]) => arrow(corner(from), corner(to))),
    ...cells.flatMap((cell) => box(cell.vertex, corner(cell), worstIn(cell.vertex))),
  ];
  const caption = omitted > 0 ? `<p class="muted">Not drawn: ${count(omitted, 'more step')}.</p>` : '';
  return [
    `<div class="graph" tabindex="0" role="group" aria-label="The lifeline's graph">`,
    `<svg width="${width}" height="${poolTop + poolHeight}">`,
    ...drawing,
    `</svg></div>${caption}`,
  ];
}

interface Point {
  x: number;
  y: number;
}

function arrow(from: Point, to: Point): string {
  const [startX, startY] = [from.x + BOX.width, from.y + BOX.height / 2];
  const [endX, endY] = [to.x, to.y + BOX.height / 2];
  const skipsColumn = endX - startX > PITCH.x;
  // An edge that skips a column runs in the gap between rows, so that no box seems to lie on it.
  const gapY = to.y + (from.y > to.y ? BOX.height + 19 : -7);
  const course = skipsColumn
    ? `C${startX + 15} ${startY} ${startX + 5} ${gapY} ${startX + 24} ${gapY}H${endX - 28}` +
      `C${endX - 10} ${gapY} ${endX - 22} ${endY} ${endX - 6} ${endY}`
    : `C${startX + 18} ${startY} ${endX - 24} ${endY} ${endX - 6} ${endY}`;
  return `<path class="edge" d="M${startX} ${startY}${course}h5m-5-4l5 4l-5 4"/>`;
}

function box({ label, file, line, handler }: Vertex, { x, y }: Point, worst: Finding | undefined): string[] {
  const pool = handler === 'worker-pool';
  const classes = ['vertex', pool ? 'pool' : 'loop', ...(worst ? ['slow', worst.severity] : [])];
  const place = `${shortened(basename(file), 17)}:${line}`;
  const middle = BOX.width / 2;
  const contents = [
    `<title>${escapeHtml(`${label} (${file}:${line})`)}</title>`,
    `<rect width="${BOX.width}" height="${BOX.height}" rx="${pool ? BOX.height / 2 : 6}"/>`,
    `<text x="${middle}" y="20">${escapeHtml(shortened(label, 20))}</text>`,
    `<text class="place" x="${middle}" y="36">${escapeHtml(place)}</text>`,
    worst
      ? `<text class="stall" x="${middle}" y="${BOX.height + 15}">${escapeHtml(shortened(stall(worst.cost), 24))}</text>`
      : '',
    '</g>',
  ];
  return [`<g class="${classes.join(' ')}" transform="translate(${x} ${y})">`, contents.join('')];
}
