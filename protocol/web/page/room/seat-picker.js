// Lets a spectator take a seat that is empty, or that a brain or a stand-in has.

import { button, make, part, setShown, setText } from "../dom.js";
import { follow, linkOfToken } from "../link.js";
import { List } from "../parts/list.js";
import { playerName } from "../storage.js";
import { nameIn, spaced } from "../text.js";

/** @import { Seat, View } from "../../lib/ledger.js" */
/** @import { Link } from "../link.js" */
/** @import { Renderer, Session } from "./session.js" */
/** @typedef {{ label: string, note: string, wish: Link }} Offer */

/** @param {Session} session @param {Link} link @returns {Renderer} */
export function mountSeatPicker(session, { room, token }) {
  const player = token ? linkOfToken(token)?.player : playerName();
  if (!player) return () => {};
  const side = Object.assign(make("input"), { type: "number", min: "0", max: "255", value: "0", required: true });
  const [lead, choices, sideField] = [make("span", "quiet"), make("div"), make("label", "", "on side ", side)];
  const picker = part("seat-picker");
  picker.append(lead, choices, sideField);

  const list = new List(choices, (/** @type {Offer} */ offer) => JSON.stringify(offer.wish), ({ wish }) => {
    const [label, note] = [make("b"), make("span", "quiet")];
    const take = () => {
      if (sideField.hidden) follow({ room, player, token, ...wish });
      else if (side.reportValidity()) follow({ room, player, token, ...wish, side: side.valueAsNumber });
    };
    return {
      element: button("", take, label, note),
      show(offer) {
        setText(label, offer.label);
        setText(note, offer.note);
      },
    };
  });

  return (view) => {
    const open = view.summary.encounter === null;
    const offers = open ? archetypeOffers(view) : seatOffers(view, session);
    setShown(picker, true);
    setShown(sideField, open && view.summary.allegiance !== null);
    setText(lead, offers.length > 0 ? "Play as" : "Every seat has a player");
    list.show(offers);
  };
}

/** @param {View} view @returns {Offer[]} */
function archetypeOffers({ summary }) {
  const playable = summary.archetypes.filter((archetype) => archetype.playable);
  return playable.map(({ name, displayName, text }) => ({
    label: displayName || spaced(name),
    note: text,
    wish: { archetype: name },
  }));
}

/** @param {View} view @param {Session} session @returns {Offer[]} */
function seatOffers({ summary, seats }, session) {
  const free = seats.filter((seat) => !seat.player || seat.player.standIn);
  const kinds = Map.groupBy(free, (/** @type {Seat} */ seat) => `${seat.role} ${seat.archetype} ${seat.side}`);
  /** @type {Offer[]} */
  const offers = [...kinds.values()].map(([{ role, archetype, side }]) => ({
    label: nameIn(summary.archetypes, archetype),
    note: [summary.roles[role ?? -1], summary.sides[side]].filter(Boolean).map(spaced).join(" · "),
    wish: {
      role: summary.roles[role ?? -1],
      archetype: summary.archetypes[archetype]?.name,
      ...summary.sides[side] ? { side } : {},
    },
  }));
  const chosen = free.find((seat) => seat.entity !== null && seat.entity === session.target);
  if (chosen) offers.push({ label: session.nameOf(chosen.entity), note: "your target", wish: { seat: chosen.id } });
  return offers;
}
