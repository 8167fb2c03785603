import { renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scan, type Scan } from '../../api/index.js';
import { Workspace } from '../../scheduler/workspace.js';
import { MONOREPO, SAFE_TIDY } from '../support/monorepo.js';
import { project } from '../support/project.js';

function open(folder: string) {
  const workspace = new Workspace(folder, { cache: false });
  onTestFinished(() => workspace.close());
  return workspace;
}

const reached = (scanned: Scan | undefined) => scanned?.result.findings.flatMap(({ lifelines }) => lifelines);

test('an unsaved buffer counts until it is dropped, by whatever link it is named', async () => {
  const [root, link] = [project(MONOREPO), join(project(), 'link')];
  symlinkSync(root, link);
  const workspace = open(link);
  workspace.edit(join(link, 'libs/text/index.js'), SAFE_TIDY);
  expect(reached(await workspace.scan())).toEqual([]);
  workspace.edit(join(link, 'libs/text/index.js'), undefined);
  expect(reached(await workspace.scan())).toEqual(['POST /orders', 'POST /users']);
});

test('after changes on disk it agrees with a scan', async () => {
  const root = project(MONOREPO);
  const workspace = open(root);
  await workspace.scan();
  writeFileSync(join(root, 'services/orders/limit.json'), '{ "body": "1kb" }');
  workspace.changed(join(root, 'services/orders/limit.json'));
  expect(reached(await workspace.scan())).toEqual(['POST /users']);

  renameSync(join(root, 'libs/text'), join(root, 'libs/words'));
  workspace.changed(join(root, 'libs/text'));
  const { result } = (await workspace.scan())!;
  expect(result.findings[0]?.file).toBe('libs/words/index.js');
  expect(result).toEqual((await scan({ targets: [root], cache: false })).result);
});

test('a link that is pointed elsewhere is followed anew', async () => {
  const { 'libs/text/index.js': slow, ...rest } = MONOREPO;
  const root = project({ ...rest, 'libs/text/slow.js': slow, 'libs/text/safe.js': SAFE_TIDY });
  const link = join(root, 'libs/text/index.js');
  symlinkSync('safe.js', link);
  const workspace = open(root);
  expect(reached(await workspace.scan())).toEqual([]);
  rmSync(link);
  symlinkSync('slow.js', link);
  workspace.changed(link);
  expect(reached(await workspace.scan())).toHaveLength(2);
});

test('a scan that is cancelled at any point spoils none after it', async () => {
  const root = project(MONOREPO);
  const workspace = open(root);
  let [scanned, patience]: [Scan | undefined, number] = [undefined, 0];
  for (; !scanned; patience += 3) {
    let polls = 0;
    scanned = await workspace.scan({ isCancelled: () => polls++ >= patience });
  }
  expect(patience).toBeGreaterThan(6);
  expect(scanned.result).toEqual((await scan({ targets: [root], cache: false })).result);
});

test('the other findings do not wait for the verdict on a new regex', async () => {
  const root = project(MONOREPO);
  const workspace = open(root);
  const onEarly = vi.fn();
  expect(reached(await workspace.scan({ onEarly }))).toHaveLength(2);
  expect(onEarly).toHaveBeenCalledOnce();
  expect(onEarly.mock.calls[0]?.[0].result.coverage.undecided[0].reason).toContain('still being judged');

  workspace.edit(join(root, 'libs/text/index.js'), `\n${MONOREPO['libs/text/index.js']}`);
  expect((await workspace.scan({ onEarly }))?.result.findings[0]?.line).toBe(2);
  expect(onEarly).toHaveBeenCalledOnce();
});

test('an edit made while a scan waits is in its result', async () => {
  const root = project(MONOREPO);
  const workspace = open(root);
  const onEarly = () => workspace.edit(join(root, 'libs/text/index.js'), SAFE_TIDY);
  expect(reached(await workspace.scan({ onEarly }))).toEqual([]);
});
