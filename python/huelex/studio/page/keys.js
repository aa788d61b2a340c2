// Shortcuts that work anywhere on the page.

import { send } from "./connection.js";
import { byId } from "./dom.js";
import { state } from "./state.js";
import { chooseTool } from "./tools.js";
import { togglePlay } from "./transport.js";

const TOOLS = { b: "brush", d: "box", l: "grey" };

byId("show-keys").onclick = () => byId("keys").showModal();

document.onkeydown = (event) => {
  const { target } = event;
  if (!state.terms || event.altKey || target.matches("[type=text], dialog *")) return;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    send(key === "y" || event.shiftKey ? "redo" : "undo"); // The buttons lag behind the history.
  } else if (target.matches("select, [type=number]")) return;
  else if (key === " " && !target.matches("button, [type=checkbox]")) togglePlay();
  else if (key === "?") byId("keys").showModal();
  else if (TOOLS[key]) chooseTool(TOOLS[key]);
  else return;
  event.preventDefault();
};
