// Giving the brushed pixels a term.

import { send } from "./connection.js";
import { byId, element, notify, percent, termTag } from "./dom.js";
import { state, update, watch } from "./state.js";
import { chooseTool } from "./tools.js";

const ADVICE = "They are too far from it, or too like another term's. Undo, and try a new name or set the light.";
const IN_CONTEXT = "Teaching goes by each pixel's own colour, and context overrules it here. Switch context off.";

async function teach(term) {
  if (!state.brushed.waiting) chooseTool("brush");
  if (!(await send("teach", { term }))) return;
  const { taught, agreement } = state.brushed;
  byId("new-term").value = "";
  update({ chosen: state.terms.findIndex(({ name }) => name === taught) });
  const share = agreement.find(([name]) => name === taught)?.[1] ?? 0;
  if (share >= 0.5) notify(`${percent(share)} of what you brushed as “${taught}” now has that name.`);
  else if (state.settings.context) notify(`Only ${percent(share)} of the strokes became “${taught}”. ${IN_CONTEXT}`, { problem: true });
  else notify(`Only ${percent(share)} of the strokes became “${taught}”. ${ADVICE}`, { problem: true });
}

byId("teach-new").onsubmit = (event) => {
  event.preventDefault();
  teach(byId("new-term").value);
};
byId("clear-strokes").onclick = () => send("clear_strokes");

watch("terms", () => {
  const button = (term) => element("button", { onclick: () => teach(term.name) }, termTag(term));
  const list = byId("teach-terms");
  const focused = [...list.children].indexOf(document.activeElement);
  list.replaceChildren(...state.terms.map(button));
  list.children[focused]?.focus();
});

watch("brushed", () => {
  const { waiting, count } = state.brushed;
  [...byId("steps").children].forEach((step, i) => (step.ariaCurrent = i === Number(waiting) ? "step" : null));
  byId("teach").classList.toggle("waiting", waiting);
  byId("clear-strokes").disabled = !count;
});
