"""The page's style sheet. Colour only repeats what a sign, a letter or a pattern already says."""

from __future__ import annotations

STYLE = """
:root { color-scheme: light dark; --ink: #17202b; --soft: #525e6d; --line: #d3d9e0; --page: #f4f6f8; --card: #fff;
  --ok: #17683a; --bad: #b3211b; --warn: #855400; --pod: #1d4f91; --stripe: #d8dee5; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf0; --soft: #a5b0bd; --line: #394350; --page: #12161c;
  --card: #1b212a; --ok: #6fd195; --bad: #ff948c; --warn: #efc05f; --pod: #9cc3ff; --stripe: #414c5a; } }
* { box-sizing: border-box; print-color-adjust: exact; }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.45 system-ui, sans-serif; }
main { max-width: 1200px; margin: auto; padding: 20px; overflow-wrap: break-word; }
h1 { margin: 4px 0 16px; font-size: 26px; }
h2 { margin: 0; font-size: 18px; }
h2 + * { margin-top: 12px; }
h3 { margin: 16px 0 6px; font-size: 14px; }
p, figure, dd, ul { margin: 0; padding: 0; list-style: none; }
small, .note, dt, th, .label { color: var(--soft); font-weight: 400; font-size: 12.5px; }
h2 small, h3 small { margin-left: 10px; font-size: 14px; }
section { margin-top: 14px; padding: 16px 18px; background: var(--card); border: 1px solid var(--line);
  border-radius: 8px; }
.ok { --state: var(--ok); } .failed { --state: var(--bad); } .warning, .unknown { --state: var(--warn); }
.not_checked { --state: var(--soft); }
.badge { display: inline-block; padding: 0 8px; border: 1px solid var(--state); border-radius: 4px;
  color: var(--state); font-weight: 600; font-size: 12.5px; line-height: 21px; white-space: nowrap; }
.badge.failed { background: var(--state); color: var(--card); }
.badge.unknown, .badge.not_checked, .tile.not_checked { border-style: dashed; }
h1 .badge { margin-right: 6px; padding: 6px 14px; border-width: 2px; font-size: 20px; vertical-align: 2px; }
.partial { margin: -4px 0 14px; }
nav { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 10px; }
.tile { display: grid; gap: 5px; justify-items: start; align-content: start; padding: 10px 12px; color: inherit;
  background: var(--card); border: 1px solid var(--line); border-radius: 8px; text-decoration: none; }
.tile.failed { border-color: var(--bad); box-shadow: 0 0 0 1px var(--bad); }
.tile.not_checked { background: none; }
article { display: grid; grid-template-columns: 190px minmax(0, 1fr); gap: 4px 14px; padding: 10px 0;
  border-top: 1px solid var(--line); }
article small { display: block; margin-top: 3px; }
article .more { display: inline-block; margin: 0 0 0 8px; }
.message { white-space: pre-wrap; max-height: 16em; overflow: auto; }
em { font-style: normal; color: var(--soft); }
dl { display: flex; flex-wrap: wrap; gap: 8px 22px; margin-bottom: 0; }
dd { font-weight: 600; }
.columns { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)); gap: 0 32px; }
.chips, .legend { display: flex; flex-wrap: wrap; gap: 6px; }
.more .chips { margin-top: 6px; }
.legend { gap: 4px 18px; margin-top: 8px; font-size: 12.5px; }
.scroll { overflow-x: auto; max-width: 100%; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 14px 5px 0; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line); }
th { white-space: nowrap; } td { max-width: 420px; } tr:last-child td { border-bottom: 0; }
.meter { display: inline-flex; align-items: center; gap: 8px; white-space: nowrap; }
.bar { width: 64px; height: 10px; border: 1px solid var(--soft); border-radius: 2px; }
.bar span { display: block; height: 100%; background: var(--pod); }
summary { cursor: pointer; }
.more { margin-top: 8px; } .more > summary { color: var(--pod); } td .more { margin: 0; }
.node { margin-top: 6px; border: 1px solid var(--line); border-radius: 6px; }
.node > summary { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 12px; padding: 5px 12px; }
.node > summary::before { content: "\\25B8"; color: var(--soft); } .node[open] > summary::before { content: "\\25BE"; }
.node[open] > summary { background: var(--page); border-radius: 6px 6px 0 0; }
.node > summary strong { flex: 1 1 200px; min-width: 0; }
.node > :not(summary) { margin: 10px 12px; }
.use { display: grid; min-width: 165px; line-height: 1.25; font-size: 12.5px; }
.beside { display: flex; flex-wrap: wrap; gap: 8px 32px; align-items: start; justify-content: space-between; }
.beside .small { flex-basis: 100%; }
.frames, .cores { display: flex; flex-wrap: wrap; gap: 8px; }
.numa { padding: 4px 8px 8px; border: 1px solid var(--line); border-radius: 6px; }
.cores { gap: 6px 3px; margin-top: 3px; max-width: 510px; }  /* 16 cores a row */
.cores div { border: 1px solid var(--soft); border-radius: 4px; overflow: hidden; }
.cores p { width: 27px; padding: 2px 0; font-size: 10.5px; line-height: 1.15; text-align: center; }
.cores p + p { border-top: 1px solid var(--line); }
.cores b { display: block; }
.large .cores { gap: 6px; max-width: 780px; } .large .cores p { width: 90px; padding: 4px; font-size: 12.5px; }
.large .cores b { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.key { display: inline-block; min-width: 26px; margin-right: 6px; border: 1px solid var(--soft); border-radius: 3px;
  font-weight: 700; text-align: center; }
.r { background: repeating-linear-gradient(135deg, var(--stripe) 0 3px, var(--card) 3px 6px); }
.i b { font-weight: 400; color: var(--soft); }
.p { background: var(--pod); color: var(--card); }
.s { background: radial-gradient(var(--stripe) 1.5px, var(--card) 2px) 0 0 / 6px 6px; }
.x { background: var(--page); color: var(--soft); text-decoration: line-through; }
@media (max-width: 640px) { main { padding: 10px; } article { grid-template-columns: minmax(0, 1fr); } }
@media print { body { background: none; } article, figure, tr { break-inside: avoid; } .message { max-height: none; } }
"""
