// Opening files, and keeping the result.

import { byId, notify } from "./dom.js";
import { state, watch } from "./state.js";

/** `kind` is "source", "lexicon" or "light". */
async function upload(kind, file) {
  const limit = state.limits[kind];
  if (file.size > limit) {
    return notify(`${file.name} is over the limit of ${limit / 2 ** 20} MB for an upload.`, { problem: true });
  }
  notify(`Opening ${file.name}…`, { seconds: Infinity });
  try {
    const response = await fetch(`upload/${kind}?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
    notify(response.ok ? `Opened ${file.name}.` : await response.text(), { problem: !response.ok });
  } catch {
    notify(`${file.name} could not be sent to the studio.`, { problem: true });
  }
}

export function chooseFile(kind) {
  const input = Object.assign(byId("file"), { value: "" });
  input.onchange = () => input.files.length && upload(kind, input.files[0]);
  input.click();
}

byId("open").onclick = () => chooseFile("source");
byId("open-light").onclick = () => chooseFile("light");
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  const [file] = event.dataTransfer.files;
  if (file) upload(!/\.json$/i.test(file.name) ? "source" : /^light\b/i.test(file.name) ? "light" : "lexicon", file);
};

byId("show-keep").onclick = () => byId("keep").showModal();
for (const name of ["command", "python"]) {
  const button = byId(`copy-${name}`);
  button.onclick = async () => {
    getSelection().selectAllChildren(byId(name));
    button.textContent = await navigator.clipboard.writeText(state.usage[name]).then(() => "Copied", () => "Press Ctrl+C");
  };
  button.onblur = () => (button.textContent = "Copy");
  watch("usage", () => (byId(name).textContent = state.usage[name]));
}
watch("settings", () => (byId("download-light").hidden = !state.settings.light));
