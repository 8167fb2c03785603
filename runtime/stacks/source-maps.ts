// Moves frames from the code that ran to the source that it was compiled from.
import fs from 'node:fs';
import { findSourceMap, SourceMap, type SourceMapPayload, type SourceMapping } from 'node:module';
import { isAbsolute } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Frame } from '../events.js';

interface Mapping {
  map: SourceMap;
  /** What the map's sources are relative to. */
  base: URL;
  sourceRoot: string;
}

const { readFileSync, statSync } = fs;
const { parse } = JSON;
const MARK = '# sourceMappingURL=';

/** By the maps that Node holds, as it does under `--enable-source-maps` and tsx. It reads no file. */
export const inLoadedSources = mapper((file) => {
  const map = process.sourceMapsEnabled ? findSourceMap(file) : undefined;
  return map && { map, base: pathToFileURL(file), sourceRoot: '' };
});

/** By the maps that the files on disk name. */
export const inMappedFiles = mapper((file) => {
  const text = readOrdinary(file);
  const at = text.lastIndexOf(MARK);
  if (at < 0) return undefined;
  const script = pathToFileURL(file);
  const url = new URL(text.slice(at + MARK.length).split('\n')[0] as string, script);
  const isInline = url.protocol === 'data:';
  const json = isInline ? inlineText(url) : readOrdinary(fileURLToPath(url));
  const payload = parse(json) as SourceMapPayload;
  const root = payload.sourceRoot ?? '';
  const sourceRoot = root === '' || root.endsWith('/') ? root : `${root}/`;
  return { map: new SourceMap(payload), base: isInline ? script : url, sourceRoot };
});

export const inSources = (stack: Frame[]): Frame[] => inMappedFiles(inLoadedSources(stack));

function mapper(find: (file: string) => Mapping | undefined): (stack: Frame[]) => Frame[] {
  const mappings = new Map<string, Mapping | undefined>();
  return (stack) =>
    stack.map((frame) => {
      const { file, line, column, generated } = frame;
      if (generated || file === null || line === null || column === null || !isAbsolute(file)) return frame;
      try {
        if (!mappings.has(file)) mappings.set(file, undefined).set(file, find(file));
        const mapping = mappings.get(file);
        const entry = mapping?.map.findEntry(line - 1, column - 1) as Partial<SourceMapping> | undefined;
        if (!mapping || entry?.originalSource === undefined || entry.generatedLine !== line - 1) return frame;
        const source = new URL(mapping.sourceRoot + entry.originalSource, mapping.base);
        return {
          ...frame,
          file: source.protocol === 'file:' ? fileURLToPath(source) : source.href,
          line: (entry.originalLine ?? 0) + 1,
          column: (entry.originalColumn ?? 0) + 1,
          generated: { file, line, column },
        };
      } catch {
        // Packages often name a map that they do not ship.
        return frame;
      }
    });
}

function inlineText({ pathname }: URL): string {
  const comma = pathname.indexOf(',');
  const data = pathname.slice(comma + 1);
  return pathname.slice(0, comma).endsWith(';base64')
    ? Buffer.from(data, 'base64').toString()
    : decodeURIComponent(data);
}

/** A FIFO in a map's place would hold whoever reports the stall. */
function readOrdinary(path: string): string {
  return statSync(path).isFile() ? readFileSync(path, 'utf8') : '';
}
