/** How a project comes to depend on a copy. */
import { groupBy } from '../group-by.js';
import { closure, isWorkspace, type Copy, type Workspace } from '../lockfiles/graph.js';

export interface Chain {
  names: string[];
  /** The name of the direct dependency that it passes. */
  head: string;
  isDev: boolean;
}

export class Dependents {
  readonly copies: Copy[];
  readonly #workspaces: Workspace[];
  readonly #edgesTo: Map<Copy, { from: Copy }[]>;

  constructor(workspaces: Workspace[]) {
    // Each workspace is a start of its own, so no chain passes through one.
    const below = (start: Copy[]): Set<Copy> =>
      closure(start.filter(isInstalled), (copy) => copy.dependencies.filter(isInstalled));
    this.#workspaces = workspaces;
    this.copies = [...below(workspaces.flatMap((each) => [...each.dependencies, ...each.devDependencies]))];
    const edges = this.copies.flatMap((from) => from.dependencies.map((to) => ({ from, to })));
    this.#edgesTo = groupBy(edges, (edge) => edge.to);
  }

  /** These, and all that depend on them, however indirectly: the nearest first. */
  withAllAbove(targets: Copy[]): Copy[] {
    return [...this.#stepsTowards(targets).keys()];
  }

  /** The direct dependencies among those, production first. */
  directAbove(targets: Copy[]): Copy[] {
    const steps = this.#stepsTowards(targets);
    const lists = (['dependencies', 'devDependencies'] as const).map((list) =>
      this.#workspaces.flatMap((each) => each[list]),
    );
    return lists.flat().filter((copy) => steps.has(copy));
  }

  /** The workspaces and copies that name one of these themselves. */
  parentsOf(targets: Copy[]): Copy[] {
    const isTarget = (copy: Copy): boolean => targets.includes(copy);
    return [
      ...this.#workspaces.filter((each) => [...each.dependencies, ...each.devDependencies].some(isTarget)),
      ...targets.flatMap((target) => this.#edgesTo.get(target) ?? []).map(({ from }) => from),
    ];
  }

  /**
   * The shortest chain from each direct dependency that does not start with one of the `barred` lists of names.
   * It is empty only if every way to the targets is barred.
   */
  chainsTo(targets: Copy[], barred: string[][] = []): Chain[] {
    const steps = this.#stepsTowards(targets);
    const shortestFrom = (copy: Copy | undefined): string[] => {
      const names: string[] = [];
      for (; copy; copy = steps.get(copy)) names.push(copy.name);
      return names;
    };
    const search = (copy: Copy, bars: string[][]): string[] | undefined => {
      if (!steps.has(copy)) return undefined;
      const rests = bars.filter(([name]) => name === copy.name).map((bar) => bar.slice(1));
      if (rests.some((rest) => rest.length === 0)) return undefined;
      if (rests.length === 0 || targets.includes(copy)) return shortestFrom(copy);
      const [onward] = copy.dependencies
        .flatMap((next) => [search(next, rests) ?? []])
        .filter((names) => names.length > 0)
        .sort((a, b) => a.length - b.length);
      return onward && [copy.name, ...onward];
    };

    const chains = this.#workspaces.flatMap((workspace) => {
      const prefix = workspace.folder === '.' ? [] : [workspace.name];
      const afterName = barred.filter(([name]) => name === workspace.name).map((bar) => bar.slice(1));
      if (afterName.some((bar) => bar.length === 0)) return [];
      const from = (direct: Copy[], isDev: boolean): Chain[] =>
        direct.flatMap((copy) => {
          const names = search(copy, [...barred, ...afterName]);
          return names ? [{ names: [...prefix, ...names], head: copy.name, isDev }] : [];
        });
      return [...from(workspace.dependencies, false), ...from(workspace.devDependencies, true)];
    });
    chains.sort((a, b) => Number(a.isDev) - Number(b.isDev) || a.names.length - b.names.length);
    return [...groupBy(chains, (chain) => chain.names.join('>')).values()].map(([first]) => first);
  }

  /** For each copy that leads to a target, its next step on a shortest way there. */
  #stepsTowards(targets: Copy[]): Map<Copy, Copy | undefined> {
    const steps = new Map<Copy, Copy | undefined>(targets.map((target) => [target, undefined]));
    for (const copy of steps.keys()) {
      for (const { from } of this.#edgesTo.get(copy) ?? []) if (!steps.has(from)) steps.set(from, copy);
    }
    return steps;
  }
}

const isInstalled = (copy: Copy): boolean => !isWorkspace(copy);
