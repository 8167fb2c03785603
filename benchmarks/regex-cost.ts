/** Holds each estimated stall against the CPU time that this Node takes on the same input. Fails past a factor of 5. */
import { ANY_CHARACTER } from '../analyzer/regex/alphabet.js';
import { spell } from '../analyzer/regex/attack.js';
import { stallMs } from '../analyzer/regex/cost.js';
import { RegexJudge, type SlowVerdict } from '../analyzer/regex/judge.js';

const TOLERANCE = 5;
const AIM_MS = 40;
const ROUNDS = 3;

/** The shapes that slow patterns take in real code. Those with the g flag are run as a global replace. */
const PATTERNS = [
  // Trimming and splitting
  /\s+,/g,
  /\s+$/,
  /^\s+|\s+$/g,
  /0+$/,
  /\/+$/,
  /[^.]*$/,
  /\s*\n\s*/g,
  / *, */g,
  /(\r?\n)+$/,
  /(?:\s|&nbsp;)+$/,
  /\p{L}+$/u,
  /a(?:a*b)?/g,
  // Markup and comments
  /<[^>]*>/g,
  /<.*?>/g,
  /<!--[\s\S]*?-->/g,
  /<script\b[^>]*>([\s\S]*?)<\/script>/gi,
  /\/\*[\s\S]*?\*\//g,
  /\{\{\s*(.+?)\s*\}\}/g,
  /\[([^\]]+)\]\(([^)]+)\)/g,
  /([\w-]+)\s*=\s*"([^"]*)"/g,
  /^(#{1,6})\s*(.+?)\s*#*$/,
  /<(\w+)[^>]*>.*?<\/\1>/,
  /<(\w+\s*)+>/,
  /"(?:[^"\\]+|\\.)*"/,
  // Numbers, addresses and names
  /^\d*\.?\d+$/,
  /(\d+)(\d{3})\./,
  /\B(?=(\d{3})+(?!\d))/g,
  /^rgb\(\s*(.+)\s*,\s*(.+)\s*,\s*(.+)\s*\)/,
  /^\S+@\S+$/,
  /\S+@\S+\.\S+/,
  /^[^@]+@.+\..+$/,
  /[\w.+-]{1,64}@[\w.]+\.[\w.]+$/,
  /^([a-zA-Z0-9]+[._-]?)+@[a-z]+\.[a-z]{2,}$/,
  /^(https?:\/\/)?([\da-z.-]+)\.([a-z.]{2,6})([/\w .-]*)*\/?$/,
  /([A-Z]+)([A-Z][a-z])/g,
  /(?=.*\d)(?=.*[a-z]).{8,}/,
  /(?<=a.*)b/,
  // User agents
  /android.+mobile/i,
  /Phone.*Build.*Mobile/,
  /;\s*([^;]+)\s+build\//i,
  // Nested repeats
  /^(a+)+$/,
  /^(a|a)*$/,
  /^(a|aa)+$/,
  /^(\w+\s?)+$/,
  /^(\d+,?)+$/,
  /^(?:\d+,?){1,5}$/,
  /^(?:\d+,?){1,12}$/,
  /(\/.+)+$/,
  /(\s*\n)+$/,
  /(?:[a-z]+|-)+[.!]/g,
  /^a*a*b*b*$/,
];

function inputOf(verdict: SlowVerdict): string {
  let pumps = 1;
  while (stallMs(verdict, verdict.fixedLength + pumps * verdict.pumpLength) < AIM_MS) pumps = Math.ceil(pumps * 1.02);
  return spell(verdict.slowInput, pumps);
}

function cpuMs(pattern: RegExp, input: string): number {
  const before = process.cpuUsage();
  if (pattern.global) input.replace(pattern, '');
  else pattern.test(input);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const judge = new RegexJudge({});
const rows = [];
for (const pattern of PATTERNS) {
  const { source, flags, global } = pattern;
  const verdict = await judge.judge({ source, flags, repeated: global, alphabet: ANY_CHARACTER });
  if (verdict.kind !== 'slow') throw new Error(`${pattern} came out ${verdict.kind}`);
  const input = inputOf(verdict);
  // V8 interprets a pattern's first run, and compiles it for the second.
  cpuMs(pattern, input.slice(0, 4));
  rows.push({ pattern, input, degree: verdict.degree, estimate: stallMs(verdict, input.length), real: Infinity });
}
await judge.close();

for (let round = 0; round < ROUNDS; round++) {
  for (const row of rows) row.real = Math.min(row.real, cpuMs(row.pattern, row.input));
}

console.log('estimate/real   estimate ms   real ms   length        degree   pattern');
for (const { pattern, input, degree, estimate, real } of rows) {
  const cells = [(estimate / real).toFixed(2), estimate.toFixed(0), real.toFixed(0), input.length, degree];
  const widths = [13, 13, 9, 8, 13];
  console.log(...cells.map((cell, column) => String(cell).padStart(widths[column] ?? 0)), ' ', String(pattern));
}

const ratios = rows.map(({ estimate, real }) => estimate / real).sort((a, b) => a - b);
const within = ratios.filter((ratio) => ratio >= 1 / TOLERANCE && ratio <= TOLERANCE).length;
const [lowest, median, highest] = [0, ratios.length >> 1, -1].map((index) => ratios.at(index)?.toFixed(2));
console.log(`\n${within} of ${rows.length} within ${TOLERANCE}x on Node ${process.version}`);
console.log(`estimate/real: lowest ${lowest}, median ${median}, highest ${highest}`);
process.exitCode = within === rows.length ? 0 : 1;
