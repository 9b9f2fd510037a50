// The zoomable view of one sequence with its tracks of sites. annotation/browsing/tracks.py lays them out.

const SVG = "http://www.w3.org/2000/svg";
const LANE = 15;
const TRACK_PADDING = 4;
const MAP_HEIGHT = 14;
const HEADER = 62;
const MARGIN = 10;
const WIDEST_RESIDUE = 26;
const NARROWEST_LETTER = 8;
const NARROWEST_MARK = 5;

const figure = document.getElementById("viewer");
const canvas = figure.querySelector(".canvas");
const svg = canvas.querySelector("svg");
const { sequence, tracks } = JSON.parse(document.getElementById("tracks").textContent);
const marks = tracks.flatMap((track) => track.marks);

// The window, in residues from the sequence's left edge: residue n covers n - 1 to n.
let from = 0;
let span = sequence.length;
let selected = null;
let drag = null;

const gutter = () => (canvas.clientWidth < 560 ? 96 : 168);
const plotWidth = () => Math.max(canvas.clientWidth - gutter() - MARGIN, 1);
const x = (position) => gutter() + ((position - from) / span) * plotWidth();
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function add(parent, name, attributes, text) {
  const element = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function drawMap() {
  const at = (position) => gutter() + (position / sequence.length) * plotWidth();
  add(svg, "rect", { class: "map", x: at(0), y: 2, width: plotWidth(), height: MAP_HEIGHT - 4, rx: 2 });
  const ticks = [...new Set(marks.map((mark) => Math.round(at(mark.start - 0.5))))];
  add(svg, "path", { class: "map-sites", d: ticks.map((tick) => `M${tick} 4v${MAP_HEIGHT - 8}`).join("") });
  const width = Math.max(at(span) - at(0), 2);
  add(svg, "rect", { class: "window", x: at(from), y: 1, width, height: MAP_HEIGHT - 2, rx: 2 });
}

function drawRuler(plot, height) {
  const roughly = Math.max((span * 55) / plotWidth(), 1);
  const power = 10 ** Math.floor(Math.log10(roughly));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= roughly);
  for (let position = Math.ceil((from + 0.5) / step) * step; position <= from + span; position += step) {
    add(plot, "path", { class: "grid", d: `M${x(position - 0.5)} ${HEADER}V${height}M${x(position - 0.5)} 36v5` });
    add(plot, "text", { class: "tick", x: x(position - 0.5), y: 32 }, position);
  }
  if (plotWidth() / span < NARROWEST_LETTER) {
    add(plot, "rect", { class: "chain", x: gutter(), y: 48, width: plotWidth(), height: 5, rx: 2 });
    return;
  }
  for (let index = Math.floor(from); index < Math.min(from + span, sequence.length); index++) {
    add(plot, "text", { class: "letter", x: x(index + 0.5), y: 55 }, sequence[index]);
  }
}

function extent(start, end) {
  const width = Math.max(x(end) - x(start - 1) - 1, NARROWEST_MARK);
  return { x: (x(start - 1) + x(end) - width) / 2, width };
}

const stretches = (mark) => (mark.pair ? [[mark.start, mark.start], [mark.end, mark.end]] : [[mark.start, mark.end]]);

function drawMark(plot, mark, top) {
  const y = top + TRACK_PADDING + mark.lane * LANE + 1;
  const group = add(plot, "g", { class: `mark ${mark.kind}`, "data-row": mark.row });
  add(group, "title", {}, mark.title);
  if (mark.pair) add(group, "path", { d: `M${x(mark.start - 0.5)} ${y + 6}H${x(mark.end - 0.5)}` });
  for (const [start, end] of stretches(mark)) add(group, "rect", { ...extent(start, end), y, height: 12, rx: 2 });
}

