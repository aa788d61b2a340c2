// Making elements. Text only ever enters the page as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function swatch(color) {
  const made = element("span", { className: "swatch" });
  made.style.background = color;
  return made;
}

/** A term's colour and, always, its name. */
export const termTag = ({ name, color }) =>
  element("span", { className: "term" }, swatch(color), element("bdi", {}, name));

export const quiet = (text) => element("span", { className: "quiet" }, text);
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

let timer;

/** Show a message for a while, or with `Infinity` for good. */
export function notify(text, { problem = false, seconds = problem ? 9 : 4 } = {}) {
  const notice = byId("notice");
  notice.textContent = text;
  notice.classList.toggle("problem", problem);
  clearTimeout(timer);
  if (seconds < Infinity) timer = setTimeout(() => notice.replaceChildren(), 1000 * seconds);
}

/** The step that an arrow key stands for, or undefined. */
export const arrow = (event) =>
  ({ ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] })[event.key];
