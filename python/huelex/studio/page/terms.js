// Choosing, adding, renaming and dropping terms.

import { send } from "./connection.js";
import { byId, notify } from "./dom.js";
import { state, update, watch } from "./state.js";

const chosen = () => state.terms[state.chosen];

function askFor(title, { name, color }, accept) {
  byId("naming-title").textContent = title;
  byId("naming-name").value = name;
  byId("naming-color").value = color;
  byId("naming-form").onsubmit = (event) => {
    event.preventDefault();
    byId("naming").close();
    accept({ name: byId("naming-name").value, color: byId("naming-color").value });
  };
  byId("naming").showModal();
  byId("naming-name").select();
}

byId("naming-cancel").onclick = () => byId("naming").close();
byId("term").onchange = ({ target }) => update({ chosen: target.selectedIndex });
byId("add").onclick = () =>
  askFor("Add a term around a colour", { name: "", color: state.pixel?.color ?? "#008080" }, (values) => send("add", values));
byId("rename").onclick = () =>
  askFor(`Rename “${chosen().name}”`, chosen(), (values) => send("rename", { term: chosen().name, ...values }));
byId("drop").onclick = async () => {
  const { name } = chosen();
  if (await send("drop", { term: name })) notify(`Dropped “${name}”. Undo brings it back.`);
};

watch("terms", () => byId("term").replaceChildren(...state.terms.map(({ name }) => new Option(name))));
watch("terms chosen", () => (byId("term").selectedIndex = state.chosen));
