/** The scan report's own style, after the shared one in page.ts. */
export const STYLE = `
body:has(#browser:not([hidden])) { display: flex; flex-direction: column; height: 100vh; }
h1, h2, h3, h4, p, dl, dd, figure { margin: 0; overflow-wrap: anywhere; }
#masthead { padding: 0.8rem 1.2rem; border-bottom: 1px solid var(--line); }
#masthead ul { max-height: 30vh; overflow: auto; }
h1 { font-size: 1.2rem; }
h1 span { margin-left: 0.6rem; font-weight: 400; }
#masthead p, #masthead details { font-size: 0.9rem; }
summary, button { cursor: pointer; }
#parts { max-width: 72rem; margin: 0 auto; padding: 0 1.2rem; }
#parts h2 { margin-top: 1.5rem; }

#browser { display: grid; grid-template-columns: 23rem minmax(0, 1fr); flex: 1; min-height: 0; }
nav { display: flex; flex-direction: column; min-height: 0; border-right: 1px solid var(--line); background: var(--panel); }
#filters { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 0.4rem; padding: 0.8rem 0.8rem 0.3rem; }
#search { grid-column: 1 / -1; }
input, select, .more, #theme, kbd {
  padding: 0.3rem 0.4rem; border: 1px solid var(--line); border-radius: 6px; background: var(--page); font-size: 0.85rem;
}
kbd, #theme { padding: 0 0.4rem; font-size: 0.8rem; }
#tally, nav footer { padding: 0.3rem 0.8rem; font-size: 0.8rem; }
nav footer { display: flex; justify-content: space-between; border-top: 1px solid var(--line); }
#lifelines { position: relative; flex: 1; overflow: auto; border-top: 1px solid var(--line); }
.row {
  display: grid; grid-template-columns: auto minmax(0, 1fr) auto; gap: 0 0.6rem; align-items: baseline; width: 100%;
  padding: 0.5rem 0.8rem; border: 0; border-bottom: 1px solid var(--line); background: none; text-align: left;
}
.row:hover, .row[aria-current='true'] { background: var(--page); }
.row[aria-current='true'] { box-shadow: inset 3px 0 var(--accent); }
.row .name { grid-column: 1 / -1; font: 600 0.85rem/1.5 var(--mono); overflow-wrap: anywhere; }
.row .stall { color: var(--tint); font-size: 0.85rem; font-weight: 600; }
.row .stall:empty { display: none; }
.row .muted { overflow: hidden; font-size: 0.8rem; text-overflow: ellipsis; white-space: nowrap; }
.row:is(.high, .medium, .low)::after {
  content: ''; align-self: center; justify-self: end; width: 3.5rem; height: 4px; border-radius: 2px;
  background: linear-gradient(to right, var(--tint) var(--share), var(--line) var(--share));
}
.more { display: block; margin: 0.8rem auto; }

#detail { max-width: none; margin: 0; padding: 1rem 1.4rem 2rem; overflow: auto; }
h2 { font: 600 1.15rem/1.5 var(--mono); }
h2 + p { font-size: 0.85rem; }
.graph { max-height: 19rem; margin-top: 0.7rem; overflow: auto; border: 1px solid var(--line); border-radius: 8px; }
.graph svg { display: block; min-width: 100%; }
svg text { fill: var(--text); font-size: 12px; text-anchor: middle; }
svg .lane { fill: var(--muted); font-size: 10px; letter-spacing: 0.08em; text-anchor: start; }
.pool-lane { fill: var(--panel); }
.edge { fill: none; stroke: var(--muted); stroke-width: 1.2; }
.vertex rect { fill: var(--page); stroke: var(--muted); }
.vertex.pool rect { stroke-dasharray: 5 3; }
.vertex.slow rect { fill: color-mix(in srgb, var(--tint) 12%, var(--page)); stroke: var(--tint); stroke-width: 2; }
.vertex .place { fill: var(--muted); font-size: 11px; }
.vertex .stall { fill: var(--tint); font-weight: 700; }

.finding { margin-top: 1rem; padding: 0.9rem 1.1rem; border: 1px solid var(--line); border-radius: 8px; }
.finding header { display: flex; flex-wrap: wrap; gap: 0.3rem 0.6rem; align-items: baseline; }
:is(h3, dd, p) code:not(.where) { padding: 0.05em 0.3em; border-radius: 4px; background: var(--panel); }
.address { margin-left: auto; font-size: 0.85rem; }
.address::before { content: 'link'; }
.addressed { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); scroll-margin-top: 0.5rem; }
#paper { display: none; }
.plain { --tint: var(--muted); }
.where { color: var(--muted); overflow-wrap: anywhere; }
h3 { margin: 0.4rem 0 0.6rem; font-size: 1rem; font-weight: 600; }
h4, dt { color: var(--muted); font-size: 0.85rem; font-weight: 600; }
h4 { margin: 0.9rem 0 0.3rem; }
pre { margin: 0; padding: 0.35rem 0.6rem; white-space: pre-wrap; overflow-wrap: anywhere; border-radius: 6px; background: var(--panel); }
pre i { display: inline-block; min-width: 3ch; margin-right: 2ch; color: var(--muted); font-style: normal; text-align: right; user-select: none; }
mark { border-bottom: 2px solid var(--tint); background: color-mix(in srgb, var(--tint) 16%, transparent); color: inherit; }
.columns { display: flex; flex-wrap: wrap; gap: 0 1.5rem; align-items: start; }
.columns > div { flex: 1 1 26rem; min-width: 0; }
dl { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 0.2rem 0.9rem; align-items: baseline; margin-top: 0.8rem; font-size: 0.9rem; }
dd code { white-space: pre-wrap; }
.steps { margin: 0; padding-left: 1.4rem; font-size: 0.9rem; }
.steps li { margin-bottom: 0.4rem; }
.steps li::marker { color: var(--muted); }
.chart { flex: 0 1 19rem; margin-top: 0.8rem; }
.chart text, figcaption { fill: var(--muted); color: var(--muted); font-size: 11.5px; text-align: center; }
.chart .end { text-anchor: end; }
.chart .level { stroke: var(--tint); stroke-dasharray: 3 4; opacity: 0.7; }
.chart .peak { stroke: var(--line); }
.chart .axis { stroke: var(--muted); stroke-dasharray: none; }
.chart polyline { fill: none; stroke: var(--accent); stroke-width: 2; }
.chart circle { fill: var(--accent); }
.guide { margin-top: 0.7rem; font-size: 0.9rem; }
.guide summary { color: var(--accent); }
.guide p { max-width: 46rem; margin-top: 0.5rem; }

@media screen and (max-width: 50rem) {
  body:has(#browser:not([hidden])), #browser { display: block; height: auto; }
  #masthead { padding: 0.6rem 0.8rem; }
  nav { border-right: 0; border-bottom: 1px solid var(--line); }
  nav footer span { visibility: hidden; }
  #filters { grid-template-columns: repeat(4, minmax(0, 1fr)); }
  #filters select { padding-inline: 0; font-size: 0.8rem; }
  #lifelines { flex: none; max-height: 9.5rem; }
  #detail { display: flex; flex-direction: column; padding: 0.6rem 0.6rem 1rem; overflow: visible; }
  .graph, .graph + p { order: 1; }
  .finding { margin-top: 0.6rem; padding: 0.7rem; }
  dl { display: block; }
  dt { margin-top: 0.3rem; }
}
@media print {
  body:has(#browser:not([hidden])) { display: block; height: auto; }
  #browser, .address { display: none; }
  #masthead ul { max-height: none; }
  #paper { display: block; }
  .finding header, pre, .chart { break-inside: avoid; }
}
`;
