/** Finds an advisory's own place in an installed copy: by the names that it gives, and by what its fix changed. */
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { globSync } from 'tinyglobby';
import type { FunctionOutline } from '../../analyzer/outline.js';
import type { Finding } from '../../analyzer/result.js';
import type { FunctionId } from '../../analyzer/use.js';
import type { Install } from './result.js';

export type Outliner = (path: string, text: string) => Promise<FunctionOutline[]>;

/** `file` is a path in the package. */
interface Located extends FunctionOutline, FunctionId {}

/** What the last faulty release has, and the first repaired one has not. */
export interface Repair {
  functions: Located[];
  regexes: FunctionOutline['regexes'];
}

export class FaultPlace {
  private readonly ids: Set<string>;

  constructor(
    readonly described: NonNullable<Install['place']>,
    functions: FunctionId[],
    private readonly regexes: string[],
  ) {
    this.ids = new Set(functions.map(({ file, id }) => `${file} ${id}`));
  }

  has({ file, id }: FunctionId): boolean {
    return this.ids.has(`${file} ${id}`);
  }

  runs({ regex }: Finding): boolean {
    return regex !== undefined && this.regexes.includes(regex.source);
  }
}

/** The code of unpacked packages. */
export class Sources {
  private readonly texts = new Map<string, Map<string, string>>();

  constructor(private readonly outline: Outliner) {}

  async repairBetween(faulty: string, repaired: string): Promise<Repair> {
    const changedIn = (folder: string, other: string): Promise<Located[]> =>
      this.functionsIn(folder, (file, text) => this.textsIn(other).get(file) !== text);
    const [before, after] = [await changedIn(faulty, repaired), await changedIn(repaired, faulty)];
    const kept = new Set(
      after.flatMap(({ digest, regexes }) => [digest, ...regexes.map(({ source }) => `/${source}`)]),
    );
    return {
      functions: before.filter(({ digest }) => !kept.has(digest)),
      regexes: before.flatMap(({ regexes }) => regexes).filter(({ source }) => !kept.has(`/${source}`)),
    };
  }

  /** Whether a copy has any of the code that the repair did away with, other than what merely starts a file. */
  async holds(folder: string, { functions, regexes }: Repair): Promise<boolean> {
    const files = new Set(functions.map(({ file }) => file));
    const faulty = new Set(regexes.length > 0 ? regexes.map(({ source }) => source) : functions.flatMap(digestOfInner));
    const own = await this.functionsIn(folder, (file) => files.has(file));
    return own.some(({ digest, regexes }) => faulty.has(digest) || regexes.some(({ source }) => faulty.has(source)));
  }

  /** Nothing, if the copy has no code that the advisory or its repair points to. */
  async placeIn(folder: string, names: string[], isRegex: boolean, repair?: Repair): Promise<FaultPlace | undefined> {
    return (repair && (await this.repairedIn(folder, names, isRegex, repair))) ?? this.namedIn(folder, names);
  }

  private async repairedIn(
    folder: string,
    names: string[],
    isRegex: boolean,
    repair: Repair,
  ): Promise<FaultPlace | undefined> {
    // A release changes other things too, so the surest sign is taken.
    const isRemoved = ({ name, source }: Repair['regexes'][number]): boolean =>
      isRegex && repair.regexes.some((old) => old.source === source || (name !== '' && old.name === name));
    const inner = repair.functions.filter(({ parent }) => parent >= 0);
    const named = inner.filter(({ name }) => names.includes(name));
    const withRegex = inner.filter(({ regexes }) => regexes.some(isRemoved));
    const suspects = named.length > 0 ? named : isRegex && repair.regexes.length > 0 ? withRegex : inner;

    const files = new Set(repair.functions.map(({ file }) => file));
    const own = await this.functionsIn(folder, (file) => files.has(file));
    const functions = own.filter((one) =>
      suspects.some(
        ({ file, path, name, digest }) => file === one.file && path === one.path && (name || digest === one.digest),
      ),
    );
    const regexes = own.flatMap(({ regexes }) => regexes).filter(isRemoved);
    return placeOf('fix', functions, [...functions, ...(await this.runnersOf(folder, regexes))], regexes);
  }

  private async namedIn(folder: string, names: string[]): Promise<FaultPlace | undefined> {
    const stemOf = (file: string): string => posix.parse(file).name;
    const words = names.map((name) => new RegExp(`(?<![\\w$])${name.replaceAll('$', '\\$')}(?![\\w$])`));
    const own = await this.functionsIn(
      folder,
      (file, text) => names.includes(stemOf(file)) || words.some((word) => word.test(text)),
    );
    // `module.exports = function () {}` goes by the name of its file.
    const nameOf = ({ name, parent, file }: Located): string =>
      parent === 0 && /^(?:exports|default|)$/.test(name) ? stemOf(file) : name;
    const named = own.filter((one) => names.includes(nameOf(one)));
    const isInside = (one: Located): boolean =>
      named.some(({ file, path }) => file === one.file && `${one.path}/`.startsWith(`${path}/`));
    const regexes = own.flatMap(({ regexes }) => regexes).filter(({ name }) => names.includes(name));
    const shown = named.map((one) => ({ name: nameOf(one) }));
    return placeOf('advisory', shown, [...own.filter(isInside), ...(await this.runnersOf(folder, regexes))], regexes);
  }

  /** A regex that is written as a template for another is known by its name alone when it runs. */
  private async runnersOf(folder: string, regexes: Repair['regexes']): Promise<Located[]> {
    const names = regexes.map(({ name }) => name).filter(Boolean);
    const own = await this.functionsIn(folder, (_, text) => names.some((name) => text.includes(name)));
    return own.filter(({ runs }) => runs.some((name) => names.includes(name)));
  }

  private async functionsIn(folder: string, isWanted: (file: string, text: string) => boolean): Promise<Located[]> {
    const located: Located[] = [];
    for (const [file, text] of this.textsIn(folder))
      if (isWanted(file, text))
        (await this.outline(file, text)).forEach((one, id) => located.push({ ...one, file, id }));
    return located;
  }

  private textsIn(folder: string): Map<string, string> {
    let texts = this.texts.get(folder);
    if (!texts) {
      const ignore = ['**/node_modules/**', '{test,tests,example,examples}/**', '**/*[.-]min.js'];
      const files = globSync('**/*.{js,cjs,mjs}', { cwd: folder, ignore, followSymbolicLinks: false }).sort();
      this.texts.set(folder, (texts = new Map(files.map((file) => [file, readFileSync(join(folder, file), 'utf8')]))));
    }
    return texts;
  }
}

const digestOfInner = ({ parent, digest }: Located): string[] => (parent < 0 ? [] : [digest]);

function placeOf(
  from: FaultPlace['described']['from'],
  shown: { name: string }[],
  functions: Located[],
  regexes: Repair['regexes'],
): FaultPlace | undefined {
  if (functions.length + regexes.length === 0) return undefined;
  const names = [...new Set([...shown, ...regexes].map(({ name }) => name).filter(Boolean))].sort();
  return new FaultPlace(
    { from, names },
    functions,
    regexes.map(({ source }) => source),
  );
}
