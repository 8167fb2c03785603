/** What to type, for each package manager, to move the copies of one package. */
import type { Manager, Workspace } from '../lockfiles/graph.js';
import type { Upgrade } from './result.js';

export interface Move extends Readonly<Upgrade['copies'][number]> {
  /** Those whose own range does not admit the new version. */
  workspaces: Workspace[];
  /** The range of some installed package does not. */
  isOverridden: boolean;
  isIndirect: boolean;
}

interface Dialect {
  /** Missing where the manager cannot refresh one indirect dependency. */
  refresh?: string[];
  add(spec: string, workspace?: Workspace): string[];
  /** The field of package.json that forces a version. */
  override(name: string, from: string): string;
  install: string[];
}

const YARN: Dialect = {
  add: (spec, workspace) => ['yarn', ...(workspace ? ['workspace', workspace.name] : []), 'add', spec],
  override: (name) => `resolutions[${name}]`,
  install: ['yarn', 'install'],
};

const DIALECTS: Record<Manager, Dialect> = {
  npm: {
    refresh: ['npm', 'update'],
    add: (spec, workspace) => ['npm', 'install', spec, ...(workspace ? ['--workspace', workspace.folder] : [])],
    override: (name, from) => `overrides[${name}@${from}]`,
    install: ['npm', 'install'],
  },
  pnpm: {
    refresh: ['pnpm', 'update', '--recursive'],
    add: (spec, workspace) => ['pnpm', ...(workspace ? ['--filter', `./${workspace.folder}`] : []), 'update', spec],
    override: (name, from) => `pnpm.overrides[${name}@${from}]`,
    install: ['pnpm', 'install'],
  },
  'yarn-classic': YARN,
  yarn: { ...YARN, refresh: ['yarn', 'up', '--recursive'] },
  bun: {
    add: (spec, workspace) => ['bun', 'add', spec, ...(workspace ? ['--cwd', workspace.folder] : [])],
    override: (name) => `overrides[${name}]`,
    install: ['bun', 'install'],
  },
};

/** A name comes from a lockfile, which anyone may have written. */
const quoted = (word: string): string => (/^[\w@/.:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** `moves` come lowest first, so where a manager has one override for all copies, the highest holds. */
export function commandFor(manager: Manager, name: string, moves: Move[]): string | null {
  if (moves.length === 0 || name.startsWith('-')) return null;
  const { refresh, add, override, install } = DIALECTS[manager];
  const adds = moves.flatMap(({ to, workspaces, isIndirect }) => {
    const direct = workspaces.map((workspace) => (workspace.folder === '.' ? undefined : workspace));
    if (!refresh && !isIndirect && direct.length === 0) direct.push(undefined);
    return direct.map((workspace) => add(`${name}@${to}`, workspace));
  });
  const forced = moves.filter(({ isOverridden, isIndirect }) => isOverridden || (isIndirect && !refresh));
  const fields = new Map(forced.map(({ from, to }) => [override(name, from), to]));
  const isRefreshed = moves.some((move) => !forced.includes(move) && (move.isIndirect || move.workspaces.length === 0));
  const commands = [
    ...adds,
    ...(fields.size > 0 ? [['npm', 'pkg', 'set', ...Array.from(fields, (field) => field.join('='))], install] : []),
    ...(refresh && isRefreshed ? [[...refresh, name]] : []),
  ];
  return commands.map((words) => words.map(quoted).join(' ')).join(' && ');
}
