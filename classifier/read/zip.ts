import { closeSync, createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { crc32, inflateRawSync } from 'node:zlib';
import yauzl from 'yauzl';
import { InputError } from '../../analyzer/errors.js';
import { looksLikeRecords, SMALL_FILE, type InputFile } from './files.js';
import type { Chunks } from './json-texts.js';

const STORED = 0;

/** An export holds a quarter of a million tiny files: a trip to the worker pool for each read would be most of the cost. */
class DirectReader extends yauzl.RandomAccessReader {
  readonly descriptor: number;

  constructor(readonly path: string) {
    super();
    this.descriptor = openSync(path, 'r');
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: null, count: number) => void,
  ): void {
    const count = readSync(this.descriptor, buffer, offset, length, position);
    process.nextTick(done, null, count);
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return createReadStream(this.path, { start, end: end - 1 });
  }
}

export async function* filesInZip(path: string): AsyncGenerator<InputFile & { siblings: number }> {
  const reader = new DirectReader(path);
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(reader, fstatSync(reader.descriptor).size, {
      autoClose: false,
    });
    for await (const entry of zip.eachEntry()) {
      if (!looksLikeRecords(entry.fileName)) continue;
      yield { name: `${path}/${entry.fileName}`, open: () => openEntry(zip, reader, entry), siblings: zip.entryCount };
    }
  } catch (error) {
    throw new InputError(`broken zip: ${(error as Error).message}`);
  } finally {
    closeSync(reader.descriptor);
  }
}

async function openEntry(zip: yauzl.ZipFile, reader: DirectReader, entry: yauzl.Entry): Promise<Chunks> {
  if (entry.isEncrypted() || Math.max(entry.uncompressedSize, entry.compressedSize) >= SMALL_FILE) {
    return zip.openReadStreamPromise(entry);
  }
  const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  const packed = Buffer.allocUnsafe(entry.compressedSize);
  readSync(reader.descriptor, packed, 0, packed.length, fileDataStart);
  const sizes = { maxOutputLength: SMALL_FILE, chunkSize: Math.max(entry.uncompressedSize + 1, 64) };
  const bytes = entry.compressionMethod === STORED ? packed : inflateRawSync(packed, sizes);
  if (crc32(bytes) !== entry.crc32) throw new InputError('its checksum is wrong');
  return [bytes];
}
