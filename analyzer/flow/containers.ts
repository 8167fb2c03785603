/** What comes out of forms, archives and saved uploads. These are effects too, and are read backward. */
import { callsBehind, textsOf } from '../evaluate/constants.js';
import { optionsAt } from '../evaluate/endpoints.js';
import { limitsAt, limitsOf } from '../evaluate/limits.js';
import { isOrdering } from '../evaluate/operators.js';
import { membersOf, Unknown } from '../evaluate/values.js';
import type { Moment, Value } from '../evaluate/values.js';
import { MAX_PART_HEAD } from '../models/frameworks/uploads.js';
import type { BodyLimit, ContainerEffectName } from '../models/row.js';
import * as T from '../models/traits.js';
import type { Site } from '../project/site.js';
import { ceilingOf, sidesOf } from './comparisons.js';
import type { Answer, Effect, Question } from './effects.js';
import type { Flow } from './flow.js';
import { comparisonsBefore } from './guards.js';

const MAX_ENTRY_NAME = 65_535;
const NAME_FIELD = /^(?:name|path|entryName|fileName|filename|originalFilename|unsafeOriginalName|linkname|\{\})$/;
const CONTENTS_FIELD = /^(?:entries|files|data|\d+|\W+)$/;
const SIZE_FIELD = /^(?:size|uncompressedSize)$/;
const TEMPORARY_PATH = /^(?:filepath|path|newFilename)$/;

const asText = (wanted: T.Traits): T.Traits => T.ifWanted(wanted, ~(T.COUNT | T.SAVED_UPLOAD), T.TEXT);

/** The limit that is set at the call, or where its receiver was made. */
function limitAt({ call }: Question, of?: BodyLimit['of']): Partial<Flow> {
  const limits = [...limitsAt(call), ...limitsOf(call.receiver)];
  const [largest] = limits.filter(({ row }) => row.of === of).sort((a, b) => b.bytes - a.bytes);
  return largest ? { maxLength: largest.bytes, boundAt: largest.site } : {};
}

const nameOf = (wanted: T.Traits, maxLength: number, boundAt: Site): Answer => ({
  wanted: asText(wanted),
  flow: { decoded: true, gathered: true, maxLength, boundAt },
});

/** An entry's size, or a total of such. */
const isDeclaredSize = (value: Value): boolean =>
  membersOf(value).some(
    (one) =>
      one instanceof Unknown &&
      (SIZE_FIELD.test(one.key) ||
        one.inflows.some(
          ({ kind, from }) => (kind === 'text' || kind === 'same') && !one.isCyclic && isDeclaredSize(from),
        )),
  );

/** The ceiling in a test such as `entry.header.size > MAX` on the way to a call. NaN if it cannot be read. */
export function declaredSizeLimit(call: Moment): number | undefined {
  const moments = new Set([call]);
  for (const { guard, activation } of moments) {
    for (const comparison of comparisonsBefore(guard).filter(({ operator }) => isOrdering(operator))) {
      const [left, right] = sidesOf(comparison);
      const ceiling = isDeclaredSize(left.value)
        ? ceilingOf(right)
        : isDeclaredSize(right.value)
          ? ceilingOf(left)
          : undefined;
      if (ceiling !== undefined && ceiling !== 0) return ceiling;
    }
    moments.add(activation.callers[0] ?? call);
  }
  return undefined;
}

function expansion({ call }: Question): Partial<Flow> {
  const ceiling = declaredSizeLimit(call) ?? Infinity;
  const bound = Number.isNaN(ceiling) ? { doubt: 2 } : { maxLength: ceiling, boundAt: call.site };
  return { ...bound, expanded: true, decoded: true };
}

/** Of an archive, only its entries, their names and their bytes are the client's. `stops`: what no name can do. */
function partOfArchive({ wanted, path, call }: Question, stops: T.Traits): Answer | undefined {
  if (NAME_FIELD.test(path.keys.at(-1) ?? '')) return nameOf(wanted & ~stops, MAX_ENTRY_NAME, call.site);
  const isContents = path.keys.every((key) => CONTENTS_FIELD.test(key) || path.first === 'files');
  return isContents ? { wanted: asText(wanted), flow: { decoded: true, gathered: true } } : undefined;
}

/** An archive is opened from its bytes, or from the path that it was saved at. */
const openedWith =
  (stops: T.Traits): Effect =>
  (question) => {
    const { call, operand } = question;
    const answer = partOfArchive(question, stops);
    const isPath =
      /^(?:open|file|t|list|x|extract)$/.test(call.api.name) ||
      (operand instanceof Unknown && operand.call?.api.module === 'path') ||
      textsOf(operand).some((text) => text.length > 1);
    return answer && { ...answer, wanted: T.ifWanted(answer.wanted, T.TEXT, T.SAVED_UPLOAD | (isPath ? 0 : T.TEXT)) };
  };

export const CONTAINER_EFFECTS: Record<ContainerEffectName, Effect> = {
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
  formFileName: ({ wanted, call }): Answer => {
    const makers = [...callsBehind(call.receiver)];
    const keepsPath = makers.some((maker) => optionsAt(maker, '0.preservePath').length > 0);
    return nameOf(keepsPath ? wanted : wanted & ~(T.ESCAPE | T.SEGMENT), MAX_PART_HEAD, call.site);
  },
  /** Formidable's files. It leaves slashes in a name, and chooses the path itself. */
  formFile: (question): Answer | undefined => {
    const { wanted, path, call } = question;
    const field = path.keys.at(-1) ?? '';
    if (/^(?:originalFilename|name|mimetype|type)$/.test(field)) return nameOf(wanted, MAX_PART_HEAD, call.site);
    if (!TEMPORARY_PATH.test(field)) return undefined;
    return { wanted: T.ifWanted(wanted, T.SAVED_UPLOAD, T.TEXT), flow: limitAt(question, 'files') };
  },
};