function draw() {
  const heights = tracks.map((track) => track.lanes * LANE + 2 * TRACK_PADDING);
  const height = heights.reduce((sum, each) => sum + each, HEADER);
  const width = canvas.clientWidth;
  svg.replaceChildren();
  svg.setAttribute("height", height);
  const bands = add(svg, "g", {});
  const clip = add(svg, "clipPath", { id: "plot-area" });
  add(clip, "rect", { x: gutter() - 3, y: 0, width: plotWidth() + 3 + MARGIN, height });
  const plot = add(svg, "g", { "clip-path": "url(#plot-area)" });
  for (const [start, end] of marks.filter((mark) => mark.row === selected).flatMap(stretches)) {
    add(plot, "rect", { class: "highlight", ...extent(start, end), y: 42, height });
  }
  drawMap();
  drawRuler(plot, height);

  let top = HEADER;
  tracks.forEach((track, index) => {
    const opens = track.feature !== tracks[index - 1]?.feature;
    const narrow = gutter() < 100;
    if (track.source === "predicted") add(bands, "rect", { class: "band", y: top, width, height: heights[index] });
    if (opens) {
      add(bands, "path", { class: "rule", d: `M0 ${top + 0.5}H${width}` });
      add(bands, "text", { class: narrow ? "feature narrow" : "feature", x: 4, y: top + 16 }, track.feature);
    }
    const source = narrow ? track.source.slice(0, track.source === "curated" ? 3 : 4) : track.source;
    add(bands, "text", { class: "source", x: gutter() - (narrow ? 5 : 12), y: top + 16 }, source);
    for (const mark of track.marks) {
      if (mark.end >= from && mark.start - 1 <= from + span) drawMark(plot, mark, top);
    }
    top += heights[index];
  });
  figure.querySelector(".range").textContent = `${Math.round(from) + 1}–${Math.round(from + span)} of ${sequence.length}`;
}

// Show `newSpan` residues, with `position` at the given share of the width.
function show(position, newSpan, share = 0.5) {
  span = clamp(newSpan, Math.min(plotWidth() / WIDEST_RESIDUE, sequence.length), sequence.length);
  from = clamp(position - share * span, 0, sequence.length - span);
  draw();
}

const moves = {
  in: () => show(from + span / 2, span / 2),
  out: () => show(from + span / 2, span * 2),
  left: () => show(from + span / 4, span),
  right: () => show(from + (3 * span) / 4, span),
  all: () => show(0, sequence.length),
};
const keys = { "+": "in", "=": "in", "-": "out", ArrowLeft: "left", ArrowRight: "right", 0: "all" };

function select(row) {
  document.getElementById(selected)?.classList.remove("selected");
  selected = row;
  document.getElementById(selected)?.classList.add("selected");
}

document.addEventListener("click", (event) => {
  moves[event.target.closest("[data-move]")?.dataset.move]?.();
  const row = event.target.closest("[data-show]")?.dataset.show;
  if (!row) return;
  const shown = marks.filter((mark) => mark.row === row);
  const start = Math.min(...shown.map((mark) => mark.start));
  const end = Math.max(...shown.map((mark) => mark.end));
  select(row);
  show((start - 1 + end) / 2, Math.max((end - start) * 1.3, plotWidth() / 16));
  figure.scrollIntoView({ block: "nearest" });
});

canvas.addEventListener("keydown", (event) => {
  if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  moves[keys[event.key]]();
});

const shareAt = (event) => (event.clientX - svg.getBoundingClientRect().left - gutter()) / plotWidth();
const zoomAt = (event, factor) => show(from + shareAt(event) * span, span * factor, shareAt(event));

// A plain wheel must go on scrolling the page. A pinch on a trackpad arrives with ctrlKey set.
canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoomAt(event, Math.exp(clamp(event.deltaY, -40, 40) / 100));
}, { passive: false });
canvas.addEventListener("dblclick", (event) => zoomAt(event, 1 / 3));

canvas.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  const onMap = event.clientY - svg.getBoundingClientRect().top <= MAP_HEIGHT + 4;
  const row = event.target.closest("[data-row]")?.dataset.row;
  drag = { onMap, row, startX: event.clientX, grabbed: from + shareAt(event) * span };
  canvas.setPointerCapture(event.pointerId);
  if (onMap) show(shareAt(event) * sequence.length, span);
});
canvas.addEventListener("pointermove", (event) => {
  if (drag?.onMap) show(shareAt(event) * sequence.length, span);
  else if (drag) show(drag.grabbed, span, shareAt(event));
});
canvas.addEventListener("pointerup", (event) => {
  if (drag?.row && Math.abs(event.clientX - drag.startX) < 4) {
    select(drag.row);
    draw();
    document.getElementById(drag.row)?.scrollIntoView({ block: "nearest" });
  }
});
canvas.addEventListener("lostpointercapture", () => (drag = null));

new ResizeObserver(() => requestAnimationFrame(() => show(from, span, 0))).observe(canvas);
draw();
