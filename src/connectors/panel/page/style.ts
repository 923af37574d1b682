export const STYLE = `
:root { color-scheme: dark; font: 17px/1.3 system-ui, sans-serif; background: #0e1014; color: #e8eaf0; --accent: #f5b84b; }
* { box-sizing: border-box; -webkit-tap-highlight-color: transparent; }
html, body { margin: 0; overscroll-behavior: none; touch-action: manipulation; -webkit-user-select: none; user-select: none; }
header { position: sticky; top: 0; z-index: 1; display: flex; align-items: baseline; gap: 12px; padding: 12px 16px;
  background: #0e1014; border-bottom: 1px solid #252a35; }
header b { color: var(--accent); letter-spacing: .06em; }
h1 { margin: 0; flex: 1; min-width: 0; font: inherit; font-weight: 600; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
#state { color: #9aa3b5; font-size: 15px; }
#state::before { content: "●"; margin-right: 6px; }
#state.live { color: #5ad691; }
#state.lost { color: #ff7b72; }
#trouble { position: fixed; inset: auto 0 0; z-index: 1; margin: 0; padding: 20px 16px calc(20px + env(safe-area-inset-bottom));
  background: #b3261e; color: #fff; font-weight: 600; text-align: center; pointer-events: none; }
#trouble:empty { display: none; }
main { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 12px; max-width: 900px; margin: auto;
  padding: 12px 16px calc(24px + env(safe-area-inset-bottom)); }
main[inert] { opacity: .3; filter: grayscale(1); }
@media (min-width: 700px) { main { grid-template-columns: repeat(4, minmax(0, 1fr)); } }
button { padding: 8px; border: 1px solid #323948; border-radius: 12px; background: #1c2029; color: inherit; font: inherit;
  cursor: pointer; overflow-wrap: anywhere; }
:focus-visible { outline: 2px solid #fff; outline-offset: 2px; }
main > button { min-height: 84px; font-size: 21px; font-weight: 600; }
button small { display: block; font-size: 14px; font-weight: 400; opacity: .75; }
.button { border-color: var(--accent); background: color-mix(in srgb, var(--accent) 20%, #1c2029); }
.button:active, [aria-checked=true], [aria-current=true] { border-color: var(--accent); background: var(--accent); color: #0e1014; }
section { grid-column: span 2; padding: 12px; border: 1px solid #252a35; border-radius: 12px; background: #171a21; }
h2 { display: flex; justify-content: space-between; gap: 12px; margin: 0 0 8px; font: inherit; font-size: 15px; color: #9aa3b5;
  overflow-wrap: anywhere; }
output { color: #e8eaf0; font-variant-numeric: tabular-nums; }
h2 output { flex: none; }
.readout:not(.long) { grid-column: span 1; }
.readout > output { font-size: 24px; font-weight: 600; white-space: pre-wrap; overflow-wrap: anywhere; }
.readout.long > output { font-size: 17px; font-weight: 400; }
input { display: block; width: 100%; height: 52px; margin: 0; padding: 0; border: 0; border-radius: 10px;
  -webkit-appearance: none; appearance: none; cursor: pointer; }
[type=range] { touch-action: pan-y; background: linear-gradient(to right, var(--accent) var(--level), #2a303d var(--level)); }
[type=range]::-webkit-slider-thumb { -webkit-appearance: none; width: 36px; height: 52px; border-radius: 10px; background: #e8eaf0; }
[type=range]::-moz-range-thumb { width: 36px; height: 52px; border: 0; border-radius: 10px; background: #e8eaf0; }
[type=color]::-webkit-color-swatch-wrapper { padding: 0; }
[type=color]::-webkit-color-swatch { border: 0; border-radius: 10px; }
.swatches { display: flex; gap: 6px; margin-top: 8px; }
.swatches button { flex: 1; height: 44px; border-radius: 8px; }
.surface { position: relative; aspect-ratio: 4 / 3; border-radius: 10px; touch-action: none; cursor: crosshair; overflow: hidden;
  background: linear-gradient(#2a303d 1px, transparent 0) 0 -1px / 100% 25%, linear-gradient(90deg, #2a303d 1px, transparent 0) -1px 0 / 25% 100%, #0e1014; }
.surface i { position: absolute; width: 40px; height: 40px; margin: -20px; border-radius: 50%; background: var(--accent); pointer-events: none; }
.list { position: relative; display: grid; gap: 6px; max-height: 42vh; overflow-y: auto; }
.list button { min-height: 48px; padding: 8px 14px; border-radius: 8px; text-align: left; }
.list [aria-current=true] { font-weight: 600; }
`;
