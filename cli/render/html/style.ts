/** An element's class `critical`, `warning`, `info`, `healthy` or `unknown` sets its colours for text, shapes and backgrounds. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --panel: #fff; --well: #f1f3f6; --line: #dde1e7; --wire: #9aa3b1;
  --text: #191d24; --muted: #59626f; --accent: #2456d6;
  --red: #bf2233; --amber: #8f5600; --blue: #1f5fbf; --green: #17703f;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #0e1116; --panel: #171b22; --well: #1f242d; --line: #2c333e; --wire: #5d6878;
    --text: #e7eaef; --muted: #9aa4b2; --accent: #84abff;
    --red: #ff8589; --amber: #f0b649; --blue: #7db4ff; --green: #5fd08e;
  }
}
.critical { --tone: var(--red); --fill: #e5484d }
.warning { --tone: var(--amber); --fill: #eaa221 }
.info { --tone: var(--blue); --fill: #4b8df0 }
.healthy { --tone: var(--green); --fill: #30a46c }
.unknown, .none { --tone: var(--muted); --fill: var(--wire) }
.critical, .warning, .info, .healthy, .unknown { --tint: color-mix(in srgb, var(--fill) 13%, var(--panel)) }

* { box-sizing: border-box; min-width: 0 }
[hidden] { display: none !important }
html { scroll-padding-top: 5rem }
body {
  max-width: 72rem; margin: 0 auto; padding: 3rem 1.25rem; overflow-wrap: anywhere;
  background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif;
}
h1, h2, h3, p, ul, dl, dd, figure { margin: 0; padding: 0 }
ul { list-style: none }
h1 { margin: .15rem 0 .3rem; font-size: 2.1rem; line-height: 1.2; letter-spacing: -.02em }
h2 { margin: 2.25rem 0 .8rem; font-size: 1.2rem; letter-spacing: -.01em }
h2 small { margin-left: .5rem; font-size: .9rem; font-weight: 400; letter-spacing: 0 }
h3 { display: flex; gap: .65rem; font-size: 1.02rem; font-weight: 600 }
b { font-weight: 600 }
code { font: .84rem/1.6 var(--mono) }
small, .muted, dt, th, summary { color: var(--muted) }
footer { margin-top: 3rem; font-size: .85rem }
input, select, button { font: inherit; color: inherit }
button, summary { cursor: pointer }
:focus-visible, .card:target { outline: 2px solid var(--accent); outline-offset: 2px }
.eyebrow { color: var(--accent); font: 600 .85rem var(--mono) }
.panel, .tile, .totals li { border: 1px solid var(--line); border-radius: 10px; background: var(--panel) }
.empty { margin-top: 1.5rem; padding: 2rem; color: var(--muted); text-align: center }

.tags { display: flex; flex-wrap: wrap; gap: .3rem; align-items: start }
.tag { padding: .1rem .55rem; border-radius: .8rem; background: var(--well); color: var(--muted); font-size: .78rem; font-weight: 500 }
.tag:is(.critical, .warning, .info, .healthy) { background: var(--tint); color: var(--tone); font-weight: 600 }
.heading { display: flex; flex-wrap: wrap; gap: .4rem 1rem; justify-content: space-between }
.heading h3 { flex: 1 1 12rem }

.totals { display: grid; grid-template-columns: repeat(auto-fit, minmax(13rem, 1fr)); gap: .75rem; margin-top: 1.5rem }
.totals li { display: flex; gap: 1rem; align-items: center; padding: .9rem 1.2rem }
.totals b { flex: none; color: var(--tone); font-size: 2.2rem; line-height: 1; letter-spacing: -.02em }
.totals span { font-weight: 600; text-transform: capitalize }
.totals small { display: block; font-weight: 400; text-transform: none }

.fleet { display: grid; grid-template-columns: repeat(auto-fill, minmax(15rem, 1fr)); gap: .75rem }
.tile { display: flex; flex-direction: column; gap: .45rem; align-items: stretch; padding: .8rem 1rem; text-align: left }
.tile b::before { content: ''; display: inline-block; width: .6rem; height: .6rem; margin-right: .5rem; border-radius: 50%; background: var(--fill) }
.tile small { margin-top: auto }
.tile.unknown .tag { background: var(--line) }
.tile:disabled { pointer-events: none }
.tile.unknown { border-style: dashed; border-color: var(--wire); background: none }
.tile:hover, .tile[aria-pressed=true] { border-color: var(--accent) }
.tile[aria-pressed=true] { box-shadow: 0 0 0 1px var(--accent) }

.filters {
  position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: .5rem; align-items: center;
  margin: 1.5rem -.25rem -1rem; padding: .75rem .25rem; background: var(--page);
}
.filters input { flex: 1 1 14rem }
.filters select { max-width: 14rem }
.filters :is(input, select, button) { height: 2.3rem; padding: 0 .7rem; border: 1px solid var(--line); border-radius: 8px; background: var(--panel) }
.filters output { min-width: 8rem; font-size: .9rem; text-align: right; font-variant-numeric: tabular-nums }

/* A card that is off the screen isn't laid out, which keeps thousands of them quick. */
.card { margin-bottom: .75rem; content-visibility: auto; contain-intrinsic-size: auto 16rem }
.summary { padding: 1.1rem 1.25rem }
.number { flex: none; min-width: 1.55rem; height: 1.55rem; padding: 0 .4rem; border-radius: .8rem; background: var(--tone); color: var(--panel); font-size: .82rem; line-height: 1.55rem; text-align: center }
dl { display: grid; grid-template-columns: 4.75rem 1fr; gap: .4rem .75rem; margin-top: .9rem }
dt { font-size: .85rem; line-height: 1.4rem }
dd .meter { max-width: 28rem; margin: 0 0 .5rem }
.command { display: flex; gap: .75rem; align-items: start; margin-top: .5rem; padding: .4rem .4rem .4rem .8rem; border-radius: 8px; background: var(--well) }
.command code { flex: 1; padding: .2rem 0; white-space: pre-wrap }
.command button { flex: none; min-width: 4.6rem; padding: .2rem .6rem; border: 1px solid var(--line); border-radius: 6px; background: var(--panel); font-size: .82rem }
.command button:hover { border-color: var(--accent) }
details { border-top: 1px solid var(--line); font-size: .88rem }
summary { padding: .55rem 1.25rem }
.card :is(summary, .rows):focus-visible { outline-offset: -2px; border-radius: 9px }
.rows { max-height: 22rem; overflow: auto; padding: 0 1.25rem .75rem }
table { width: 100%; border-collapse: collapse }
th { position: sticky; top: 0; background: var(--panel); font-weight: 500; text-align: left }
th, td { padding: .3rem 1.25rem .3rem 0; border-bottom: 1px solid var(--line) }
:is(th, td):not(:first-child) { width: 1%; white-space: nowrap }

