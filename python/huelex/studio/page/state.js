// What the page knows: the parts that the server sends (see _view.py), and the user's choices.

export const state = {
  tool: "brush",
  mode: "side",
  projection: "slice",
  chosen: 0, // The term being edited.
  alone: null, // The term shown alone.
  cursor: null, // The pixel pointed at.
  sketch: null, // The stroke or box being drawn.
};

const watchers = [];
let ready = false;

/** Call `draw` whenever one of the parts named in `names` changes. */
export function watch(names, draw) {
  watchers.push([names.split(" "), draw]);
}

export function update(parts) {
  if (parts.terms) parts = { ...followTerms(parts.terms), ...parts };
  Object.assign(state, parts);
  const first = !ready && Boolean(state.terms);
  ready ||= first;
  if (first) state.chosen = commonestInSlice();
  for (const [names, draw] of ready ? watchers : []) {
    if (first || names.some((name) => name in parts)) draw();
  }
}

function commonestInSlice() {
  const shares = state.shares.map((share, label) => (state.sections[label] ? share : -1));
  return shares.indexOf(Math.max(...shares));
}

/** Keep the choices on their terms as terms come and go, and choose one that was just added. */
function followTerms(terms) {
  const old = state.terms ?? [];
  const find = (index) => {
    const found = terms.findIndex((term) => term.name === old[index]?.name);
    return found < 0 && terms.length === old.length ? index : found;
  };
  const added = terms.length === old.length + 1 && old.every((term, i) => term.name === terms[i].name);
  const alone = state.alone === null ? -1 : find(state.alone);
  return {
    chosen: added ? old.length : Math.max(0, find(state.chosen)),
    alone: alone < 0 ? null : alone,
  };
}

export const termNamed = (name) => state.terms.find((term) => term.name === name);
