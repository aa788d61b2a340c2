// What the library says of the pixel pointed at, and of the box.

import { byId, element, percent, quiet, swatch, termTag } from "./dom.js";
import { state, termNamed, watch } from "./state.js";

function verdict(color, term, detail) {
  const words = element("div", {}, element("strong", {}, term ?? "no name"), quiet(detail));
  return element("div", { className: "verdict", title: detail }, swatch(color), words);
}

function bar([name, value]) {
  const figure = element("span", { className: "figure" }, percent(value));
  return element("div", { className: "bar" }, termTag(termNamed(name)), element("meter", { value, ariaLabel: name }), figure);
}

watch("pixel terms settings", () => {
  const { pixel, space } = state;
  if (!pixel) return byId("pixel").replaceChildren(quiet("Point at a pixel to see how far it belongs to each term."));
  const place = pixel.place?.map((value, axis) => `${space.names[axis]} ${value.toFixed(space.decimals[axis])}`);
  byId("pixel").replaceChildren(
    verdict(pixel.color, pixel.term, pixel.color + (state.settings.light ? ` → ${pixel.corrected}` : "")),
    ...pixel.memberships.map(bar),
    quiet(place?.join(" · ") ?? "Transparent"),
  );
});

watch("region terms", () => {
  const { region } = state;
  if (!region) return byId("region").replaceChildren(quiet("Use “Describe a box” to get the colour of a whole object."));
  byId("region").replaceChildren(
    verdict(region.color, region.term, `box, ${percent(region.confidence)} sure`),
    ...region.palette.map(bar),
    quiet(region.runner_up ? `Runner-up: ${region.runner_up}` : ""),
  );
});
