export interface Panel {
  title: string;
  /** The first is drawn as the baseline, the second as the remedy. */
  series: { label: string; points: [seconds: number, value: number][] }[];
  /** Gives the panel a scale of its own, which ends near this value. Higher points are drawn at its top. */
  ceiling?: number;
}

interface Timeline {
  seconds: number;
  markAt?: number;
  mark?: string;
  across?: string;
  up?: string;
}

const [WIDTH, HEIGHT] = [420, 280];
const [LEFT, RIGHT, TOP, BOTTOM] = [64, 404, 56, 236];
const STROKES = ['stroke="#c2410c" stroke-dasharray="5 3"', 'stroke="#1d4ed8"'];

/** Values over time, one panel beside the other on one scale, as SVG. */
export function plot(panels: Panel[], timeline: Timeline): string {
  const highest = Math.max(
    ...panels.flatMap(({ series }) => series.flatMap(({ points }) => points.map(([, value]) => value))),
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH * panels.length}" height="${HEIGHT}" font-family="sans-serif" font-size="12" fill="#111827">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...panels.flatMap((panel, index) => [
      `<g transform="translate(${index * WIDTH})">`,
      ...draw(panel, panel.ceiling ?? highest, timeline),
      '</g>',
    ]),
    '</svg>\n',
  ].join('\n');
}

function draw({ title, series }: Panel, highest: number, timeline: Timeline): string[] {
  const { seconds, markAt, mark, across = 'seconds', up = 'requests a second' } = timeline;
  const unit = Math.max(10 ** Math.floor(Math.log10(highest / 4)), 1);
  const step = Math.ceil(highest / 4 / unit) * unit;
  const x = (time: number): number => Math.round(LEFT + (time / seconds) * (RIGHT - LEFT));
  const y = (value: number): number => Math.round(BOTTOM - Math.min(value / (4 * step), 1) * (BOTTOM - TOP));
  const stride = Math.ceil(seconds / 12);

  return [
    `<text x="${LEFT}" y="22" font-size="14" font-weight="bold">${title}</text>`,
    ...[0, 1, 2, 3, 4].flatMap((tick) => [
      `<path d="M${LEFT} ${y(tick * step)}H${RIGHT}" stroke="#e5e7eb"/>`,
      `<text x="${LEFT - 6}" y="${y(tick * step) + 4}" text-anchor="end">${tick * step}</text>`,
    ]),
    ...Array.from(
      { length: Math.floor(seconds / stride) + 1 },
      (_, tick) => `<text x="${x(tick * stride)}" y="${BOTTOM + 16}" text-anchor="middle">${tick * stride}</text>`,
    ),
    `<text x="${x(seconds / 2)}" y="${BOTTOM + 34}" text-anchor="middle">${across}</text>`,
    `<text transform="translate(16 ${y(2 * step)}) rotate(-90)" text-anchor="middle">${up}</text>`,
    ...(markAt === undefined
      ? []
      : [
          `<path d="M${x(markAt)} ${TOP - 4}V${BOTTOM}" stroke="#6b7280" stroke-dasharray="2 3"/>`,
          `<text x="${x(markAt)}" y="${TOP - 8}" text-anchor="middle">${mark}</text>`,
        ]),
    ...series.flatMap(({ label, points }, line) => [
      `<polyline points="${points.map(([time, value]) => `${x(time)},${y(value)}`).join(' ')}" fill="none" stroke-width="2" ${STROKES[line]}/>`,
      `<path d="M${RIGHT - 96} ${22 + line * 16}h22" stroke-width="2" ${STROKES[line]}/>`,
      `<text x="${RIGHT - 68}" y="${26 + line * 16}">${label}</text>`,
    ]),
  ];
}
