// The picture and its names, with the strokes, boxes and pointer on top.

import { outline, pathOf, resize, surface, tagger } from "./canvas.js";
import { byId } from "./dom.js";
import { anchors, paintLabels } from "./labels.js";
import { state, termNamed, update, watch } from "./state.js";

const GAP = 6;
const stage = byId("stage");
export const panes = [byId("source-pane"), byId("names-pane")];
let places = [];

/** The brush's radius, in the source's pixels. */
export const brushRadius = () => (byId("brush-size").value * state.source.width) / panes[1].clientWidth;

function arrange() {
  const { width, height } = state.source;
  const fit = (across, down) =>
    Math.min(
      (stage.clientWidth - GAP * (across - 1)) / across / width,
      (stage.clientHeight - GAP * (down - 1)) / down / height,
    );
  const side = state.mode === "side";
  const scale = side ? Math.max(fit(2, 1), fit(1, 2)) : fit(1, 1);
  stage.style.flexDirection = fit(1, 2) > fit(2, 1) ? "column" : "row";
  stage.classList.toggle("overlay", !side);
  stage.classList.toggle("alone", state.alone !== null);
  panes[0].hidden = !side;
  byId("beneath").hidden = side && state.alone === null;
  for (const { style } of panes) {
    style.width = `${Math.max(1, Math.floor(scale * width))}px`;
    style.height = `${Math.max(1, Math.floor(scale * height))}px`;
    style.imageRendering = scale > 2 ? "pixelated" : "auto";
  }
}

function drawPicture() {
  for (const canvas of [byId("picture"), byId("beneath")]) {
    if (canvas.hidden || canvas.parentElement.hidden) continue;
    resize(canvas, state.picture.width, state.picture.height);
    canvas.getContext("2d").drawImage(state.picture, 0, 0);
  }
}

function drawStroke(pen, scale, { points, radius, term }) {
  const path = pathOf([points[0], ...points].map(([x, y], i) => [scale * x + 0.01 * !i, scale * y]));
  const layers = term === null ? [["#0008", 3], ["#fffa", 0]] : [["#fff6", 3], [`${termNamed(term).color}80`, 0]];
  for (const [strokeStyle, edge] of layers) {
    Object.assign(pen, { strokeStyle, lineWidth: 2 * scale * radius + edge });
    pen.stroke(path);
  }
}

function drawMarks(pane) {
  const { pen, width, height } = surface(pane.querySelector(".marks"));
  const scale = width / state.source.width;
  const tag = tagger(pen, width, height);
  const named = pane === panes[1];
  const drawBox = (box, text) => {
    const [x0, y0, x1, y1] = box.map((value) => scale * value);
    outline(pen, pathOf([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], true));
    if (text) [y0 - 10, y1 + 10, y0 - 26, y1 + 26].some((y) => tag(text, (x0 + x1) / 2, y));
  };

  // Strokes that have been taught stay off the names, where they would hide the outcome.
  const strokes = state.strokes.filter(({ term }) => term === null || !named);
  for (const stroke of strokes) drawStroke(pen, scale, stroke);
  for (const { term, points } of strokes) {
    if (term !== null) tag(term, scale * points[0][0], scale * points[0][1] - 18);
  }
  if (state.sketch?.points) drawStroke(pen, scale, state.sketch);
  if (state.sketch?.box) drawBox(state.sketch.box);
  else if (state.region) drawBox(state.region.box, state.region.term);
  if (!named || panes[0].hidden) {
    for (const { box, caption } of state.found) drawBox(box, caption);
  }
  for (const { label, x, y, depth } of named ? places : []) {
    if (state.alone === null ? depth > 1 : state.alone === label) tag(state.terms[label].name, x * width, y * height);
  }
  if (state.cursor) {
    const ring = new Path2D();
    const [x, y] = state.cursor.map((value) => scale * value);
    ring.arc(x, y, state.tool === "brush" ? scale * brushRadius() : 4, 0, 2 * Math.PI);
    outline(pen, ring, "#fff", 1);
  }
}

watch("source mode alone stageSize", arrange);
watch("picture mode alone", drawPicture);
watch("labels terms alone", () => {
  paintLabels(byId("names"), state.labels, state.terms, state.alone);
  places = anchors(state.labels);
});
watch("labels terms alone mode stageSize strokes sketch region found cursor tool", () =>
  panes.filter((pane) => !pane.hidden).forEach(drawMarks),
);
new ResizeObserver(([{ contentRect }]) => update({ stageSize: contentRect })).observe(stage);
