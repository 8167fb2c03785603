/** Lifelines with their worst stall: as code lenses, and as the rows of a tree. */
import type { CodeLens } from 'vscode-languageserver';
import type { Finding, Lifeline } from '../api/index.js';
import { groupBy } from '../classifier/group-by.js';
import type { Annotation } from '../reports/ci/annotation.js';
import { visible } from '../reports/escape.js';
import { count, NO_LIFELINE, someOf, stall } from '../reports/wording.js';
import { COMMANDS, type Row } from './protocol.js';
import type { View } from './view.js';

const NO_STALL = 'no stall reported';

/** An estimate is that of the finding's first lifeline. The others may admit less input. */
function stallOn(lifelineId: string, { cost, lifelineIds }: Finding): string {
  const isBound = lifelineIds[0] !== lifelineId && cost.inputBytes !== undefined && cost.estimateMs !== null;
  return isBound ? `up to ${stall(cost)}` : stall(cost);
}

/** The worst first, both among the keys and in each list. */
function byLifeline({ report }: View): Map<string, Annotation[]> {
  const pairs = report.annotations.flatMap((one) => one.finding.lifelineIds.map((id) => ({ id, one })));
  return new Map([...groupBy(pairs, ({ id }) => id)].map(([id, group]) => [id, group.map(({ one }) => one)]));
}

/** One for each line that declares a route or a handler, however often it is mounted. */
export function lensesIn(path: string, view: View, onlyStalls: boolean): CodeLens[] {
  const handlers = view.lifelines(path).filter(({ kind }) => kind !== 'export');
  return [...groupBy(handlers, ({ line }) => line).values()].flatMap((lifelines): CodeLens[] => {
    const range = view.rangeOf(lifelines[0]);
    const names = visible(someOf([...new Set(lifelines.map(({ name }) => name))], 1));
    const idIn = ({ lifelineIds }: Finding): string | undefined =>
      lifelineIds.find((id) => lifelines.some((lifeline) => lifeline.id === id));
    const [worst, ...others] = view.report.annotations.filter(({ finding }) => idIn(finding));
    if (!worst) return onlyStalls ? [] : [{ range, command: { title: `${names}: ${NO_STALL}`, command: '' } }];

    const { finding, at } = worst;
    const more = others.length > 0 ? `, and ${count(others.length, 'more finding')}` : '';
    const title = `${names}: worst stall ${stallOn(idIn(finding) ?? '', finding)} (${finding.rule})${more}`;
    return [{ range, command: { title, command: COMMANDS.reveal, arguments: [view.locationOf(at)] } }];
  });
}

/** Lifelines, the worst first; under each its vertices in the order that they run, and under those their findings. */
export function rowsOf(view: View): Row[] {
  const { annotations } = view.report;
  const found = byLifeline(view);
  const ranks = new Map([...found.keys()].map((id, rank) => [id, rank]));
  const rankOf = ({ id }: Lifeline): number => ranks.get(id) ?? ranks.size;
  const rows = view
    .lifelines()
    .toSorted((a, b) => rankOf(a) - rankOf(b))
    .map((lifeline) => lifelineRow(lifeline, found.get(lifeline.id) ?? [], view));

  const strays = annotations.filter(({ finding }) => finding.lifelineIds.length === 0);
  if (strays.length === 0) return rows;
  const children = strays.map((annotation) => findingRow(annotation, stall(annotation.finding.cost), view));
  const description = count(strays.length, 'finding');
  return [...rows, { id: '', kind: 'lifeline', label: NO_LIFELINE, description, severity: strays[0]?.level, children }];
}

function lifelineRow(lifeline: Lifeline, found: Annotation[], view: View): Row {
  const vertices = lifeline.vertices.map((vertex): Row => {
    const here = found.filter(({ finding }) => vertex.findings.includes(finding.fingerprint));
    return {
      id: String(vertex.id),
      kind: vertex.kind,
      label: visible(vertex.label),
      description: `${vertex.handler.replace('-', ' ')}, ${visible(vertex.file)}:${vertex.line}`,
      severity: here[0]?.level,
      location: view.locationOf(vertex),
      children: here.map((annotation) => findingRow(annotation, stallOn(lifeline.id, annotation.finding), view)),
    };
  });
  const [worst] = found;
  return {
    id: lifeline.id,
    kind: 'lifeline',
    label: visible(lifeline.name),
    description:
      (worst ? stallOn(lifeline.id, worst.finding) : NO_STALL) +
      (lifeline.access === 'public' ? '' : `, ${lifeline.access}`),
    severity: worst?.level,
    location: view.locationOf(lifeline),
    children: vertices,
  };
}

const findingRow = ({ finding, at, level }: Annotation, held: string, view: View): Row => ({
  id: finding.fingerprint,
  kind: 'finding',
  label: finding.rule,
  description: `${held}, ${visible(at.file)}:${at.line}`,
  severity: level,
  location: view.locationOf(at),
  finding: view.idOf(finding),
  children: [],
});
