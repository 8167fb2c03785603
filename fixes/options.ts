/** Gives a costly library the option that bounds its work. */
import type { Finding } from '../analyzer/result.js';
import { ts } from '../analyzer/typescript.js';
import { calledName, functionAround, insert, nodesIn } from './source.js';
import type { Call, Draft, Edit, Source } from './source.js';

interface Bound {
  /** The called name of the finding, and of the call that takes the option, if that is another. */
  of: RegExp;
  at?: RegExp;
  /** The index of the options among the arguments. */
  index: number;
  option: string;
}

const BOUNDS: Bound[] = [
  { of: /^diff[A-Z]/, index: 2, option: 'timeout: 50' },
  { of: /^validate$/, at: /^parse$/, index: 1, option: 'maxTokens: 1000' },
  { of: /^sheet_to_/, at: /^read(?:File)?$/, index: 1, option: 'sheetRows: 1000' },
  { of: /^(?:minimatch|match)$/, index: 2, option: 'nobrace: true' },
  { of: /^decode$/, index: 1, option: 'maxResolutionInMP: 2' },
];

function withOption({ arguments: args }: Call, { index, option }: Bound): Edit[] {
  const [given, last] = [args?.[index], args?.at(-1)];
  if (given && ts.isObjectLiteralExpression(given))
    return [
      insert(
        given.properties.at(-1)?.end ?? given.end - 1,
        given.properties.length > 0 ? `, ${option}` : ` ${option} `,
      ),
    ];
  return last && args?.length === index ? [insert(last.end, `, { ${option} }`)] : [];
}

export function boundingOptions(source: Source, finding: Finding): Draft[] {
  const call = finding.rule === 'parser-cost' ? source.callAt(finding) : undefined;
  const bound = call && BOUNDS.find(({ of }) => of.test(calledName(call)));
  if (!call || !bound) return [];
  const { at } = bound;
  const beside = [...nodesIn(functionAround(call) ?? source.tree)].filter(ts.isCallExpression);
  return (at ? beside.filter((one) => at.test(calledName(one))) : [call])
    .map((one) => ({
      title: `Pass \`${bound.option}\` to \`${calledName(one)}\``,
      file: source.file,
      // The call now refuses some input, or gives less for it.
      needsCare: true,
      edits: withOption(one, bound),
    }))
    .filter(({ edits }) => edits.length > 0);
}
