import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Top to bottom: a folder may import only from the layers after its own. */
const LAYERS = [
  ['benchmarks'],
  ['cli', 'vscode-extension'],
  ['language-server'],
  ['live'],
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

/** The analyzer's own folders and files, top to bottom: none may import from one before it. */
const ANALYZER_LAYERS = [
  'edits/',
  'analyze.ts',
  'dependencies.ts',
  'uses/',
  'report/',
  'severity.ts',
  'query/',
  'witness/',
  'concrete/',
  'native/',
  'flow/',
  'lifelines/',
  'frameworks/',
  'schemas/',
  'evaluate/',
  'models/',
  'regex/',
  'cache/',
  'lower/',
  'project/',
  // Every other file at the top: the IR, the result and the small helpers.
  '*.ts',
];

/** What a folder must not know, beyond the layers above it. */
const STRANGERS = {
  reports: [
    { regex: '^(node:)?fs(/promises)?$', message: 'Reports turn data into text; the caller does the I/O.' },
    { regex: '/analyzer/(?!(result|units)\\.js$)', message: 'Reports see the result, never the IR.' },
  ],
  rules: [
    { regex: '^typescript$', message: 'Rules never see the TypeScript AST.' },
    {
      regex: '/analyzer/(?!(query|models|regex|native)/|(result|severity)\\.js$)',
      message: 'Rules ask analyzer/query/ for what they need: see docs/architecture.md.',
    },
  ],
  cli: [{ regex: '/analyzer/', message: 'The command reaches the analysis through api/.' }],
  live: [{ regex: '/analyzer/', message: 'A live folder reaches the analysis through api/.' }],
  'language-server': [{ regex: '/analyzer/', message: 'The editor reaches the analysis through api/.' }],
};

const forbidding = (files, patterns) => ({
  files: [files],
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

function forbiddenTo(folder) {
  const depth = LAYERS.findIndex((folders) => folders.includes(folder));
  const above = LAYERS.slice(0, depth + 1)
    .flat()
    .filter((name) => name !== folder);
  const upward = above.map((name) => ({
    regex: `^(\\.\\./)+${name}/`,
    message: `${folder}/ does not lie above ${name}/: see docs/architecture.md.`,
  }));
  return [...upward, ...(STRANGERS[folder] ?? [])];
}

const layering = LAYERS.flat().map((folder) => forbidding(`${folder}/**/*.{ts,cts,mts}`, forbiddenTo(folder)));

/** A later entry replaces an earlier one's patterns. So each repeats the top level's, and `*.ts` must come first. */
const analyzerLayering = ANALYZER_LAYERS.map((part, depth) => {
  const isFolder = part.endsWith('/');
  const upward = ANALYZER_LAYERS.slice(0, depth).map((name) => ({
    regex: `^${isFolder ? '(\\.\\./)+' : '\\./'}${name.replace(/\.ts$/, () => '\\.js$')}`,
    message: `In the analyzer, ${part} does not lie above ${name}: see docs/architecture.md.`,
  }));
  return forbidding(`analyzer/${part}${isFolder ? '**/*.ts' : ''}`, [...forbiddenTo('analyzer'), ...upward]);
}).reverse();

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
  {
    // The interpreter reads these as data. Each mirrors a library's CommonJS exports, and Node never runs them.
    files: ['analyzer/models/stand-ins/*.js'],
    languageOptions: { sourceType: 'commonjs' },
    rules: {
      '@typescript-eslint/no-require-imports': 'off',
      '@typescript-eslint/no-dynamic-delete': 'off',
      '@typescript-eslint/no-extraneous-class': 'off',
    },
  },
  layering,
  analyzerLayering,
);
