// The plots and the threshold control of a cross-validation. Plotly is loaded by the page.

const COLOURS = { tree: "#b07400", locator: "#7a55b8", rules: "#1d8a55", combined: "#14629e", best_hit: "#7d8a97" };
const HALVES = ["tree", "locator"];
const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["toImage"]],
  toImageButtonOptions: { format: "svg" },
};

// Plotly reads a subset of HTML in its labels, links included.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const percent = (fraction, digits) => (fraction === null ? "–" : `${(100 * fraction).toFixed(digits)}%`);

function axis(title, more = {}) {
  const text = { text: title, standoff: 8 };
  return { title: text, tickformat: ".3~%", gridcolor: "#e8edf2", zeroline: false, ticklabelstandoff: 5, automargin: true, ...more };
}

function plot(id, traces, layout) {
  const element = document.getElementById(id);
  if (!element) return;
  const frame = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#3d4b59" },
    margin: { l: 10, r: 22, t: layout.showlegend === false ? 12 : 30, b: 10 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemwidth: 30 },
    hovermode: "closest",
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger must go on scrolling the page
    barcornerradius: 2,
    uirevision: id,
  };
  Plotly.react(element, traces, { ...frame, ...layout }, CONFIG);
}

function curves(methods, step, across, up) {
  return methods.flatMap(({ key, title, points, counts }) => {
    const here = step === null ? counts : points[step];
    const shared = { name: title, legendgroup: key };
    const line = {
      ...shared,
      x: points.map((point) => point[across]),
      y: points.map((point) => point[up]),
      customdata: points.map((_, index) => index / 100),
      // The threshold changes which sites the locator is asked about, so its points form no curve.
      mode: key === "locator" ? "markers" : "lines",
      line: { color: COLOURS[key], width: 2 },
      marker: { color: COLOURS[key], size: 4, opacity: 0.5 },
      showlegend: false,
      hovertemplate: "score ≥ %{customdata:.2f}: %{x:.3~p}, %{y:.3~p}",
    };
    const marker = { color: COLOURS[key], size: 10, line: { color: "#fff", width: 1.5 } };
    const point = { mode: "markers", marker, hovertemplate: "%{x:.3~p}, %{y:.3~p}", cliponaxis: false };
    return [line, { ...shared, x: [here[across]], y: [here[up]], ...point }];
  });
}

// `step` is the threshold in hundredths, or null for the thresholds that the run itself used.
function showThreshold(methods, step) {
  for (const { key, points, counts } of methods) {
    const here = step === null ? counts : points[step];
    for (const cell of document.querySelectorAll(`[data-method="${key}"] [data-figure]`)) {
      const { figure, digits } = cell.dataset;
      cell.textContent = digits ? percent(here[figure], Number(digits)) : here[figure].toLocaleString("en");
    }
  }
  // The tree and the locator answer other questions than the whole methods, so they cannot share axes.
  const whole = methods.filter(({ key }) => !HALVES.includes(key));
  const roc = (id, some) =>
    plot(id, curves(some, step, "false_positive_rate", "recall"), {
      xaxis: axis("False positive rate", { rangemode: "nonnegative", tickformat: ".2~p", nticks: 6 }),
      yaxis: axis("True positive rate", id === "roc-locator" ? { autorangeoptions: { clipmax: 1.002 } } : { range: [0, 1.04] }),
      showlegend: some.length > 1,
    });
  roc("roc", whole);
  for (const half of HALVES) roc(`roc-${half}`, methods.filter(({ key }) => key === half));
  plot("precision-recall", curves(whole, step, "recall", "precision"), {
    xaxis: axis("Recall", { range: [0, 1.02] }),
    yaxis: axis("Precision", { autorangeoptions: { clipmax: 1.002 } }),
  });
}

function bars(id, groups, series) {
  const wide = document.getElementById(id)?.clientWidth > 480;
  const places = groups.map((_, index) => index);
  const traces = series.map(([name, color, value]) => ({
    type: "bar",
    orientation: "h",
    name,
    y: places,
    x: groups.map(value),
    customdata: groups.map((group) => plain(group.label)),
    marker: { color },
    hovertemplate: "%{customdata}: %{x:.1%}",
  }));
  const ticktext = groups.map((group) => `${plain(shorten(group.label, wide ? 34 : 16))} (${group.curated})`);
  plot(id, traces, {
    xaxis: axis("", { range: [0, 1.005], fixedrange: true }),
    yaxis: { tickvals: places, ticktext, autorange: "reversed", automargin: true, fixedrange: true, ticklabelstandoff: 6 },
    bargap: Math.max(0.3, 1 - groups.length / 8),
  });
}

function start() {
  const source = document.getElementById("plotted");
  if (!source) return;
  const { methods, targets, bands, calibration } = JSON.parse(source.textContent);
  const slider = document.getElementById("threshold");
  const shown = document.getElementById("threshold-value");
  const reset = document.getElementById("threshold-reset");
  const choose = (step) => {
    shown.textContent = Number(slider.value).toFixed(2);
    reset.disabled = step === null;
    showThreshold(methods, step);
  };
  slider.addEventListener("input", () => choose(Math.round(slider.value * 100)));
  reset.addEventListener("click", () => {
    slider.value = slider.defaultValue;
    slider.focus();
    choose(null);
  });
  choose(null);

  const precision = ["Precision", "#1b4f7e", (group) => group.counts.precision];
  const recall = ["Recall", "#7db6e0", (group) => group.counts.recall];
  bars("by-target", targets, [precision, recall]);
  bars("by-identity", bands, [precision, recall, ["Best hit's recall", "#c3cdd7", (group) => group.best_hit?.recall]]);
  const diagonal = { x: [0, 1], y: [0, 1], mode: "lines", line: { color: "#c3cdd7", dash: "dot" }, hoverinfo: "skip" };
  const bins = {
    x: calibration.map((bin) => bin.score),
    y: calibration.map((bin) => bin.right),
    customdata: calibration.map((bin) => bin.candidates),
    mode: "markers",
    marker: { color: COLOURS.combined, size: calibration.map((bin) => 4 + 3 * Math.log10(bin.candidates)) },
    hovertemplate: "%{customdata} candidates around %{x:.2f}: %{y:.1%} curated<extra></extra>",
  };
  plot("calibration", [diagonal, bins], {
    xaxis: axis("Score", { tickformat: ".1f", dtick: 0.2 }),
    yaxis: axis("Share that is curated"),
    showlegend: false,
  });
}

document.addEventListener("refreshed", (event) => event.target.id === "results" && start());
start();
