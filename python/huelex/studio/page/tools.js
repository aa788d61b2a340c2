// Pointing, brushing, boxing and picking a grey, by pointer or by keyboard.

import { send, sendLatest } from "./connection.js";
import { arrow, byId, clamp, notify } from "./dom.js";
import { brushRadius, panes } from "./stage.js";
import { state, update, watch } from "./state.js";

const HINTS = { box: "Drag a box around an object.", grey: "Click something that is really grey or white." };
const KEY_STEPS = 60; // Presses of an arrow key that cross the picture.

function pointAt(x, y) {
  const cursor = [clamp(x, 0, state.source.width - 0.5), clamp(y, 0, state.source.height - 0.5)];
  const { sketch } = state;
  sketch?.points?.push(cursor);
  sketch?.box?.splice(2, 2, ...cursor);
  update({ cursor });
  sendLatest("point", { x: cursor[0], y: cursor[1] });
}

function begin() {
  if (state.playback.playing) send("play", { playing: false });
  const { cursor, tool } = state;
  const brush = { points: [cursor], radius: brushRadius(), term: null };
  update({ sketch: tool === "brush" ? brush : { box: [...cursor, ...cursor] } });
}

async function finish() {
  const { sketch, tool } = state;
  if (!sketch) return;
  // The sketch stays on show, but grows no more, until the server's own takes its place.
  state.sketch = null;
  if (sketch.points) return send("brush", { points: sketch.points, radius: sketch.radius });
  const [x0, y0, x1, y1] = sketch.box;
  const box = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)].map(Math.round);
  const click = box[2] - box[0] < 3 || box[3] - box[1] < 3;
  if (tool === "box") await send("describe", { box: click ? null : box });
  else if (await send("pick_grey", { box: click ? box.map((edge, i) => edge + (i < 2 ? -3 : 3)) : box })) {
    notify("The light is set. Every name now allows for it.");
  }
  update({ sketch: state.sketch });
}

for (const pane of panes) {
  const follow = (event) => {
    const { left, top, width } = pane.getBoundingClientRect();
    const scale = state.source.width / width;
    pointAt(scale * (event.clientX - left), scale * (event.clientY - top));
  };
  pane.onpointermove = follow;
  pane.onpointerdown = (event) => {
    if (event.button !== 0) return;
    pane.setPointerCapture(event.pointerId);
    follow(event);
    begin();
  };
  pane.onpointerup = finish;
  pane.onpointercancel = () => update({ sketch: null });
  pane.onpointerleave = () => state.sketch || update({ cursor: null });
}

byId("stage").onkeydown = (event) => {
  const { width, height } = state.source;
  const [x, y] = state.cursor ?? state.pixel?.at ?? [width / 2, height / 2];
  const step = arrow(event);
  if (step) {
    const stride = event.shiftKey ? 1 : Math.ceil(Math.max(width, height) / KEY_STEPS);
    pointAt(x + stride * step[0], y + stride * step[1]);
  } else if (event.key === "Enter") {
    const firstCorner = state.tool === "box" && !state.sketch;
    pointAt(x, y);
    if (!state.sketch) begin();
    if (!firstCorner) finish();
  } else if (event.key === "Escape") {
    update({ sketch: null });
    send("describe", { box: null });
  } else return;
  event.preventDefault();
};

export function chooseTool(tool) {
  update({ tool, sketch: null });
  if (HINTS[tool]) notify(HINTS[tool]);
}

byId("tool").onchange = ({ target }) => chooseTool(target.value);
byId("mode").onchange = ({ target }) => update({ mode: target.value });
watch("tool", () => {
  byId("tool").querySelector(`[value=${state.tool}]`).checked = true;
  byId("brush-options").hidden = state.tool !== "brush";
  byId("light-options").hidden = state.tool !== "grey";
});
