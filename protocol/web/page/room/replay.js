// A recorded fight, with pause, speed and seek.

import { Recording } from "../../lib/ledger.js";
import { fetchReplay, messageOf } from "../api.js";
import { find, part, setAttribute, setShown, setText, showScreen } from "../dom.js";
import { clock } from "../numbers.js";
import { onKey } from "../parts/keys.js";
import { setOverlay } from "./overlay.js";
import { runRoom } from "./screen.js";
import { Session } from "./session.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const SKIP_SECONDS = 5;

/** @param {AbortSignal} signal */
export async function showReplay(signal) {
  showScreen("room-screen");
  setText(part("connection"), "Replay");
  setAttribute(part("connection"), "data-state", "replay");
  setAttribute(part("home"), "href", null);
  setOverlay("Loading the fight…");
  const onFault = (/** @type {unknown} */ error) => setOverlay("The replay cannot be played", messageOf(error));
  try {
    const recording = new Recording(await fetchReplay(signal));
    setOverlay("");
    runRoom(new Session(recording, signal), { slow: [mountControls(recording, signal)], onFault });
  } catch (error) {
    if (!signal.aborted) onFault(error);
  }
}

/** @param {Recording} recording @param {AbortSignal} signal */
function mountControls(recording, signal) {
  const [pause, time] = [part("replay-pause"), part("replay-time")];
  const [seek, speed] = [find("replay-seek", HTMLInputElement), find("replay-speed", HTMLSelectElement)];
  const ended = () => recording.position >= recording.duration;
  setShown(part("replay-bar"), true);
  setText(part("keys"), "Space pause · ← → skip · T next enemy · wheel zoom");

  pause.addEventListener("click", () => {
    recording.paused = !recording.paused && !ended();
    if (ended()) recording.seek(0);
  });
  speed.append(...SPEEDS.map((times) => new Option(`${times}×`, String(times), false, times === 1)));
  speed.addEventListener("change", () => recording.speed = Number(speed.value));
  seek.max = String(Math.ceil(recording.duration));
  seek.addEventListener("input", () => recording.seek(seek.valueAsNumber));
  // A key that is held down would otherwise go on to work the list.
  speed.addEventListener("keydown", (event) => {
    if (event.repeat && /^(Space|ArrowLeft|ArrowRight)$/.test(event.code)) event.preventDefault();
  });
  onKey(signal, (key) => {
    if (key === "Space") pause.click();
    else if (key === "ArrowLeft") recording.seek(recording.position - SKIP_SECONDS);
    else if (key === "ArrowRight") recording.seek(recording.position + SKIP_SECONDS);
    else return false;
    return true;
  });

  return () => {
    setText(pause, ended() ? "Again" : recording.paused ? "Play" : "Pause");
    setText(time, `${clock(recording.position)} / ${clock(recording.duration)}`);
    setAttribute(seek, "aria-valuetext", clock(recording.position));
    if (!seek.matches(":active")) seek.valueAsNumber = ended() ? Number(seek.max) : Math.floor(recording.position);
  };
}
