// Drawing that the picture, the chart and the ellipsoids share.

export const FONT = "11px system-ui, sans-serif";

/** A cleared context that draws in CSS pixels, at the screen's resolution. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  resize(canvas, Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio));
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.lineJoin = pen.lineCap = "round";
  return { pen, width, height };
}

export function resize(canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

export function pathOf(points, closed = false) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  if (closed) path.closePath();
  return path;
}

/** A line with a dark edge, which shows on any colour. */
export function outline(pen, path, color = "#fff", width = 1.5) {
  for (const [style, size] of [["#000a", width + 2], [color, width]]) {
    Object.assign(pen, { strokeStyle: style, lineWidth: size });
    pen.stroke(path);
  }
}

/** Returns a function that writes a tag at x, y, unless that would cover an earlier one. */
export function tagger(pen, width, height) {
  const taken = [];
  return (text, x, y) => {
    Object.assign(pen, { font: FONT, textAlign: "center", textBaseline: "middle" });
    const half = Math.min(pen.measureText(text).width / 2 + 4, width / 2);
    x = Math.min(width - half, Math.max(half, x));
    y = Math.min(height - 8, Math.max(8, y));
    if (taken.some(([u, v, other]) => Math.abs(u - x) < half + other && Math.abs(v - y) < 15)) return false;
    taken.push([x, y, half]);
    pen.fillStyle = "#000b";
    pen.beginPath();
    pen.roundRect(x - half, y - 7.5, 2 * half, 15, 4);
    pen.fill();
    pen.fillStyle = "#fff";
    pen.fillText(text, x, y + 0.5, 2 * half);
    return true;
  };
}
