// An orthographic view of the lexicon's space. Lightness points up, or in a slice at the viewer.

export const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

/** `from`, plus each [amount, direction]. */
export const along = (from, ...steps) =>
  from.map((value, i) => steps.reduce((sum, [amount, direction]) => sum + amount * direction[i], value));

export class Camera {
  constructor({ order, scale }, yaw, pitch) {
    const native = (vector) => [0, 1, 2].map((axis) => vector[order.indexOf(axis)]);
    const [cy, sy, cp, sp] = [Math.cos(yaw), Math.sin(yaw), Math.cos(pitch), Math.sin(pitch)];
    this.scale = scale;
    this.right = native([cy, sy, 0]);
    this.down = native([sp * sy, -sp * cy, -cp]);
    this.towards = native([cp * sy, -cp * cy, sp]);
    this.zoom = 1;
    this.origin = [0, 0];
  }

  /** Zoom and shift so that `points` fill a canvas of this size. */
  fit(points, width, height, margin) {
    const seen = points.map((point) => this.project(point));
    const [low, high] = [Math.min, Math.max].map((pick) => [0, 1].map((i) => pick(...seen.map((p) => p[i]))));
    this.zoom = Math.min((width - 2 * margin) / (high[0] - low[0]), (height - 2 * margin) / (high[1] - low[1]));
    this.origin = [width, height].map((size, i) => (size - this.zoom * (low[i] + high[i])) / 2);
    return this;
  }

  /** Enlarge by `factor`, and keep `point` where it is. */
  magnify(factor, point) {
    this.origin = along(this.origin, [1 - factor, this.span(point)]);
    this.zoom *= factor;
    return this;
  }

  /** A vector of the space, in pixels. */
  span(vector) {
    const scaled = vector.map((value, i) => value * this.scale[i] * this.zoom);
    return [dot(scaled, this.right), dot(scaled, this.down)];
  }

  /** A point of the space, on the canvas. */
  project(point) {
    return along(this.origin, [1, this.span(point)]);
  }

  /** The vector in the plane of the screen that spans these pixels. */
  lift([x, y]) {
    return this.scale.map((scale, i) => (x * this.right[i] + y * this.down[i]) / scale / this.zoom);
  }
}
