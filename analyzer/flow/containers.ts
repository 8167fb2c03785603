/** What comes out of forms, archives and saved uploads. These are effects too, and are read backward. */
import type { Folder } from '../fold/folder.js';
import { limitsAt, limitsOf, optionsAt } from '../lifelines/body-limits.js';
import type { Call, Frame, Site } from '../link/graph.js';
import { LibraryToken } from '../link/tokens.js';
import type { BodyLimit } from '../models/row.js';
import { ceilingOf, isOrdering } from './comparisons.js';
import type { Answer, Effect, Question } from './effects.js';
import type { Flow } from './flow.js';
import * as T from './traits.js';

/** Busboy's limit on the headers of one part. */
export const MAX_PART_HEAD = 16 * 1024;
const MAX_ENTRY_NAME = 65_535;
const NAME_FIELD = /^(?:name|path|entryName|fileName|filename|originalFilename|unsafeOriginalName|linkname|\{\})$/;
const CONTENTS_FIELD = /^(?:entries|files|data|\d+|\W+)$/;
const SIZE_FIELD = /^(?:size|uncompressedSize)$/;
const TEMPORARY_PATH = /^(?:filepath|path|newFilename)$/;

const asText = (wanted: T.Traits): T.Traits => T.ifWanted(wanted, ~(T.COUNT | T.SAVED_UPLOAD), T.TEXT);

/** The limit that is set at the call, or where its receiver was made. */
function limitAt({ call, folder }: Question, of?: BodyLimit['of']): Partial<Flow> {
  const receivers = call.receiver?.tokens.filter((token) => token instanceof LibraryToken) ?? [];
  const limits = [...limitsAt(call, folder), ...receivers.flatMap((token) => limitsOf(token, folder))];
  const [largest] = limits.filter(({ row }) => row.of === of).sort((a, b) => b.bytes - a.bytes);
  return largest ? { maxLength: largest.bytes, boundAt: largest.site } : {};
}

const nameOf = (wanted: T.Traits, maxLength: number, boundAt: Site): Answer => ({
  wanted: asText(wanted),
  flow: { decoded: true, gathered: true, maxLength, boundAt },
});

/** The ceiling in a test such as `entry.header.size > MAX` around the call. NaN if it cannot be read. */
export function declaredSizeLimit(call: Call, folder: Folder): number | undefined {
  for (let frame: Frame | undefined = call.frame; frame?.closure; frame = frame.parent) {
    const { code } = frame.fn;
    const isSize = (id: number, depth = 3): boolean => {
      const made = code[id];
      if (made?.op === 'load') return SIZE_FIELD.test(made.key);
      const operands =
        made?.op === 'concat' ? made.parts : made?.op === 'phi' ? made.inputs.map(({ value }) => value) : [];
      return depth > 0 && operands.some((operand) => isSize(operand, depth - 1));
    };
    for (const made of code) {
      if (made.op !== 'binary' || !isOrdering(made.operator)) continue;
      const other = isSize(made.left) ? made.right : isSize(made.right) ? made.left : undefined;
      const ceiling = other === undefined ? undefined : ceilingOf(frame.node(other), folder);
      if (ceiling !== undefined && ceiling !== 0) return ceiling;
    }
  }
  return undefined;
}

function expansion({ call, folder }: Question): Partial<Flow> {
  const ceiling = declaredSizeLimit(call, folder) ?? Infinity;
  const bound = Number.isNaN(ceiling) ? { doubt: 2 } : { maxLength: ceiling, boundAt: call };
  return { ...bound, expanded: true, decoded: true };
}

/** Of an archive, only its entries, their names and their bytes are the client's. `stops`: what no name can do. */
function partOfArchive({ wanted, path, call }: Question, stops: T.Traits): Answer | undefined {
  if (NAME_FIELD.test(path.keys.at(-1) ?? '')) return nameOf(wanted & ~stops, MAX_ENTRY_NAME, call);
  const isContents = path.keys.every((key) => CONTENTS_FIELD.test(key) || path.first === 'files');
  return isContents ? { wanted: asText(wanted), flow: { decoded: true, gathered: true } } : undefined;
}

/** An archive is opened from its bytes, or from the path that it was saved at. */
const openedWith =
  (stops: T.Traits): Effect =>
  (question) => {
    const { call, operand, folder } = question;
    const answer = partOfArchive(question, stops);
    const isPath =
      /^(?:open|file|t|list|x|extract)$/.test(call.name) ||
      operand.call?.apis.some(({ module }) => module === 'path') ||
      folder.texts(operand).some((text) => text.length > 1);
    return answer && { ...answer, wanted: T.ifWanted(answer.wanted, T.TEXT, T.SAVED_UPLOAD | (isPath ? 0 : T.TEXT)) };
  };

export const CONTAINER_EFFECTS = {
  /** The contents of the file at a path, which are input if an upload was saved there. */
  fileRead: ({ wanted }): Answer => ({
    wanted: T.ifWanted(asText(wanted), T.TEXT, T.SAVED_UPLOAD),
    flow: { decoded: true, gathered: true },
  }),
  fileStreamed: ({ wanted }): Answer => ({
    wanted: T.ifWanted(asText(wanted), T.TEXT, T.SAVED_UPLOAD),
    flow: { decoded: true },
  }),
  /** From what is written to the path that it is written to. */
  fileWritten: ({ wanted }): Answer => ({ wanted: T.ifWanted(wanted, T.SAVED_UPLOAD, T.TEXT) }),
  fileMoved: ({ wanted }): Answer => ({ wanted: wanted & T.SAVED_UPLOAD }),
  opened: openedWith(0),
  /** By a library that refuses or mends names that lead out of the folder. */
  openedConfined: openedWith(T.ESCAPE | T.SEGMENT),
  /** What a parser makes of the stream that is piped into it. */
  entry: (question): Answer | undefined => partOfArchive(question, 0),
  entryContents: (question): Answer => ({ wanted: asText(question.wanted), flow: expansion(question) }),

  /** All of a stream, up to the limit that is set. */
  gatheredUpToLimit: (question): Answer | undefined =>
    question.path.isWhole ? { wanted: question.wanted, flow: { ...limitAt(question), gathered: true } } : undefined,
  formField: (question): Answer => ({
    wanted: asText(question.wanted),
    flow: { ...limitAt(question, 'fields'), decoded: true, gathered: true },
  }),
  formFileChunk: (question): Answer => ({
    wanted: asText(question.wanted),
    flow: { ...limitAt(question, 'files'), decoded: true },
  }),
  /** Busboy keeps only the last segment of a file's name, unless it is told otherwise. */
  formFileName: ({ wanted, call, folder }): Answer => {
    const makers = call.receiver?.tokens.flatMap((token) => (token instanceof LibraryToken && token.call) || []) ?? [];
    const keepsPath = makers.some((maker) => optionsAt(maker, '0.preservePath', folder).length > 0);
    return nameOf(keepsPath ? wanted : wanted & ~(T.ESCAPE | T.SEGMENT), MAX_PART_HEAD, call);
  },
  /** Formidable's files. It leaves slashes in a name, and chooses the path itself. */
  formFile: (question): Answer | undefined => {
    const { wanted, path, call } = question;
    const field = path.keys.at(-1) ?? '';
    if (/^(?:originalFilename|name|mimetype|type)$/.test(field)) return nameOf(wanted, MAX_PART_HEAD, call);
    if (!TEMPORARY_PATH.test(field)) return undefined;
    return { wanted: T.ifWanted(wanted, T.SAVED_UPLOAD, T.TEXT), flow: limitAt(question, 'files') };
  },
} satisfies Record<string, Effect>;
