import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Top to bottom: a folder may import only from the layers after its own. */
const LAYERS = [
  ['benchmarks'],
  ['cli', 'vscode-extension'],
  ['language-server'],
  ['api'],
  ['fixes', 'baseline'],
  ['scheduler'],
  ['config'],
  ['reports'],
  ['corpus'],
  ['harness'],
  ['classifier'],
  ['disk'],
  ['rules'],
  ['analyzer'],
  ['runtime'],
];

/** What a folder must not know, beyond the layers above it. */
const STRANGERS = {
  reports: [
    { regex: '^(node:)?fs(/promises)?$', message: 'Reports turn data into text; the caller does the I/O.' },
    { regex: '/analyzer/(?!(result|units)\\.js$)', message: 'Reports see the result, never the IR.' },
  ],
  rules: [{ regex: '^typescript$|/analyzer/lower/', message: 'Rules never see the TypeScript AST.' }],
  cli: [{ regex: '/analyzer/', message: 'The command reaches the analysis through api/.' }],
  'language-server': [{ regex: '/analyzer/', message: 'The editor reaches the analysis through api/.' }],
};

const layering = LAYERS.flatMap((folders, depth) =>
  folders.map((folder) => {
    const above = LAYERS.slice(0, depth + 1)
      .flat()
      .filter((name) => name !== folder);
    const upward = above.map((name) => ({
      regex: `^(\\.\\./)+${name}/`,
      message: `${folder}/ does not lie above ${name}/: see docs/architecture.md.`,
    }));
    return {
      files: [`${folder}/**/*.{ts,cts,mts}`],
      rules: { 'no-restricted-imports': ['error', { patterns: [...upward, ...(STRANGERS[folder] ?? [])] }] },
    };
  }),
);

/** TypeScript gives `lib.dom` to every file once one asks for it. The page's script takes these from its `window`. */
const BROWSER_ONLY = Object.keys(globals.browser).filter((name) => !(name in globals.node));

export default tseslint.config(
  { ignores: ['**/dist/'] },
  js.configs.recommended,
  tseslint.configs.strict,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error' } },
  {
    files: ['**/*.{ts,cts,mts}'],
    ignores: ['test/**'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'no-restricted-globals': ['error', ...BROWSER_ONLY],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  { files: ['**/*.{cjs,cts}', 'examples/**'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  layering,
);
