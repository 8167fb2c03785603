/**
 * A scan sees the disk only through the questions below. Each is answered once, so a scan sees one state of it; and
 * work that noted its questions and answers is still right for as long as the same questions get the same answers.
 */
import { readdirSync, statSync } from 'node:fs';
import type { Dirent } from 'node:fs';
import { createRequire } from 'node:module';
import type { GlobOptions } from 'tinyglobby';
import { checksum } from '../digest.js';
import { readText } from '../text.js';
import { byText, causeOf, isFile, kindOf, realPath } from './disk.js';
import type { Kind, Skip } from './disk.js';

const MAX_TEXT_BYTES = 4 * 2 ** 20;
export const TOO_LARGE = `larger than ${MAX_TEXT_BYTES / 2 ** 20} MiB`;

export type Entry = [name: string, kind: Kind | 'link'];

const ANSWERERS = {
  kind: kindOf,
  real: realPath,
  list: (folder: string): Entry[] =>
    readdirSync(folder, { withFileTypes: true })
      .map(entryOf)
      .sort(([a], [b]) => byText(a, b)),
  text(file: string): string {
    const stats = statSync(file);
    // The read of a FIFO would hang.
    if (!stats.isFile()) throw new Error('not a regular file');
    if (stats.size > MAX_TEXT_BYTES) throw new Error(TOO_LARGE);
    return readText(file);
  },
  glob(request: string): string[] {
    // Most scans never need it.
    const { globSync } = createRequire(import.meta.url)('tinyglobby') as typeof import('tinyglobby');
    return globSync(...(JSON.parse(request) as [string[], GlobOptions])).sort(byText);
  },
};

type Topic = keyof typeof ANSWERERS;
type Question = `${Topic} ${string}`;

interface Answer {
  value?: unknown;
  failure?: string;
  stamp?: string;
}

/** Questions, each with a stamp of its answer. */
export type Observations = [Question, string][];

/** The paths that have been asked about, and those of them that were listed as folders. */
export interface Consulted {
  paths: string[];
  listed: string[];
}

export interface Edit {
  path: string;
  text: string;
  oldChecksum: string;
}

const entryOf = (entry: Dirent): Entry => [
  entry.name,
  entry.isFile() ? 'file' : entry.isDirectory() ? 'folder' : entry.isSymbolicLink() ? 'link' : 'other',
];

export class Snapshot {
  private readonly answers = new Map<Question, Answer>();
  /** Unsaved text, which stands in for that of a file. */
  private readonly buffers = new Map<string, string>();

  edit(file: string, text: string | undefined): void {
    if (text === undefined) this.buffers.delete(file);
    else this.buffers.set(file, text);
    this.answers.delete(`text ${file}`);
  }

  isOpen(file: string): boolean {
    return this.buffers.has(file);
  }

  /** Looks afresh at what a change of that path can alter. Links, globs and folders make that hard to tell for most. */
  forget(path: string): void {
    const wasFile = this.answers.get(`text ${path}`)?.value !== undefined;
    if (wasFile && isFile(path) && realPath(path) === path) this.answers.delete(`text ${path}`);
    else this.answers.clear();
  }

  consulted(): Consulted {
    const questions = Array.from(this.answers.keys(), partsOf).filter(([topic]) => topic !== 'glob');
    return {
      paths: questions.map(([, path]) => path),
      listed: questions.filter(([topic]) => topic === 'list').map(([, path]) => path),
    };
  }

  agreesWith(observations: Observations): boolean {
    return observations.every(([question, stamp]) => stampOf(this.answer(question)) === stamp);
  }

  /** The files whose texts have changed. Undefined if any other answer has changed. */
  editsSince(observations: Observations): Edit[] | undefined {
    const edits: Edit[] = [];
    for (const [question, stamp] of observations) {
      const now = this.answer(question);
      if (stampOf(now) === stamp) continue;
      if (!question.startsWith('text ') || now.failure !== undefined) return undefined;
      edits.push({ path: question.slice('text '.length), text: now.value as string, oldChecksum: stamp });
    }
    return edits;
  }

