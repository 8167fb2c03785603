export interface Panel {
  title: string;
  /** The first is drawn as the baseline, the second as the remedy. */
  series: { label: string; points: [seconds: number, requestsASecond: number][] }[];
}

interface Timeline {
  seconds: number;
  markAt: number;
  mark: string;
}

const [WIDTH, HEIGHT] = [420, 280];
const [LEFT, RIGHT, TOP, BOTTOM] = [64, 404, 56, 236];
const STROKES = ['stroke="#c2410c" stroke-dasharray="5 3"', 'stroke="#1d4ed8"'];

/** Throughput over time, one panel beside the other on one scale, as SVG. */
export function plot(panels: Panel[], { seconds, markAt, mark }: Timeline): string {
  const highest = Math.max(
    ...panels.flatMap(({ series }) => series.flatMap(({ points }) => points.map(([, value]) => value))),
  );
  const unit = 10 ** Math.floor(Math.log10(highest / 4));
  const step = Math.ceil(highest / 4 / unit) * unit;
  const x = (time: number): number => Math.round(LEFT + (time / seconds) * (RIGHT - LEFT));
  const y = (value: number): number => Math.round(BOTTOM - (value / (4 * step)) * (BOTTOM - TOP));

  const axes = [
    ...[0, 1, 2, 3, 4].flatMap((tick) => [
      `<path d="M${LEFT} ${y(tick * step)}H${RIGHT}" stroke="#e5e7eb"/>`,
      `<text x="${LEFT - 6}" y="${y(tick * step) + 4}" text-anchor="end">${tick * step}</text>`,
    ]),
    ...Array.from(
      { length: seconds + 1 },
      (_, time) => `<text x="${x(time)}" y="${BOTTOM + 16}" text-anchor="middle">${time}</text>`,
    ),
    `<text x="${x(seconds / 2)}" y="${BOTTOM + 34}" text-anchor="middle">seconds</text>`,
    `<text transform="translate(16 ${y(2 * step)}) rotate(-90)" text-anchor="middle">requests a second</text>`,
    `<path d="M${x(markAt)} ${TOP - 4}V${BOTTOM}" stroke="#6b7280" stroke-dasharray="2 3"/>`,
    `<text x="${x(markAt)}" y="${TOP - 8}" text-anchor="middle">${mark}</text>`,
  ];
  const drawn = panels.flatMap(({ title, series }, index) => [
    `<g transform="translate(${index * WIDTH})">`,
    `<text x="${LEFT}" y="22" font-size="14" font-weight="bold">${title}</text>`,
    ...axes,
    ...series.flatMap(({ label, points }, line) => [
      `<polyline points="${points.map(([time, value]) => `${x(time)},${y(value)}`).join(' ')}" fill="none" stroke-width="2" ${STROKES[line]}/>`,
      `<path d="M${RIGHT - 96} ${22 + line * 16}h22" stroke-width="2" ${STROKES[line]}/>`,
      `<text x="${RIGHT - 68}" y="${26 + line * 16}">${label}</text>`,
    ]),
    '</g>',
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH * panels.length}" height="${HEIGHT}" font-family="sans-serif" font-size="12" fill="#111827">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...drawn,
    '</svg>\n',
  ].join('\n');
}
