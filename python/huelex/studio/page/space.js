// The view of the ellipsoids: its camera, and dragging in it.

import { along, Camera } from "./camera.js";
import { surface } from "./canvas.js";
import { sendLatest } from "./connection.js";
import { arrow, byId, clamp } from "./dom.js";
import { corners, drawSlice, drawSolid, sectionPath } from "./ellipsoids.js";
import { newGesture, reshape } from "./fields.js";
import { drawHandles, handlesOf, inwardAxes } from "./handles.js";
import { state, update, watch } from "./state.js";

const GRIP = 14; // How near a handle the pointer must be.
const KEY_STEP = 3;
const MARGIN = 16;
const canvas = byId("space");
let orbit = [0.6, 0.4];
let magnification = 1;
let camera;
let drag = null;

const sliced = () => state.projection === "slice";
export const handles = () => handlesOf(state.shapes[state.chosen], state.space, camera);

/** A camera that shows the gamut and the handles, which may lie far outside it. */
function aim(width, height) {
  const shape = state.shapes[state.chosen];
  const ends = inwardAxes(shape, state.space).map((direction, i) => along(shape.center, [shape.axes[i], direction]));
  const view = () => new Camera(state.space, ...(sliced() ? [0, Math.PI / 2] : orbit));
  // A thin slice is not enlarged to fill the canvas.
  const least = corners([state.lightness]).map((corner) => along([0, 0, 0], [0.4, corner]));
  const points = [...(sliced() ? [...state.gamut, ...least] : corners([0, 100])), shape.center, ...ends];
  const trial = view().fit(points, width, height, MARGIN);
  const turn = handlesOf(shape, state.space, trial).at(-1).at;
  const reach = along(shape.center, [1.2, trial.lift(along(turn, [-1, trial.project(shape.center)]))]);
  return view().fit([...points, reach], width, height, MARGIN).magnify(magnification, shape.center);
}

function draw() {
  const target = surface(canvas);
  // While a handle is held, the view stays still under the pointer.
  if (!drag?.handle) camera = aim(target.width, target.height);
  (sliced() ? drawSlice : drawSolid)(target, camera);
  drawHandles(target.pen, handles());
}

function isInside(label, [x, y]) {
  const path = sliced() && sectionPath(camera, label);
  return Boolean(path) && canvas.getContext("2d").isPointInPath(path, x * devicePixelRatio, y * devicePixelRatio);
}

function handleAt(point) {
  const distance = ({ at }) => Math.hypot(at[0] - point[0], at[1] - point[1]);
  const all = handles();
  const [nearest] = all.toSorted((a, b) => distance(a) - distance(b));
  if (distance(nearest) < GRIP) return nearest;
  return isInside(state.chosen, point) ? all[0] : null;
}

function turnView([yaw, pitch], [x, y]) {
  orbit = [yaw - x / 120, clamp(pitch + y / 120, -1.5, 1.5)];
  draw();
}

function magnify(factor) {
  magnification = clamp(magnification * factor, 1, 8);
  draw();
}

canvas.onwheel = (event) => {
  event.preventDefault();
  magnify(event.deltaY < 0 ? 1.1 : 1 / 1.1);
};

canvas.onpointerdown = (event) => {
  if (event.button !== 0) return;
  const from = [event.offsetX, event.offsetY];
  const under = state.terms.findIndex((_, label) => isInside(label, from));
  const handle = handleAt(from);
  if (!handle && under >= 0) return update({ chosen: under });
  canvas.setPointerCapture(event.pointerId);
  newGesture();
  drag = { from, handle, orbit };
};

canvas.onpointermove = ({ offsetX, offsetY }) => {
  if (!camera) return;
  if (!drag) return (canvas.style.cursor = handleAt([offsetX, offsetY]) ? "move" : sliced() ? "" : "grab");
  const shift = along([offsetX, offsetY], [-1, drag.from]);
  if (drag.handle) reshape(...drag.handle.drag(shift));
  else if (!sliced()) turnView(drag.orbit, shift);
};

canvas.onpointerup = canvas.onpointercancel = () => {
  drag = null;
  draw();
};

canvas.onkeydown = (event) => {
  const step = arrow(event);
  if (["+", "=", "-"].includes(event.key) && !event.ctrlKey && !event.metaKey) magnify(event.key === "-" ? 0.8 : 1.25);
  if (!step) return;
  event.preventDefault();
  if (event.shiftKey) return turnView(orbit, along([0, 0], [15, step]));
  if (!event.repeat) newGesture();
  reshape(...handles()[0].drag(along([0, 0], [KEY_STEP, step])));
};

byId("projection").onchange = ({ target }) => update({ projection: target.value });
byId("lightness").oninput = ({ target }) => sendLatest("cut", { lightness: target.valueAsNumber });

// Choosing a term that the slice misses moves the slice to it.
let lastChosen;
watch("chosen", () => {
  const { chosen, sections, terms, space } = state;
  if (chosen !== lastChosen && !sections[chosen]) {
    sendLatest("cut", { lightness: clamp(terms[chosen].place[space.order[2]], 10, 92) });
  }
  lastChosen = chosen;
});
watch("lightness", () => (byId("lightness-value").textContent = byId("lightness").value = Math.round(state.lightness)));
watch("shapes terms slice sections cloud pixel chosen projection spaceSize", draw);
new ResizeObserver(([{ contentRect }]) => update({ spaceSize: contentRect })).observe(canvas);
