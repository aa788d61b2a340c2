// Play, pause and seek.

import { send, sendLatest } from "./connection.js";
import { arrow, byId, clamp, notify } from "./dom.js";
import { state, watch } from "./state.js";

const seek = byId("seek");
const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, "0")}`;
let held = false;

export const togglePlay = () => state.source.still || send("play", { playing: !state.playback.playing });

byId("play").onclick = togglePlay;
seek.onpointerdown = () => (held = true);
seek.onpointerup = seek.onpointercancel = () => (held = false);
seek.oninput = () => sendLatest("seek", { time: seek.valueAsNumber });
seek.onkeydown = (event) => {
  const [step] = arrow(event) ?? [];
  if (!step) return;
  event.preventDefault();
  const seconds = event.shiftKey ? 1 : 1 / state.source.rate;
  sendLatest("seek", { time: clamp(state.playback.time + step * seconds, 0, state.playback.duration) });
};

watch("source playback", () => {
  const { source, playback } = state;
  byId("transport").hidden = source.still;
  byId("play").textContent = playback.playing ? "Pause" : "Play";
  byId("time").textContent = source.live ? "Live" : `${clock(playback.time)} / ${clock(playback.duration)}`;
  seek.hidden = source.live;
  seek.max = playback.duration;
  seek.ariaValueText = clock(playback.time);
  if (!held) seek.value = playback.time;
});
watch("problem", () => state.problem && notify(state.problem, { problem: true }));
