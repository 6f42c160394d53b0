// A room on a live server, watched or played.

import { Client } from "../../lib/ledger.js";
import { part, setAttribute, setShown, setText, showScreen } from "../dom.js";
import { follow, readLink } from "../link.js";
import { mountActions } from "../play/actions.js";
import { mountChooser } from "../play/chooser.js";
import { mountMovement } from "../play/movement.js";
import { Orders } from "../play/orders.js";
import { mountPiles } from "../play/piles.js";
import { mountPrompts } from "../play/prompts.js";
import { Verdicts } from "../play/verdicts.js";
import { rememberSeat, takeRememberedSeat } from "../storage.js";
import { whyUnsupported } from "../support.js";
import { capital } from "../text.js";
import { mountDesignerLoop } from "./designer.js";
import { setOverlay } from "./overlay.js";
import { runRoom } from "./screen.js";
import { mountSeatPicker } from "./seat-picker.js";
import { mountWhy } from "./why.js";
import { Session } from "./session.js";

/** @import { Link } from "../link.js" */

const LONGEST_HANDOVER_MS = 3000;
/** @type {Client | null} */
let handingOver = null;

const STATES = { connecting: "◌ Connecting", live: "● Live", reconnecting: "◌ Reconnecting", closed: "✕ Offline" };

/** @type {Record<string, string>} */
const ENDINGS = {
  RoomFull: "No seat is free",
  NoSuchSeat: "There is no such seat",
  CannotResume: "Your seat is gone",
  Replaced: "Your seat was taken up elsewhere",
  Unauthorized: "The server needs a valid token",
  RoomClosed: "The room has closed",
  Lost: "The server cannot be reached",
};

/** @param {Link & { room: string }} link @param {AbortSignal} signal */
export function showLiveRoom(link, signal) {
  showScreen("room-screen");
  setText(part("room-name"), link.room);
  const watch = () => follow({ room: link.room, token: link.token });
  part("try-again").addEventListener("click", () => follow(link));
  part("watch-instead").addEventListener("click", watch);
  part("leave-seat").addEventListener("click", watch);
  setShown(part("watch-instead"), Boolean(link.player));
  if (whyUnsupported()) return setOverlay("This browser cannot connect", whyUnsupported(), true);

  const resume = takeRememberedSeat();
  const client = new Client({ ...link, watch: !link.player, resume });
  signal.addEventListener(
    "abort",
    client.on("status", () => {
      const ticketWasStale = resume && !client.view() && client.ending?.code === "CannotResume";
      if (ticketWasStale) follow(link);
      else showStatus(client);
    }),
  );
  closeOnLeaving(client, link, signal);
  addEventListener("pagehide", () => {
    if (client.status !== "closed") rememberSeat(client.resume);
    client.close({ keepSeat: true });
  }, { signal });
  showStatus(client);

  const session = new Session(client, signal);
  const latency = () => setText(part("latency"), `${Math.round(client.stats.latency)} ms`);
  mountDesignerLoop(link.room, client, signal);
  const why = mountWhy(link.room, session);
  if (!link.player) return runRoom(session, { slow: [why, latency, mountSeatPicker(session, link)] });

  const verdicts = new Verdicts(session);
  const orders = new Orders(session, client, verdicts);
  runRoom(session, {
    orders,
    fast: [mountActions(session, orders), mountChooser(orders), mountPrompts(client, verdicts)],
    slow: [why, latency, mountPiles(), mountMovement(session, client, verdicts)],
  });
}

/**
 * A room closes when its last client goes. So one who takes or leaves a seat stays until its next client is in.
 * @param {Client} client
 * @param {Link} link
 * @param {AbortSignal} signal
 */
function closeOnLeaving(client, link, signal) {
  const before = handingOver;
  handingOver = null;
  client.ready().catch(() => {}).then(() => before?.close());
  signal.addEventListener("abort", () => {
    const next = readLink();
    if (next.room !== link.room || (next.player && link.player)) return client.close();
    handingOver = client;
    setTimeout(() => client.close(), LONGEST_HANDOVER_MS);
  });
}

/** @param {Client} client */
function showStatus({ status, ending, resume, stats }) {
  const badge = part("connection");
  setText(badge, STATES[status]);
  setAttribute(badge, "data-state", status);
  setAttribute(badge, "data-code", ending?.code);
  setAttribute(badge, "data-reconnects", stats.reconnects);
  setAttribute(part("room"), "data-stale", status !== "live");
  setShown(part("leave-seat"), status === "live" && resume !== null);
  if (status === "live") setOverlay("");
  else if (status === "connecting") setOverlay("Connecting…", "A room opens when its first player joins.");
  else if (ending?.code === "Restarted") setOverlay("Restarting…");
  else if (status === "reconnecting") setOverlay("Reconnecting…", resume ? "Your seat is held for a while." : "");
  else setOverlay(ENDINGS[ending?.code ?? ""] ?? "Disconnected", capital(ending?.text ?? ""), true);
}
