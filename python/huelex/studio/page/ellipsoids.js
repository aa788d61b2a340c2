// Drawing the ellipsoids, as a slice or in three dimensions, with the picture's pixels among them.

import { along } from "./camera.js";
import { FONT, outline, pathOf, tagger } from "./canvas.js";
import { anchors, paintLabels } from "./labels.js";
import { state } from "./state.js";

const CIRCLE = Array.from({ length: 64 }, (_, i) => [Math.cos((i * Math.PI) / 32), Math.sin((i * Math.PI) / 32)]);
const SLICE_DEPTH = 8; // Pixels within this lightness of the slice are drawn in it.
const sliceCanvas = document.createElement("canvas");

/** The point with these two chromatic coordinates and this lightness. */
export const place = (...values) => [0, 1, 2].map((axis) => values[state.space.order.indexOf(axis)]);

export function corners(lightnesses) {
  const { low, high, order } = state.space;
  const around = [[low, low], [high, low], [high, high], [low, high]];
  return lightnesses.flatMap((level) => around.map(([a, b]) => place(a[order[0]], b[order[1]], level)));
}

/** The ellipse with this middle and these two conjugate radii. */
function ellipse(camera, middle, first, second) {
  const [at, u, v] = [camera.project(middle), camera.span(first), camera.span(second)];
  return pathOf(CIRCLE.map(([c, s]) => [at[0] + c * u[0] + s * v[0], at[1] + c * u[1] + s * v[1]]), true);
}

export function sectionPath(camera, label) {
  const section = state.sections[label];
  return section && ellipse(camera, ...section);
}

function drawCloud(pen, camera, shown) {
  state.cloud.places.forEach((point, i) => {
    if (!shown(point)) return;
    const [x, y] = camera.project(point);
    pen.fillStyle = "#0008";
    pen.fillRect(x - 2, y - 2, 4, 4);
    pen.fillStyle = state.cloud.colors[i];
    pen.fillRect(x - 1.5, y - 1.5, 3, 3);
  });
}

function drawPointed(pen, camera, tag) {
  if (!state.pixel?.place) return;
  const [x, y] = camera.project(state.pixel.place);
  const mark = new Path2D();
  mark.arc(x, y, 5, 0, 2 * Math.PI);
  pen.fillStyle = state.pixel.corrected;
  pen.fill(mark);
  for (const [u, v] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) mark.addPath(pathOf([[x + 5 * u, y + 5 * v], [x + 11 * u, y + 11 * v]]));
  outline(pen, mark);
  tag("pixel", x + 30, y);
}

function write(pen, text, [x, y], textAlign = "center") {
  Object.assign(pen, { font: FONT, fillStyle: "#ccc", textAlign, textBaseline: "middle" });
  pen.fillText(text, x, y);
}

export function drawSlice({ pen, width, height }, camera) {
  const { terms, chosen, lightness, space } = state;
  const [[x0, y1], , [x1, y0]] = corners([lightness]).map((corner) => camera.project(corner));
  const gamut = pathOf(state.gamut.map((point) => camera.project(point)), true);
  paintLabels(sliceCanvas, state.slice, terms);
  pen.globalAlpha = 0.6;
  pen.drawImage(sliceCanvas, x0, y0, x1 - x0, y1 - y0);
  pen.globalAlpha = 1;
  outline(pen, gamut, "#fff6", 0.5);
  terms.forEach(({ color }, label) => {
    const path = sectionPath(camera, label);
    if (path && label !== chosen) outline(pen, path, color, 1);
  });
  drawCloud(pen, camera, (point) => Math.abs(point[space.order[2]] - lightness) < SLICE_DEPTH);
  const own = sectionPath(camera, chosen);
  if (own) {
    outline(pen, own, "#fff", 3.5);
    Object.assign(pen, { strokeStyle: terms[chosen].color, lineWidth: 2 });
    pen.stroke(own);
  } else write(pen, `${terms[chosen].name} is not in this slice`, [width / 2, 12]);
  write(pen, `${space.names[space.order[0]]} →`, [width - 8, height - 11], "right");
  write(pen, `↑ ${space.names[space.order[1]]}`, [8, 12], "left");

  const tag = tagger(pen, width, height);
  for (const { label, x, y } of anchors(state.slice)) {
    tag(terms[label].name, x0 + x * (x1 - x0), y0 + y * (y1 - y0));
  }
  drawPointed(pen, camera, tag);
}

export function drawSolid({ pen, width, height }, camera) {
  const { terms, chosen, shapes, space } = state;
  const box = corners([0, 100]).map((corner) => camera.project(corner));
  const frame = pathOf(box.slice(0, 4), true);
  frame.addPath(pathOf(box.slice(4), true));
  for (let i = 0; i < 4; i++) frame.addPath(pathOf([box[i], box[i + 4]]));
  Object.assign(pen, { strokeStyle: "#fff3", lineWidth: 1, fillStyle: "#ffffff10" });
  pen.stroke(frame);
  pen.fill(pathOf(corners([state.lightness]).map((corner) => camera.project(corner)), true));
  [1, 3, 4].forEach((end, i) => write(pen, space.names[space.order[i]], along(box[0], [0.5, box[end]], [-0.5, box[0]])));

  const radii = ({ axes, directions }) => directions.map((direction, i) => along([0, 0, 0], [axes[i], direction]));
  shapes.forEach((shape, label) => {
    const [u, v, w] = radii(shape);
    Object.assign(pen, { strokeStyle: `${terms[label].color}90`, fillStyle: `${terms[label].color}10`, lineWidth: 1 });
    for (const ring of [[u, v], [v, w], [w, u]].map((pair) => ellipse(camera, shape.center, ...pair))) {
      pen.fill(ring);
      pen.stroke(ring);
    }
  });
  drawCloud(pen, camera, () => true);

  const shape = shapes[chosen];
  const pole = shape.axes.indexOf(Math.max(...shape.axes));
  const [w, u, v] = [0, 1, 2].map((i) => radii(shape)[(pole + i) % 3]);
  const mesh = new Path2D();
  for (const [c, s] of CIRCLE.filter((_, i) => i < 32 && i % 4 === 0)) {
    const scaled = (radius) => along([0, 0, 0], [s, radius]);
    mesh.addPath(ellipse(camera, along(shape.center, [c, w]), scaled(u), scaled(v)));
  }
  for (const radius of [u, v]) mesh.addPath(ellipse(camera, shape.center, w, radius));
  outline(pen, mesh, terms[chosen].color, 1.5);

  const tag = tagger(pen, width, height);
  for (const label of [chosen, ...terms.keys()]) {
    const [x, y] = camera.project(terms[label].place);
    [0, -16, 16, -32, 32].some((offset) => tag(terms[label].name, x, y + offset));
  }
  drawPointed(pen, camera, tag);
}
