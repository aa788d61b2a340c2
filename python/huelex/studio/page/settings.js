// The switches for the lexicon, context, detector and light, and undo and redo.

import { send } from "./connection.js";
import { byId } from "./dom.js";
import { chooseFile } from "./files.js";
import { state, watch } from "./state.js";

const menu = byId("lexicon");

menu.onchange = () => {
  const { value } = menu;
  showLexicons();
  if (value === "file") chooseFile("lexicon");
  else if (value) send("use_lexicon", { name: value });
};
for (const name of ["context", "detector"]) byId(name).onchange = ({ target }) => send(`use_${name}`, { on: target.checked });
for (const name of ["undo", "redo"]) byId(name).onclick = () => send(name);
byId("estimate-light").onclick = () => send("estimate_light");
byId("clear-light").onclick = () => send("clear_light");

function showLexicons() {
  const { lexicon, shipped } = state.settings;
  menu.replaceChildren(
    ...(shipped.includes(lexicon) ? [] : [new Option(lexicon, "", true, true)]),
    ...shipped.map((name) => new Option(name, name, false, name === lexicon)),
    new Option("Open a file…", "file"),
  );
}

watch("settings refusals", () => {
  const { context, detector, light } = state.settings;
  showLexicons();
  byId("context").checked = context;
  byId("detector").checked = detector;
  byId("clear-light").hidden = !light;
});
watch("history", () => {
  for (const [name, action] of Object.entries(state.history)) {
    Object.assign(byId(name), { disabled: !action, title: action ? `${byId(name).textContent}: ${action}` : "" });
  }
});
watch("source", () => {
  const { name, width, height } = state.source;
  byId("source-name").textContent = `${name} · ${width} × ${height}`;
  document.title = `${name} · huelex studio`;
});
