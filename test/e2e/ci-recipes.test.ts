import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/project.js';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

/** The YAML blocks of docs/ci.md, by the file that their first line names. */
const recipes = new Map(
  [...read('docs/ci.md').matchAll(/```yaml\n# (\S+)\n([^`]+)```/g)].map(([, name, text]) => [name!, text!]),
);

/** With the action beside the workflow, actionlint checks action.yml too, and the inputs that it is given. */
function actionlint(workflow: string) {
  const cwd = project({
    '.git/HEAD': '',
    'action.yml': read('action.yml'),
    '.github/workflows/scan.yml': workflow.replace('OWNER/ehp-scan@REVISION', './'),
  });
  const { status, stdout, error } = spawnSync('actionlint', { cwd, encoding: 'utf8' });
  return { status, stdout, error };
}

test.each(['ehp-scan.yml', 'code-scanning.yml'])('actionlint accepts %s', (name) => {
  expect(actionlint(recipes.get(`.github/workflows/${name}`)!)).toEqual({ status: 0, stdout: '' });
});

test('actionlint would notice an input that the action lacks', () => {
  const workflow = recipes.get('.github/workflows/code-scanning.yml')!.replace('html:', 'page:');
  expect(actionlint(workflow).stdout).toContain('input "page" is not defined');
});
