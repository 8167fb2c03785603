/** Finds and parses an add-on's C and C++. Nothing is preprocessed or compiled, so some of a file may not parse. */
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Language, Parser } from 'web-tree-sitter';
import type { Tree } from 'web-tree-sitter';
import { byText } from '../project/disk.js';
import type { Files } from '../project/snapshot.js';

const MAX_FILE_BYTES = 2 ** 20;
/** An add-on may vendor a whole database. Past this, its functions count as code that cannot be read. */
const MAX_PARSED_BYTES = 2 * 2 ** 20;
const MAX_FILES = 2000;
/** The parser reports after each hundred steps; real code takes about one step a byte. */
const MAX_REPORTS_A_BYTE = 0.2;

const NOT_BUILT = ['**/{node_modules,build,target,test,tests,example,examples,benchmark,benchmarks,fuzz}/**'];
const SPEAKS_TO_NODE = /\b(?:napi_|NAPI_|Napi::|Nan::|NAN_|v8::|NODE_MODULE|CallbackInfo)/;

export interface NativeFile {
  path: string;
  tree: Tree;
  /** It uses Node's API, and so may register exports. */
  isBinding: boolean;
}

let grammar: Promise<Language> | undefined;

async function loadGrammar(): Promise<Language> {
  await Parser.init();
  const manifest = createRequire(import.meta.url).resolve('ehp-scan/package.json');
  return Language.load(join(manifest, '../dist/analyzer/native/tree-sitter-cpp.wasm'));
}

export const holdsRust = (folder: string, disk: Files): boolean =>
  disk.glob(['**/Cargo.toml'], { cwd: folder, ignore: NOT_BUILT, deep: 3 }).length > 0;

/** The bindings first, then the rest from the top folder down. The trees live outside the heap: delete them. */
export async function parseSources(folder: string, disk: Files): Promise<NativeFile[]> {
  const depthOf = (path: string): number => path.split('/').length;
  const texts = disk
    .glob(['**/*.{c,cc,cpp,cxx,h,hh,hpp,mm}'], {
      cwd: folder,
      ignore: NOT_BUILT,
      followSymbolicLinks: false,
    })
    .toSorted((a, b) => depthOf(a) - depthOf(b) || byText(a, b))
    .slice(0, MAX_FILES)
    .flatMap((name) => read(join(folder, name), disk))
    .sort((a, b) => Number(b.isBinding) - Number(a.isBinding));
  if (!texts[0]?.isBinding) return [];

  const language = await (grammar ??= loadGrammar());
  const parser = new Parser().setLanguage(language);
  const files: NativeFile[] = [];
  let room = MAX_PARSED_BYTES;
  for (const { path, text, isBinding } of texts) {
    if (text.length > room) continue;
    room -= text.length;
    let reports = 100 + text.length * MAX_REPORTS_A_BYTE;
    const tree = parser.parse(withSignatures(text), null, { progressCallback: () => --reports < 0 });
    if (tree) files.push({ path, tree, isBinding });
    else parser.reset();
  }
  parser.delete();
  return files;
}

function read(path: string, disk: Files): { path: string; text: string; isBinding: boolean }[] {
  try {
    const text = disk.text(path);
    return text.length > MAX_FILE_BYTES ? [] : [{ path, text, isBinding: SPEAKS_TO_NODE.test(text) }];
  } catch {
    return []; // Its functions then count as unread, which a finding says.
  }
}

/** Writes out the macros that stand for a function's head, each on its own line. */
const withSignatures = (text: string): string =>
  text
    .replace(/\b(?:NAN|NAPI)_METHOD\( ?([\w:]+) ?\)/g, 'void $1(CallbackInfo info)')
    .replace(/\b(?:NAN_MODULE_INIT|NAPI_MODULE_INIT|NODE_MODULE_INIT|NAPI_INIT)\([^()\n]{0,100}\)/g, 'void init()');
