/** Bubblewrap: no network, no other processes, and of the user's files only the scratch copy and its dependencies. */
import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plan } from './plan.js';
import type { Scratch } from './scratch.js';

const SYSTEM = '/usr /bin /sbin /lib /lib32 /lib64 /nix/store'.split(' ');
const SETTINGS = 'alternatives group hosts ld.so.cache localtime nsswitch.conf passwd ssl/certs ssl/openssl.cnf'.split(
  ' ',
);
const OWN_CODE = ['..', '../../package.json'].map((path) => fileURLToPath(new URL(path, import.meta.url)));

/** Port 53 of the sandbox's own loopback. Only for user 0 does bubblewrap stay in the namespace that owns that. */
const NAME_SERVING = '--unshare-user --uid 0 --gid 0 --cap-add CAP_NET_BIND_SERVICE'.split(' ');

const readOnly = (paths: string[]): string[] => paths.flatMap((path) => ['--ro-bind-try', path, path]);

function isolation(): string[] {
  const node = realpathSync(process.execPath);
  // Not the whole prefix, which may be the user's home.
  const nodeFiles = [dirname(node), `${dirname(dirname(node))}/lib`];
  return [
    ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...readOnly([...SYSTEM, ...SETTINGS.map((name) => `/etc/${name}`), ...nodeFiles]),
  ];
}

export const HOW_TO_GET_A_SANDBOX =
  process.platform === 'linux'
    ? 'Install bubblewrap (`apt install bubblewrap`, `dnf install bubblewrap`) where user namespaces are allowed.'
    : 'Bubblewrap needs Linux: run ehp-scan in a Linux virtual machine or under WSL 2.';

/** Why there can be no sandbox on this machine, if there cannot. */
export function sandboxFault(): string | undefined {
  const args = [...isolation(), process.execPath, '--version'];
  const { error, status, stderr } = spawnSync('bwrap', args, { encoding: 'utf8' });
  if (error) return 'bubblewrap is not installed';
  return status === 0 ? undefined : `bubblewrap does not work here (${stderr.trim()})`;
}

export function sandboxed(
  command: string[],
  { servesNames, webSocketModule }: Plan,
  { path, linked }: Scratch,
): string[] {
  return [
    ...['bwrap', ...isolation(), ...(servesNames ? NAME_SERVING : [])],
    ...readOnly([...OWN_CODE, dirname(webSocketModule)]),
    ...['--bind', path, path, ...linked.flatMap(({ from, to }) => ['--ro-bind', from, to])],
    ...command,
  ];
}
