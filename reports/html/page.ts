import { createHash } from 'node:crypto';
import { escapeHtml, visibleJson } from '../escape.js';

export interface Page {
  title: string;
  /** Markup, with all foreign text already through `escapeHtml`. */
  body: string;
  /** Follows the shared style, whose variables give it both themes. */
  style?: string;
  /** Runs once the body is there. */
  script?: string;
  /** For the script, as JSON in the element `#data`. */
  data?: unknown;
}

const BASE_STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#ffffff, #0f1319);
  --panel: light-dark(#f5f6f8, #181d26);
  --line: light-dark(#d8dce3, #303846);
  --text: light-dark(#1b2029, #e4e8ef);
  --muted: light-dark(#586273, #9aa5b6);
  --accent: light-dark(#0b5cd5, #78b0ff);
  --high: light-dark(#c21f30, #ff8189);
  --medium: light-dark(#8f5a00, #edb64e);
  --low: light-dark(#0a6f80, #5ecbdc);
  --good: light-dark(#17733a, #63d088);
  --mono: ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', monospace;
}
:root[data-theme='light'] { color-scheme: light; }
:root[data-theme='dark'] { color-scheme: dark; }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 72rem; margin: 0 auto; padding: 1.5rem; }
a { color: var(--accent); }
code, pre, kbd { font-family: var(--mono); font-size: 0.87em; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 0.4rem 0.6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
button, input, select { font: inherit; color: inherit; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
.muted { color: var(--muted); }
.high { --tint: var(--high); }
.medium { --tint: var(--medium); }
.low { --tint: var(--low); }
.badge {
  padding: 0.05rem 0.5rem; border-radius: 1rem; font-size: 0.8rem; font-weight: 600; white-space: nowrap;
  color: var(--tint, var(--muted)); background: color-mix(in srgb, currentColor 10%, transparent);
}
@media (max-width: 40rem) {
  main { padding: 1rem 0.8rem; }
  th, td { padding-inline: 0.3rem; }
  .stacks, .stacks :is(tbody, tr, th, td) { display: block; }
  .stacks thead th:not(:first-child) { display: none; }
  .stacks tbody tr { padding: 0.4rem 0; border-bottom: 1px solid var(--line); }
  .stacks tbody :is(th, td) { padding-block: 0; border: 0; overflow-wrap: anywhere; }
}
@media print {
  :root, :root[data-theme] { color-scheme: light; }
  details:not(.guide)::details-content { content-visibility: visible; }
}
`;

const allowed = (content: string): string => `'sha256-${createHash('sha256').update(content).digest('base64')}'`;

/**
 * One file that works offline, in light and dark. Its policy admits this style and this script and nothing else:
 * no request, no inline handler and no `style` attribute, so even a slip in escaping could run or fetch nothing.
 */
export function htmlPage({ title, body, style = '', script, data }: Page): string {
  const css = BASE_STYLE + style;
  const scripts = script === undefined ? '' : `; script-src ${allowed(script)}`;
  const json = data === undefined ? undefined : visibleJson(data).replaceAll('<', '\\u003c');
  return [
    '<!doctype html>',
    '<html lang="en">',
    '<head>',
    '<meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${allowed(css)}${scripts}">`,
    `<title>${escapeHtml(title)}</title>`,
    `<style>${css}</style>`,
    '</head>',
    '<body>',
    body,
    ...(json === undefined ? [] : [`<script type="application/json" id="data">${json}</script>`]),
    ...(script === undefined ? [] : [`<script>${script}</script>`]),
    '</body>',
    '</html>\n',
  ].join('\n');
}
