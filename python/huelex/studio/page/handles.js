// The handles of the chosen ellipsoid: where they are, and the edit that dragging each one makes.

import { along, dot } from "./camera.js";
import { outline, pathOf } from "./canvas.js";

const TURN_REACH = 42;
// An axis that points this nearly at the viewer cannot be dragged with any precision.
const MIN_FORESHORTENING = 0.3;
const MIN_STRETCH = 0.05;

/** Each axis's direction, towards the end that is nearer the middle of the gamut. */
export function inwardAxes({ center, directions }, { low, high }) {
  const inwards = center.map((value, i) => (low[i] + high[i]) / 2 - value);
  return directions.map((direction) => along([0, 0, 0], [dot(direction, inwards) < 0 ? -1 : 1, direction]));
}

/** Each handle has a `kind`, a place `at`, and `drag(shift)`, which gives a command and its values. */
export function handlesOf(shape, space, camera) {
  const middle = camera.project(shape.center);
  const move = (shift) => ["edit", { center: along(shape.center, [1, camera.lift(shift)]) }];
  const handles = [{ kind: "move", at: middle, drag: move }];
  let longest = [1, 0];
  inwardAxes(shape, space).forEach((direction, axis) => {
    const unit = camera.span(direction);
    const whole = camera.zoom * Math.hypot(...direction.map((value, i) => value * space.scale[i]));
    if (Math.hypot(...unit) < MIN_FORESHORTENING * whole) return;
    const length = shape.axes[axis];
    const drag = (shift) => {
      const stretched = Math.max(MIN_STRETCH * length, length + dot(shift, unit) / dot(unit, unit));
      return ["edit", { axes: shape.axes.with(axis, stretched) }];
    };
    const arm = along([0, 0], [length, unit]);
    if (Math.hypot(...arm) > Math.hypot(...longest)) longest = arm;
    handles.push({ kind: "stretch", at: along(middle, [1, arm]), drag });
  });
  const arm = along([0, 0], [-TURN_REACH / Math.hypot(...longest), longest]);
  const turn = ([x, y]) => {
    const angle = Math.atan2(arm[1], arm[0]) - Math.atan2(arm[1] + y, arm[0] + x);
    return ["turn", { angles: shape.angles, by: along([0, 0, 0], [angle, camera.towards]) }];
  };
  return [...handles, { kind: "turn", at: along(middle, [1, arm]), drag: turn }];
}

export function drawHandles(pen, handles) {
  for (const { at } of handles.slice(1)) outline(pen, pathOf([handles[0].at, at]), "#fffb", 1);
  for (const { kind, at } of handles.toReversed()) {
    const [x, y] = at;
    const path = kind === "turn" ? pathOf([[x - 7, y], [x, y - 7], [x + 7, y], [x, y + 7]], true) : new Path2D();
    if (kind === "move") path.arc(x, y, 6.5, 0, 2 * Math.PI);
    if (kind === "stretch") path.rect(x - 4.5, y - 4.5, 9, 9);
    outline(pen, path);
    pen.fillStyle = "#fff";
    pen.fill(path);
  }
}