/* The chain is a tree on its side. Borders draw its wires: a stub out of each node, a spine, and an arrow into the next. */
.chain { display: flex; align-items: center; margin-top: .9rem; padding: .8rem 1.1rem; overflow-x: auto; border-radius: 8px; background: var(--well) }
.chain ul { flex: none; position: relative; padding-left: 1.1rem }
.chain li { position: relative; display: flex; align-items: center; padding: .3rem 0 .3rem 1.5rem }
.chain ul::before, .chain li::before, .chain li::after, .chain a::before { content: ''; position: absolute; border: 0 solid var(--wire) }
.chain ul::before, .chain li::before { top: calc(50% - 1px); left: 0; width: 1.1rem; border-top-width: 2px }
.chain li::after { inset: 0 auto 0 0; border-left-width: 2px }
.chain li:first-child::after { top: calc(50% - 1px) }
.chain li:last-child::after { bottom: 50% }
.chain a::before { top: calc(50% - 5px); left: -10px; border-width: 5px 0 5px 9px; border-block-color: transparent }
.node { flex: none; position: relative; display: grid; gap: .1rem; width: 23rem; padding: .6rem .8rem; border: 1px solid var(--wire); border-radius: 8px; background: var(--panel); color: inherit; font-size: .86rem; line-height: 1.35; text-decoration: none }
.node small { font-size: .7rem; font-weight: 600; letter-spacing: .04em; text-transform: uppercase }
.node span { color: var(--muted) }
.node.effect { width: auto; min-width: 9rem; max-width: 13rem }
.node.root { border-color: var(--red); background: color-mix(in srgb, var(--red) 7%, var(--panel)) }
.node.root small { color: var(--red) }
a.node:hover b { text-decoration: underline }

.quotas { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr)); gap: .75rem }
.quota { padding: 1rem 1.25rem 1.2rem }
.quota .heading { flex-direction: column }
.quota h3 { flex: none }
.meter { display: flex; flex-wrap: wrap; gap: .25rem .75rem; justify-content: space-between; margin-top: .7rem; font-size: .86rem }
.meter svg { flex: 0 0 100%; height: .55rem; border-radius: .3rem; background: var(--well); fill: var(--fill) }
.meter .reported { opacity: .8; mask: repeating-linear-gradient(135deg, #000 0 3px, #0004 3px 6px) }
.gaps li { padding: .6rem 1.25rem }
.gaps li + li { border-top: 1px solid var(--line) }
.gaps b { margin-right: .5rem }

@media (max-width: 40rem) {
  body { padding: 1.5rem .75rem }
  h1 { font-size: 1.6rem }
  h2 small { display: block; margin: 0 }
  dl { grid-template-columns: 1fr; gap: 0 }
  dt { margin-top: .5rem }
  .filters { position: static }
  .heading h3 { flex-basis: 100% }
  .totals { grid-template-columns: repeat(3, 1fr); gap: .5rem }
  .totals li { flex-direction: column; gap: .2rem; padding: .7rem .3rem }
  .totals small { display: none }
  .fleet { grid-template-columns: 1fr 1fr; gap: .5rem }
  .filters input { flex-basis: 100% }
  .filters select { flex: 1 1 9rem; max-width: none }
  /* Here the tree hangs downwards, and each wire meets its node near the top. */
  .chain, .chain li { display: block }
  .chain { padding: .6rem }
  .chain ul { padding-left: .6rem }
  .chain ul::before { display: none }
  .chain li { padding: .5rem 0 0 1.1rem }
  .chain li::before { top: 1.5rem; width: .6rem }
  .chain li:first-child::after { top: 0 }
  .chain li:last-child::after { bottom: calc(100% - 1.5rem - 2px) }
  .chain a::before { top: calc(1rem - 5px) }
  .node, .node.effect { width: auto; max-width: none }
}
@media print {
  body { background: none; print-color-adjust: exact }
  .filters, .command button { display: none }
  .card { break-inside: avoid; content-visibility: visible }
  .node { width: 12rem }
  .rows { max-height: none }
}
`;
