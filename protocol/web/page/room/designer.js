// The designer's loop: tells of a saved catalog or its errors, and restarts the room on it.

import { fetchRooms, fetchServer, messageOf, poll, restartRoom } from "../api.js";
import { find, part, setNotice, setShown } from "../dom.js";
import { onKey } from "../parts/keys.js";

/** @import { Client } from "../../lib/ledger.js" */

const POLL_MS = 200;
const FAILURE_SHOWN_MS = 5000;

/** @param {string} room @param {Client} client @param {AbortSignal} signal */
export function mountDesignerLoop(room, client, signal) {
  const [restart, notice, errors] = [find("restart", HTMLButtonElement), part("catalog-notice"), part("catalog-error")];
  let failure = { text: "", until: 0 };
  let canRestart = true;
  // What a server allows can change only while the client is away from it.
  signal.addEventListener("abort", client.on("status", () => canRestart = true));

  restart.addEventListener("click", async () => {
    restart.disabled = true;
    await restartRoom(room).catch((error) => {
      failure = { text: `The room was not restarted: ${messageOf(error)}`, until: Date.now() + FAILURE_SHOWN_MS };
    });
    restart.disabled = false;
  });
  onKey(signal, (key) => {
    if (key !== "Shift+KeyR" || restart.hidden) return false;
    restart.click();
    return true;
  });

  poll(POLL_MS, signal, async () => {
    if (!canRestart || client.status !== "live") return;
    const answers = await Promise.all([fetchServer(), fetchRooms()]).catch(() => null);
    if (!answers) return;
    const [server, rooms] = answers;
    canRestart = server.can_restart ?? false;
    const running = rooms.find(({ name }) => name === room)?.catalog;
    const changed = canRestart && running !== undefined && running !== server.catalog;
    setShown(restart, canRestart);
    setShown(part("why-open"), canRestart);
    setShown(notice, changed);
    restart.classList.toggle("primary", changed);
    const broken = server.catalog_error &&
      `The saved catalog has errors, so the last good one stays.\n\n${server.catalog_error}`;
    setNotice(errors, Date.now() < failure.until ? failure.text : broken || "");
  });
}
