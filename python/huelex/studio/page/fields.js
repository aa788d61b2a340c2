// The chosen term's parameters as numbers.

import { sendLatest } from "./connection.js";
import { byId, element, quiet } from "./dom.js";
import { state, watch } from "./state.js";

const DEGREE = Math.PI / 180;
const ROWS = [["center", "Centre", 1], ["axes", "Semi-axes", 1], ["angles", "Angles, °", DEGREE]];
const shape = () => state.shapes[state.chosen];
const tidy = (value) => Number(value.toPrecision(Math.abs(value) < 100 ? 3 : 4));
const refreshers = [];
let gesture;

/** The changes from one call to the next are undone together. */
export function newGesture() {
  gesture = crypto.randomUUID();
}

export function reshape(command, values) {
  sendLatest(command, { term: state.terms[state.chosen].name, gesture, ...values });
}

function numberField(ariaLabel, read, write) {
  const input = element("input", { type: "number", step: "any", ariaLabel });
  input.onchange = () => {
    newGesture();
    if (Number.isFinite(input.valueAsNumber)) reshape("edit", write(input.valueAsNumber));
    else input.value = tidy(read());
  };
  refreshers.push(() => (input.value = tidy(read())));
  return input;
}

for (const [field, title, unit] of ROWS) {
  const inputs = [0, 1, 2].map((i) =>
    numberField(
      `${title} ${i + 1}`,
      () => shape()[field][i] / unit,
      (value) => ({ [field]: shape()[field].with(i, value * unit) }),
    ),
  );
  byId("fields").append(quiet(title), ...inputs);
}

const slider = element("input", { type: "range", min: -2, max: 0.5, step: 0.01, ariaLabel: "Steepness, by slider" });
slider.onpointerdown = slider.onfocus = newGesture;
slider.oninput = () => reshape("edit", { steepness: 10 ** slider.valueAsNumber });
refreshers.push(() => (slider.value = Math.log10(shape().steepness)));
byId("fields").append(
  quiet("Steepness"),
  numberField("Steepness", () => shape().steepness, (steepness) => ({ steepness })),
  slider,
);

watch("shapes chosen refusals", () => refreshers.forEach((refresh) => refresh()));
