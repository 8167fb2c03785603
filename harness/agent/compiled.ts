// A finding stands in the source, and what runs may have been compiled from it. The script's source map says where.
import { readFileSync } from 'node:fs';
import { SourceMap, type SourceMapPayload, type SourceMapping } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { Place } from '../../analyzer/result.js';
import { covers } from '../places.js';
import type { Extent } from '../plan.js';
import { orders } from './log.js';

/** The finding's code in a script's text, if that script holds it. A bundler may have dropped it as dead. */
export function compiledPlaces(url: string, mapUrl: string, text: string): (Extent & { place: Place }) | undefined {
  const found = sourceMapOf(url, mapUrl);
  if (!found) return undefined;
  // A source map can only be asked the other way round.
  const tokens = text.split('\n').flatMap((code, row) =>
    [...code.matchAll(/\w+|\S/g)].flatMap(({ index }) => {
      const { originalSource, originalLine, originalColumn } = found.map.findEntry(row, index) as SourceMapping;
      const original = { line: originalLine + 1, column: originalColumn + 1 };
      return originalSource === found.source ? { line: row + 1, column: index + 1, original } : [];
    }),
  );
  const [place, step, region] = [orders.place, orders.step, orders.region].map((wanted) => {
    const inside = tokens.filter(({ original }) => covers(wanted, original));
    const [first, last] = [inside[0], inside.at(-1)];
    const file = fileURLToPath(url);
    return (
      first && last && { file, line: first.line, column: first.column, endLine: last.line, endColumn: last.column + 1 }
    );
  });
  return step && region && { place: place ?? step, step, region };
}

function sourceMapOf(scriptUrl: string, written: string): { map: SourceMap; source: string } | undefined {
  try {
    const mapUrl = new URL(written, scriptUrl);
    const isInline = mapUrl.protocol === 'data:';
    const bytes = isInline ? Buffer.from(mapUrl.pathname.split(',')[1] ?? '', 'base64') : readFileSync(mapUrl);
    const payload = JSON.parse(bytes.toString()) as SourceMapPayload;
    const source = payload.sources.find((name) => {
      const url = new URL((payload.sourceRoot ?? '') + name, isInline ? scriptUrl : mapUrl);
      return url.protocol === 'file:' && orders.paths.includes(fileURLToPath(url));
    });
    return source === undefined ? undefined : { map: new SourceMap(payload), source };
  } catch {
    // Packages often name a map that they do not ship.
    return undefined;
  }
}
