import { dirname, join, sep } from 'node:path';
import type { Place } from '../../analyzer/result.js';
import type { Frame } from '../../runtime/events.js';
import { REGEX_FRAME, type Orders } from '../agent/protocol.js';
import { covers } from '../places.js';
import type { Case, Plan } from '../plan.js';
import { HOST } from './launch.js';

/** Knows whether a stack shows the finding's code at work. */
export class Blame {
  /** Where the agent is to look. */
  readonly whereabouts: Omit<Orders, 'log' | 'sandboxed' | 'proberPid'>;
  readonly #regions: Map<string | null, Place>;

  constructor(
    private readonly item: Case,
    { root, originalRoot }: Plan,
  ) {
    const { culprit, finding } = item;
    const { file, line, column, endLine, endColumn } = finding;
    const place = { file, line, column, endLine, endColumn };
    const { step, region } = culprit.kind === 'code' ? culprit : { step: place, region: place };
    const paths = [join(root, file), join(originalRoot, file)];
    const addonHandler = finding.rule === 'native-addon' ? finding.handler : undefined;
    this.whereabouts = {
      culprit: culprit.kind,
      place,
      step,
      region,
      paths,
      regexSource: finding.regex?.source,
      addonHandler,
    };
    this.#regions = new Map(paths.map((path) => [path, region]));
  }

  addCompiled(region: Place): void {
    this.#regions.set(region.file, region);
  }

  fallsOn(stack: Frame[], api: string | null): boolean {
    const { culprit, finding } = this.item;
    if (culprit.kind === 'body-parser') return api === 'JSON.parse';
    const innermost = stack.filter(({ file }) => file && !file.startsWith('node:')).slice(0, 1);
    if (culprit.kind === 'regex') return runsHandedOutRegex(stack);
    // The callback of a `replace` is called by the regex, but is not its work.
    return (finding.rule === 'redos' ? innermost : stack).some((frame) => {
      const region = this.#regions.get(frame.file);
      return region !== undefined && covers(region, frame);
    });
  }
}

/** The host runs only the export. A dependency must be running the finding's pattern; the package's own code has lines. */
function runsHandedOutRegex(stack: Frame[]): boolean {
  const frames = stack.filter(({ file }) => file && !file.startsWith('node:'));
  const caller = frames.find(({ file }) => file !== join(dirname(HOST), 'unseen.js'))?.file ?? '';
  return caller === HOST || (frames[0]?.function === REGEX_FRAME && caller.includes(`${sep}node_modules${sep}`));
}
