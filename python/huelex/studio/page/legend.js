// The terms with their shares. A click shows one alone.

import { byId, element, percent, termTag } from "./dom.js";
import { state, update, watch } from "./state.js";

const legend = byId("legend");

watch("terms", () => {
  const buttons = state.terms.map((term, label) => {
    const onclick = () => update({ alone: state.alone === label ? null : label, chosen: label });
    const share = element("span", { className: "figure" });
    return element("button", { onclick, title: `Show ${term.name} alone` }, termTag(term), share);
  });
  legend.replaceChildren(...buttons);
});

watch("terms shares alone", () => {
  [...legend.children].forEach((button, label) => {
    button.ariaPressed = state.alone === label;
    button.lastChild.textContent = percent(state.shares[label]);
  });
});
