import { fetchRooms, fetchServer, messageOf, poll } from "./api.js";
import { button, find, make, part, setAttribute, setNotice, setShown, setText, showScreen } from "./dom.js";
import { follow, linkOfToken } from "./link.js";
import { List } from "./parts/list.js";
import { playerName, rememberPlayerName } from "./storage.js";
import { whyUnsupported } from "./support.js";
import { capital, count, standingLabel } from "./text.js";

/** @import { ListedRoom } from "./api.js" */

const NAME_BYTES = 64;
const NOT_A_TOKEN = "That is not a token for a room. Check that all of it was copied.";

/** @param {AbortSignal} signal @param {string} [badToken] One that came in the link, and could not be read. */
export function showLobby(signal, badToken) {
  showScreen("lobby-screen");
  document.title = "Ledger";
  const name = find("player-name", HTMLInputElement);
  name.value = playerName();
  limitName(name, (text) => text.trim() && rememberPlayerName(text.trim()));
  wireNewRoom();
  wireToken();
  if (badToken) setNotice(part("token-problem"), NOT_A_TOKEN);

  const rooms = new List(part("rooms"), (/** @type {ListedRoom} */ room) => room.name, roomRow);
  const encounters = new List(part("new-encounter"), (/** @type {string} */ text) => text, (text) => ({
    element: new Option(text, text),
    show() {},
  }));
  poll(1000, signal, async () => {
    try {
      const [server, listed] = await Promise.all([fetchServer(), fetchRooms()]);
      if (signal.aborted) return;
      rooms.show(listed);
      encounters.show(server.encounters ?? []);
      setShown(part("no-rooms"), listed.length === 0);
      setShown(part("encounter-field"), Boolean(server.encounters?.length));
      for (const id of ["lobby-you", "lobby-rooms", "open-room"]) setShown(part(id), !server.needs_token);
      setText(part("lobby-catalog"), `Catalog ${server.catalog?.slice(0, 8)}`);
      setNotice(part("catalog-error"), server.catalog_error ?? "");
      setNotice(part("lobby-problem"), whyUnsupported());
    } catch (error) {
      if (!signal.aborted) {
        setNotice(part("lobby-problem"), `No answer from the server (${messageOf(error)}). Retrying.`);
      }
    }
  });
}

/**
 * Keeps a field to what the server takes as a name. `maxlength` would count characters, and the server counts bytes.
 * @param {HTMLInputElement} field
 * @param {(name: string) => void} [onChange]
 */
function limitName(field, onChange) {
  const limit = (/** @type {Event} */ event) => {
    if (event instanceof InputEvent && event.isComposing) return;
    const text = field.value.replace(/\p{Cc}/gu, " ");
    const name = text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(NAME_BYTES)).read);
    if (name !== field.value) field.value = name;
    onChange?.(name);
  };
  for (const type of ["input", "compositionend"]) field.addEventListener(type, limit);
}

/** @param {ListedRoom} first */
function roomRow({ name }) {
  const [standing, crowd] = [make("span", "badge"), make("span", "quiet name")];
  const watch = button("", () => follow({ room: name }), "Watch");
  const join = button("primary", () => follow({ room: name, player: playerName() }), "Join");
  watch.ariaLabel = `Watch ${name}`;
  join.ariaLabel = `Join ${name}`;
  const element = make("li", "", make("b", "name", name), standing, crowd, watch, join);
  element.dataset.room = name;
  return {
    element,
    /** @param {ListedRoom} room */
    show(room) {
      const state = capital(room.fight?.standing ?? "");
      setAttribute(standing, "data-standing", state);
      setText(standing, standingLabel(state));
      const players = room.encounter
        ? `${room.players} of ${count(room.seats, "seat")}`
        : count(room.players, "player");
      setText(crowd, `${room.encounter ?? "Open arena"} · ${players} · ${room.spectators} watching`);
    },
  };
}

function wireNewRoom() {
  const room = find("new-room", HTMLInputElement);
  limitName(room);
  room.value = `room-${Math.floor(100 + Math.random() * 900)}`;
  part("open-room").addEventListener("submit", (event) => {
    event.preventDefault();
    follow({
      room: room.value,
      player: playerName(),
      encounter: find("new-encounter", HTMLSelectElement).value || undefined,
    });
  });
}

function wireToken() {
  part("use-token").addEventListener("submit", (event) => {
    event.preventDefault();
    const token = find("token", HTMLInputElement).value.trim();
    if (linkOfToken(token)) follow({ token });
    else setNotice(part("token-problem"), NOT_A_TOKEN);
  });
}
