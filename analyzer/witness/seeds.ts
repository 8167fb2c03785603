/** Where the search starts: edge values, and the smallest documents of common formats. */
import { COPY } from '../samples.js';

export const LARGE = 2e9;
export const EDGES = [0, -1, 0.5, LARGE];
export const NUMBERS = [...EDGES, 0, 1, 1, 2, 3, 10, -8, 1.5, 1e12];

/** The ends of ranges. */
export const EXTREMES = ['2000000000', '1000000000000', '-2000000000', '0001-01-01', '9999-12-31'];

export const TEXTS = [
  '',
  'a',
  'a',
  'ab',
  ' ',
  '\n',
  'a b',
  'a,b',
  'a/b',
  'a.b',
  'a=b',
  '1-2',
  '0001-01-01',
  '9999-12-31',
];

/** Characters that parsers treat apart, or that one test takes and the next does not. */
export const SIGNS = [...' \n\r\t\0"\'\\/<>()[]{}%&=,.:;*-_#$@!?|a0', '\u2028', '\ud800', '\u00e9', '\u{1f600}'];

/** Every second piece is one that the format lets a writer repeat. */
export const DOCUMENTS = [
  ['', '<a b="c">', 'd', '</a>', ''],
  ['<a', ` b${COPY}="c"`, '>', '<d/>', '</a>'],
  ['<!DOCTYPE a [<!ENTITY b "', 'c', '">]><a>', '&b;', '</a>'],
  ['{', `"a${COPY}":1,`, '"b":', '[', '"c"', ']', '}'],
  ['a: &b [', 'c,', ']\n', `d${COPY}: *b\n`, ''],
  ['# a\n\n', '*b* [c](d) `e`\n', ''],
  ['', 'a,', 'b{', 'c:d;', '}'],
  ['a,"b"\n', '1,2\n', ''],
  ['', 'http://a.com/b?c=%20#d e@f.com ', ''],
  ['a{1..2}', '{b,c}', '*'],
  ['', 'f(', '1', '+2)', ''],
];

const ZIP_ENTRY =
  '504b0304 0a00 0000 0000 00000000 43beb7e8 01000000 01000000 0100 0000 61 61' +
  '504b0102 0a00 0a00 0000 0000 00000000 43beb7e8 01000000 01000000 0100 0000 0000 0000 0000 00000000 00000000 61';
const ZIP_END = '504b0506 0000 0000 0100 0100 2f000000 20000000 0000';
const ZIP64_END =
  '504b0606 2c00000000000000 2d00 2d00 00000000 00000000 0100000000000000 0100000000000000 2f00000000000000' +
  '2000000000000000 504b0607 00000000 4f00000000000000 01000000';

const FORMATS = {
  zip: ZIP_ENTRY + ZIP_END,
  zip64: ZIP_ENTRY + ZIP64_END + ZIP_END,
  gzip: '1f8b 08 00 00000000 00 03 4b0400 43beb7e8 01000000',
  png:
    '89504e470d0a1a0a 0000000d 49484452 00000001 00000001 0800000000 3a7e9b55' +
    '0000000a 49444154 789c6360000000020001 48afa471 00000000 49454e44 ae426082',
  gif: '474946383961 0100 0100 80 00 00 000000 ffffff 21f9 04 01000000 00 2c 0000 0000 0100 0100 00 02 02 4401 00 3b',
  jpeg:
    `ffd8 ffdb 0043 00 ${'01'.repeat(64)} ffc0 000b 08 0001 0001 01 011100` +
    `ffc4 0014 00 01${'00'.repeat(16)} ffc4 0014 10 01${'00'.repeat(16)} ffda 0008 01 0100 003f00 3f ffd9`,
  tiff: '49492a00 08000000 0100 0001 0300 01000000 01000000 00000000',
  riff: '52494646 26000000 57415645 666d7420 10000000 0100 0100 401f0000 401f0000 0100 0800 64617461 02000000 0000',
  mp4: '00000010 66747970 69736f6d 00000000 00000010 6d6f6f76 00000008 66726565',
  der: '30 06 02 01 01 04 01 61',
};

/** Bytes, one to a character. */
export const BLANKS = ['\0'.repeat(64), String.fromCharCode(...Array.from({ length: 64 }, (_, index) => 48 + index))];
export const FILES = Object.values(FORMATS).map((hex) =>
  Buffer.from(hex.replaceAll(' ', ''), 'hex').toString('latin1'),
);
