import { readFileSync } from 'node:fs';

const ENCODINGS: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

/** Windows saves text as UTF-16, and says so with a byte order mark. The decoder drops the mark. */
export function decoderFor([first, second]: Uint8Array): InstanceType<typeof TextDecoder> {
  return new TextDecoder(ENCODINGS[`${first},${second}`]);
}

export function readText(file: string): string {
  const bytes = readFileSync(file);
  return decoderFor(bytes).decode(bytes);
}
