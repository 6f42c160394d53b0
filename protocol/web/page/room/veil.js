import { part, setShown, setText } from "../dom.js";

/**
 * Covers the stage with a message, or uncovers it if there is no title.
 * @param {string} title
 * @param {string} [text]
 * @param {boolean} [withActions]
 */
export function setVeil(title, text = "", withActions = false) {
  setShown(part("veil"), title !== "");
  setText(part("veil-title"), title);
  setText(part("veil-text"), text);
  setShown(part("veil-actions"), withActions);
}
