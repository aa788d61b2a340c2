// Showing a raster of labels: each in its term's display colour, with its name written on it.

import { resize } from "./canvas.js";

const buffers = new WeakMap();

/** A label for each pixel, from pairs of a label and the length of its run. */
export function fromRuns(runs, width, height) {
  const data = new Uint8Array(width * height);
  for (let i = 0, at = 0; i < runs.length; i += 2) {
    for (const end = at + runs[i + 1]; at < end; at++) data[at] = runs[i];
  }
  return { width, height, data };
}

/** Fill `canvas`, pixel for pixel. Unlabelled pixels, and all but the term `alone`, are clear. */
export function paintLabels(canvas, { width, height, data }, terms, alone = null) {
  const palette = new Uint32Array(256);
  const bytes = new Uint8Array(palette.buffer);
  terms.forEach(({ color }, label) => {
    const channels = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
    if (alone === null || alone === label) bytes.set([...channels, 255], 4 * label);
  });
  resize(canvas, width, height);
  let image = buffers.get(canvas);
  if (image?.width !== width || image.height !== height) buffers.set(canvas, (image = new ImageData(width, height)));
  const pixels = new Uint32Array(image.data.buffer);
  for (let i = 0; i < data.length; i++) pixels[i] = palette[data[i]];
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/**
 * For each label, the place deepest inside it, as fractions of the raster; the deepest first.
 * A two-pass city-block distance transform (Rosenfeld and Pfaltz, 1966) on a coarse grid.
 */
export function anchors({ width, height, data }) {
  const step = Math.ceil(Math.max(width, height) / 96);
  const columns = Math.ceil(width / step);
  const rows = Math.ceil(height / step);
  const grid = new Uint8Array(columns * rows).map(
    (_, i) => data[Math.floor(i / columns) * step * width + (i % columns) * step],
  );
  const depth = new Uint8Array(grid.length);
  const via = (i, other, inside) => (inside && grid[other] === grid[i] ? depth[other] + 1 : 1);
  for (let i = 0; i < grid.length; i++) {
    depth[i] = Math.min(via(i, i - 1, i % columns > 0), via(i, i - columns, true));
  }
  const best = new Map();
  for (let i = grid.length - 1; i >= 0; i--) {
    depth[i] = Math.min(depth[i], via(i, i + 1, (i + 1) % columns > 0), via(i, i + columns, true));
    if (depth[i] > (best.get(grid[i])?.depth ?? 0)) {
      const x = ((i % columns) * step + 0.5) / width;
      best.set(grid[i], { label: grid[i], depth: depth[i], x, y: (Math.floor(i / columns) * step + 0.5) / height });
    }
  }
  best.delete(255);
  return [...best.values()].sort((a, b) => b.depth - a.depth);
}
