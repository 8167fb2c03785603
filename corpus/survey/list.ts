/** Reads a list of packages: one spec a line, a JSON array of specs, or a lockfile. */
import { createReadStream } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import parseSpec from 'npm-package-arg';
import semver from 'semver';
import { InputError } from '../../analyzer/errors.js';
import { causeOf, isFolder } from '../../analyzer/project/disk.js';
import { decoderFor } from '../../analyzer/text.js';
import { closure } from '../../classifier/lockfiles/graph.js';
import { readProject } from '../../classifier/lockfiles/project.js';
import { assertExists, STANDARD_INPUT } from '../../classifier/read/files.js';
import { isRegistrySpec } from '../packages/registry.js';

const LARGEST_LIST = 256 * 2 ** 20;
const LONGEST_SPEC = 500;

const LOCKFILE = /^\s*\{|^(?:lockfileVersion:|__metadata:|# yarn lockfile v1)/;
const LOCKFILE_NAME = /(?:\.lock|lock\.(?:json|yaml)|shrinkwrap\.json)$/;

/** Nearly every line of a long list is this, and npm's parser would take minutes over them. */
const PLAIN = /^(?:@[\w.-]+\/)?[\w.-]+(?:@(?:(?:0|[1-9]\d*)\.){2}(?:0|[1-9]\d*))?$/;
/** Also a Markdown fence, and the line with which Excel names its separator. */
const COMMENT = /^(?:\/\/|```|sep=).*|(?:^|\s)#.*/;
/** A list's bullet or number, or a branch of `npm ls`. */
const BULLET = /^(?:[-*+|`│├└─┬ ]+|\d+[.)])\s+/;
const HEADING = /^(?:name|package)(?: name)?[\s,;]+version$/i;
const WEB_PAGE = /^https:\/\/(?:www\.)?npmjs\.com\/package\/((?:@[^/]+\/)?[^/?]+)(?:\/v\/([^/?]+))?\/?(?:\?.*)?$/;
/** `ms 2.1.3`, a spreadsheet's row, or a line of a package.json. */
const NAME_THEN_RANGE = /^(@?[^@\s,;:=]+)(?: ?[,;] ?|:? |==)(.+)$/;

export async function readList(path: string): Promise<string[]> {
  assertExists(path);
  const name = path === STANDARD_INPUT ? 'standard input' : path;
  const specs = isFolder(path) ? lockedIn(path) : await listedIn(path, name);
  if (specs.length === 0) throw new InputError(`${name} lists no package`);
  return specs;
}

/** Each spec once, spelt one way. A line that is no spec stays as it is, to be recorded as a failure. */
export function specsOf(lines: string[]): string[] {
  return [...new Set(lines.map(specOf))].filter((spec) => spec !== '');
}

async function listedIn(path: string, name: string): Promise<string[]> {
  const text = await textOf(path === STANDARD_INPUT ? process.stdin : createReadStream(path), name);
  const lines = text.split(/\r\n?|\n/);
  if (LOCKFILE_NAME.test(path) || lines.slice(0, 20).some((line) => LOCKFILE.test(line))) {
    if (path === STANDARD_INPUT) throw new InputError('a lockfile cannot come from standard input: name its file');
    return lockedIn(path);
  }
  if (text.includes('\0')) throw new InputError(`${name} is not text: list one package a line`);
  return specsOf(/^\s*\[/.test(text) ? arrayIn(text, name) : lines);
}

async function textOf(stream: AsyncIterable<Buffer>, name: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      if ((size += chunk.length) > LARGEST_LIST) throw new Error('a list may be 256 MiB at most');
      chunks.push(chunk);
    }
  } catch (error) {
    throw new InputError(`cannot read ${name}: ${causeOf(error)}`, { cause: error });
  }
  const bytes = Buffer.concat(chunks);
  return decoderFor(bytes).decode(bytes);
}

function arrayIn(text: string, name: string): string[] {
  let items: unknown[];
  try {
    items = JSON.parse(text) as unknown[];
  } catch (error) {
    throw new InputError(`${name} is not valid JSON: ${(error as Error).message}`, { cause: error });
  }
  if (items.every((item) => typeof item === 'string')) return items;
  throw new InputError(`${name} is a JSON array, but not of strings such as "ms@2.1.3"`);
}

/** Development dependencies too. Workspaces and links have no published version. */
function lockedIn(path: string): string[] {
  const copies = closure(
    readProject(path).workspaces.flatMap((each) => [...each.dependencies, ...each.devDependencies]),
  );
  return specsOf([...copies].flatMap(({ name, version }) => (version === null ? [] : `${name}@${version}`)));
}

function specOf(line: string): string {
  if (line.length > LONGEST_SPEC) return COMMENT.test(line.slice(0, 2)) ? '' : `${recordable(line).slice(0, 80)}…`;
  if (PLAIN.test(line)) return line;
  const typed = stripVTControlCharacters(line).trim().replace(COMMENT, '').trim();
  const bare = typed
    .replace(BULLET, '')
    .replace(/":/, ': ')
    .replace(/["'`“”‘’\u200b]|^npm:| deduped$/g, '')
    .replace(/\s+/g, ' ')
    .replace(/^[ ,;]+|[ ,;]+$/g, '')
    .trim();
  if (bare === '' || HEADING.test(bare)) return '';
  return canonical(withAt(bare)) ?? recordable(typed);
}

/** Without the password of an address, or the NUL at which SQLite's text would end. */
const recordable = (line: string): string => line.replace(/\/\/[^/\s@]+@/, '//').replaceAll('\0', '');

function withAt(text: string): string {
  const [, page, version = ''] = WEB_PAGE.exec(text) ?? [];
  if (page) return `${page}@${version}`;
  const [, name, range = ''] = NAME_THEN_RANGE.exec(text) ?? [];
  // Any word could be a tag, so `express lodash` would pass for one package.
  const isVersion = range === 'latest' || range.startsWith('npm:') || semver.validRange(range) !== null;
  return name && isVersion ? `${name}@${range}` : text.replace(/ ?@ ?/g, '@');
}

function canonical(text: string): string | undefined {
  const spec = text.replace(/^@?[^@]+@npm:/, '');
  if (!isRegistrySpec(spec)) return undefined;
  const { name, type, fetchSpec } = parseSpec(spec) as parseSpec.RegistryResult & { name: string };
  if (fetchSpec === '*' || fetchSpec === 'latest') return name;
  return `${name}@${type === 'version' ? semver.clean(fetchSpec, { loose: true }) : fetchSpec}`;
}
