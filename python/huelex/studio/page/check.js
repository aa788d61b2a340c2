// The Munsell chart, with what the edits changed, and the agreement with what was brushed.

import { outline, pathOf, surface, tagger } from "./canvas.js";
import { byId, element, percent, quiet, termTag } from "./dom.js";
import { anchors } from "./labels.js";
import { state, termNamed, update, watch } from "./state.js";

const MAX_MOVES = 3;
const canvas = byId("chart");

function drawChart() {
  const { pen, width, height } = surface(canvas);
  const { columns, rows, colors } = state.chips;
  const { labels, changed } = state.chart;
  const [w, h] = [width / columns, height / rows];
  const corner = (i) => [(i % columns) * w, Math.floor(i / columns) * h];
  const borders = new Path2D();
  colors.forEach((color, i) => {
    if (!color) return;
    const [x, y] = corner(i);
    pen.fillStyle = color;
    pen.fillRect(x, y, w + 0.5, h + 0.5);
    const differs = (other) => colors[other] && labels[other] !== labels[i];
    if ((i + 1) % columns && differs(i + 1)) borders.addPath(pathOf([[x + w, y], [x + w, y + h]]));
    if (differs(i + columns)) borders.addPath(pathOf([[x, y + h], [x + w, y + h]]));
  });
  Object.assign(pen, { strokeStyle: "#111", lineWidth: 1.5 });
  pen.stroke(borders);
  const tag = tagger(pen, width, height);
  for (const { label, x, y } of anchors({ width: columns, height: rows, data: labels })) {
    tag(state.terms[label].name, x * width, y * height);
  }
  const crosses = new Path2D();
  for (const [x, y] of changed.map(corner)) {
    for (const d of [-2, 2]) crosses.addPath(pathOf([[x + w / 2 - 2, y + h / 2 - d], [x + w / 2 + 2, y + h / 2 + d]]));
  }
  outline(pen, crosses, "#fff", 1.2);
}

canvas.onpointermove = ({ offsetX, offsetY }) => {
  const { columns, rows } = state.chips;
  const chip = Math.floor((offsetY / canvas.clientHeight) * rows) * columns + Math.floor((offsetX / canvas.clientWidth) * columns);
  canvas.title = state.terms[state.chart.labels[chip]]?.name ?? "";
};

watch("chart terms chartSize", drawChart);
watch("chart", () => {
  const { changed, moves } = state.chart;
  const more = moves.length > MAX_MOVES ? ", and more" : "";
  const list = moves.slice(0, MAX_MOVES).map(([before, after, count]) => `${before} → ${after} (${count})`).join(", ");
  byId("chart-changes").replaceChildren(
    changed.length ? `${changed.length} changed, marked ×: ${list}${more}` : quiet("No chip has changed its name."),
  );
});
watch("brushed terms", () => {
  const rows = state.brushed.agreement.map(([name, share]) =>
    element("span", { className: "term" }, termTag(termNamed(name)), element("strong", {}, percent(share))),
  );
  byId("agreement").replaceChildren(quiet(rows.length ? "Agrees with your strokes:" : "Nothing has been taught yet."), ...rows);
});
new ResizeObserver(([{ contentRect }]) => update({ chartSize: contentRect })).observe(canvas);
