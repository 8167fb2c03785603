/** What an add-on's source says about its exports. Import this lazily: it loads a parser. */
import { Files } from '../project/snapshot.js';
import { Definitions } from './definitions.js';
import type { Definition } from './definitions.js';
import { registeredNames } from './registrations.js';
import { holdsRust, parseSources } from './sources.js';
import { WorkReader } from './work.js';
import type { NativePlace, Work } from './work.js';

export interface ExportName {
  name: string;
  /** The class of a method. */
  owner?: string;
}

export type NativeExport =
  | { kind: 'read'; at: NativePlace; work: Work; maxSize: number }
  /** `unlisted`: there is C or C++, and it is not seen to register that name. */
  | { kind: 'rust' | 'prebuilt' | 'unlisted' };

/** Answers for each name in turn. */
export async function readExports(folder: string, names: ExportName[], disk = new Files()): Promise<NativeExport[]> {
  const files = await parseSources(folder, disk);
  try {
    const definitions = new Definitions(files);
    if (definitions.callbacks.length === 0) {
      const kind = holdsRust(folder, disk) ? 'rust' : files.length > 0 ? 'unlisted' : 'prebuilt';
      return names.map(() => ({ kind }));
    }
    const registered = registeredNames(files, definitions);
    const reader = new WorkReader(definitions);
    return names.map(({ name, owner }) => {
      // A macro such as NAN_EXPORT takes the function's own name, and so does a class's constructor.
      const all = registered.get(name) ?? definitions.callbacks.filter((one) => isSpeltLike(one.name, name));
      const ofClass = all.filter((one) => isSpeltLike(one.owner ?? '', owner ?? ''));
      const callbacks = ofClass.length > 0 ? ofClass : all;
      return callbacks[0]
        ? { kind: 'read', at: placeOf(callbacks[0]), ...reader.ofExport(callbacks) }
        : { kind: 'unlisted' };
    });
  } finally {
    for (const { tree } of files) tree.delete();
  }
}

const isSpeltLike = (a: string, b: string): boolean =>
  a.replaceAll('_', '').toLowerCase() === b.replaceAll('_', '').toLowerCase();

const placeOf = ({ file, node }: Definition): NativePlace => ({ file, line: node.startPosition.row + 1 });