  /** The same questions, with today's answers. */
  observe(observations: Observations): Observations {
    return observations.map(([question]) => [question, stampOf(this.answer(question))]);
  }

  answer(question: Question): Answer {
    let answer = this.answers.get(question);
    if (!answer) this.answers.set(question, (answer = this.findOut(question)));
    return answer;
  }

  private findOut(question: Question): Answer {
    const [topic, subject] = partsOf(question);
    const unsaved = topic === 'text' ? this.buffers.get(subject) : undefined;
    if (unsaved !== undefined)
      return Buffer.byteLength(unsaved) > MAX_TEXT_BYTES ? { failure: TOO_LARGE } : { value: unsaved };
    try {
      return { value: ANSWERERS[topic](subject) };
    } catch (error) {
      return { failure: causeOf(error) };
    }
  }
}

function partsOf(question: Question): [Topic, subject: string] {
  const space = question.indexOf(' ');
  return [question.slice(0, space) as Topic, question.slice(space + 1)];
}

const SHORT_ANSWER = 16;

function stampOf(answer: Answer): string {
  if (answer.stamp !== undefined) return answer.stamp;
  if (answer.failure !== undefined) return `!${answer.failure}`;
  const text = typeof answer.value === 'string' ? answer.value : JSON.stringify(answer.value ?? null);
  return (answer.stamp = text.length > SHORT_ANSWER ? checksum(text) : `=${text}`);
}

/** The disk as one piece of work sees it. What cannot be answered is thrown, with its cause as the message. */
export class Files {
  /** The files that were read as text, and not only as code. */
  readonly verbatim = new Set<string>();
  private readonly seen = new Map<Question, Answer>();

  constructor(private readonly snapshot = new Snapshot()) {}

  exists = (path: string): boolean => this.ask('kind', path) !== undefined;
  isFile = (path: string): boolean => this.ask('kind', path) === 'file';
  isFolder = (path: string): boolean => this.ask('kind', path) === 'folder';
  realPath = (path: string): string => this.ask('real', path);
  list = (folder: string): readonly Entry[] => this.ask('list', folder);
  /** For the parser alone, so that work is known not to depend on a file's comments or layout. */
  code = (file: string): string => this.ask('text', file);
  text = (file: string): string => {
    this.verbatim.add(file);
    return this.code(file);
  };
  glob = (patterns: string[], options: GlobOptions): readonly string[] =>
    this.ask('glob', JSON.stringify([patterns, options]));

  /** The text of a file that need not be there. */
  textOrSkip(file: string, skip: Skip): string | undefined {
    try {
      return this.isFile(file) ? this.text(file) : undefined;
    } catch (error) {
      return void skip(file, `cannot be read (${causeOf(error)})`);
    }
  }

  /** The new text of each file that has changed since it was read. Undefined if any other answer has changed. */
  edits(): Map<string, string> | undefined {
    const edits = this.snapshot.editsSince(this.observations());
    return edits && new Map(edits.map(({ path, text }) => [path, text]));
  }

  /** Says that the work now knows those files as they are. */
  catchUp(files: Iterable<string>): void {
    for (const file of files) this.seen.set(`text ${file}`, this.snapshot.answer(`text ${file}`));
  }

  observations(): Observations {
    return Array.from(this.seen, ([question, answer]) => [question, stampOf(answer)]);
  }

  private ask<T extends Topic>(topic: T, subject: string): ReturnType<(typeof ANSWERERS)[T]> {
    const question: Question = `${topic} ${subject}`;
    let answer = this.seen.get(question);
    if (!answer) this.seen.set(question, (answer = this.snapshot.answer(question)));
    if (answer.failure !== undefined) throw new Error(answer.failure);
    return answer.value as ReturnType<(typeof ANSWERERS)[T]>;
  }
}
