// The socket: commands go out as JSON, and the parts of the view that changed come back.

import { notify } from "./dom.js";
import { fromRuns } from "./labels.js";
import { state, update } from "./state.js";

let socket;
let sent = 0;
let answered = -1;
const waiting = new Map();
const callbacks = new Map();

export function connect() {
  socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
  socket.binaryType = "arraybuffer";
  let queue = Promise.resolve();
  socket.onmessage = ({ data }) => (queue = queue.then(() => receive(data)).catch(reportError));
  socket.onclose = () =>
    notify("The studio is not answering. Reload the page, or start it again.", { problem: true, seconds: Infinity });
}

/** Send a command. The promise tells, once the page shows the outcome, whether it was accepted. */
export function send(command, values = {}) {
  flush();
  return new Promise((resolve) => callbacks.set(transmit(command, values), resolve));
}

/** Send one of a run of commands, such as a drag's. While the server is busy, only the last is kept. */
export function sendLatest(command, values) {
  waiting.set(`${command} ${values.gesture}`, [command, values]);
  if (answered === sent) flush();
}

function flush() {
  for (const [command, values] of waiting.values()) transmit(command, values);
  waiting.clear();
}

function transmit(command, values) {
  if (socket.readyState !== WebSocket.OPEN) return null;
  document.body.dataset.settled = false;
  socket.send(JSON.stringify({ command, values }));
  return ++sent;
}

async function receive(buffer) {
  socket.send("next"); // The server prepares the next view while this one is drawn.
  const length = new DataView(buffer).getUint32(0, true);
  const { parts, rasters, done, refusals } = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  let offset = 4 + length;
  for (const [name, width, height, size] of rasters) {
    const bytes = new Uint8Array(buffer, offset, size);
    parts[name] = name === "picture" ? createImageBitmap(new Blob([bytes])) : fromRuns(bytes, width, height);
    offset += size;
  }
  if (parts.picture) parts.picture = await parts.picture;
  answered = done;
  if (answered === sent) flush();
  if (parts.picture) state.picture?.close();
  update(refusals.length ? { ...parts, refusals } : parts);
  for (const [, message] of refusals) notify(message, { problem: true });
  for (const [number, resolve] of callbacks) {
    if (number > done) break;
    callbacks.delete(number);
    resolve(!refusals.some(([refused]) => refused === number));
  }
  document.body.dataset.settled = answered === sent;
}
