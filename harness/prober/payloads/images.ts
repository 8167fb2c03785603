/** Small files that stand for large pictures. */
import { crc32, deflateSync } from 'node:zlib';
import { ladder, type Payload } from '../payload.js';

const WIDTH = 4096;

const hex = (number: number, bytes: number): string => number.toString(16).padStart(2 * bytes, '0');
const bytesOf = (digits: string): Buffer => Buffer.from(digits.replaceAll(' ', ''), 'hex');

function chunk(name: string, data: Buffer): Buffer {
  const named = Buffer.concat([Buffer.from(name), data]);
  return Buffer.concat([bytesOf(hex(data.length, 4)), named, bytesOf(hex(crc32(named), 4))]);
}

/** One bit to a pixel, and all black. */
export const png = (rows: number): Buffer =>
  Buffer.concat([
    bytesOf('89504e470d0a1a0a'),
    chunk('IHDR', bytesOf(`${hex(WIDTH, 4)} ${hex(rows, 4)} 01 00 00 00 00`)),
    chunk('IDAT', deflateSync(Buffer.alloc((1 + WIDTH / 8) * rows))),
    chunk('IEND', Buffer.alloc(0)),
  ]);

/** All grey, at two bits to a block of 64 pixels. `rows` is a multiple of 8. */
export function jpeg(rows: number): Buffer {
  const tables = ['00', '10'].map((kind) => `ffc4 0014 ${kind} 01${'00'.repeat(16)}`).join('');
  const frame = `ffc0 000b 08 ${hex(rows, 2)} ${hex(WIDTH, 2)} 01 011100`;
  const scan = `ffda 0008 01 0100 003f00 ${'00'.repeat((rows * WIDTH) / 256)}`;
  return bytesOf(`ffd8 ffdb 0043 00 ${'01'.repeat(64)} ${frame} ${tables} ${scan} ffd9`);
}

export const images = (): Payload[] =>
  [png, jpeg].map((make) => ({
    scales: ladder(1, 2048, (scale) => scale * 2),
    slow: (scale) => make(8 * scale),
    controls: (scale) => [Buffer.concat([make(8)], make(8 * scale).length)],
    written: (scale) => `Buffer.from('${make(8 * scale).toString('base64')}', 'base64')`,
  }));
