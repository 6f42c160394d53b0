// The action bar and the hand, and their keys.

import { button, make, part, setShown, setText } from "../dom.js";
import { icon } from "../parts/icons.js";
import { keyLabel, LETTER_KEYS, NUMBER_KEYS, onKey } from "../parts/keys.js";
import { List } from "../parts/list.js";
import { hasGround } from "../room/sides.js";
import { actionButton } from "./action-button.js";

/** @import { Summary } from "../../lib/ledger.js" */
/** @import { Renderer, Session } from "../room/session.js" */
/** @import { Slot } from "./action-button.js" */

const HAND = 0;
/** More copies of one card than this are not worth a button each. */
const MOST_COPIES = 10;

/** @param {Session} session @param {import("./orders.js").Orders} orders @returns {Renderer} */
export function mountActions(session, orders) {
  const [bar, cards, help, granted] = [part("action-bar"), part("cards"), part("keys"), make("div")];
  const stop = plainButton("Stop", "stop", "KeyX", () => orders.cancel());
  const release = plainButton("Release", "release", "KeyR", () => orders.release());
  bar.append(granted, stop, release);
  const [abilities, hand] = [granted, part("hand")].map((parent) =>
    new List(parent, (/** @type {Slot} */ slot) => slot.origin, (slot) => actionButton(orders, slot))
  );
  /** @type {Slot[]} */
  let slots = [];
  // It stays true while every card is out on the timeline, so that the keys keep their meaning.
  let holdsCards = false;
  session.onSnapshot(() => holdsCards = false);
  onKey(session.signal, (key) => {
    const slot = slots.find((it) => it.key === key);
    if (slot) orders.begin(slot.ability, slot.origin);
    else if (key === "KeyX") stop.click();
    else if (key === "KeyR") release.click();
    else return false;
    return true;
  });

  return (view) => {
    const { me, summary } = view;
    setShown(bar, me !== null);
    slots = [];
    if (!me) return setShown(cards, false);
    holdsCards ||= me.cards.length > 0;
    const inHand = me.cards.filter(({ pile }) => pile === HAND).flatMap(({ ability, count }) =>
      Array.from(
        { length: Math.min(count, MOST_COPIES) },
        (_, copy) => ({ ability, origin: `card ${ability} ${copy}` }),
      )
    ).map((card, at) => ({ ...card, view, me, key: NUMBER_KEYS[at] }));
    const keys = holdsCards ? LETTER_KEYS : NUMBER_KEYS;
    const onBar = me.grants.map((ability, at) => ({ view, me, ability, origin: `grant ${ability}`, key: keys[at] }));
    slots = [...inHand, ...onBar];
    if (!slots.some(({ origin }) => origin === orders.draft?.origin)) orders.drop();
    hand.show(inHand);
    abilities.show(onBar);
    setShown(cards, holdsCards);
    setShown(release, summary.abilities.some(({ releasable }) => releasable));
    release.disabled = !(me.cast?.channelling && summary.abilities[me.cast.ability]?.releasable);
    stop.disabled = me.cast === null;
    setText(help, helpFor(summary));
  };
}

/** @param {string} label @param {import("../parts/icons.js").IconName} drawing @param {string} key @param {() => void} onPress */
function plainButton(label, drawing, key, onPress) {
  return button("action plain", onPress, icon(drawing), make("span", "name", label), make("kbd", "", keyLabel(key)));
}

/** @param {Summary} summary */
function helpFor(summary) {
  return [
    summary.movement !== null && "WASD or right-click to walk",
    summary.plans && "Pick a card, then a spot · Backspace takes the last back",
    "T next enemy",
    "Y most hurt ally",
    hasGround(summary) && "wheel to zoom",
  ].filter(Boolean).join(" · ");
}
