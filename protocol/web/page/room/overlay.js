import { part, setShown, setText } from "../dom.js";

/**
 * Covers the viewport with a message, or uncovers it if there is no title.
 * @param {string} title
 * @param {string} [text]
 * @param {boolean} [withActions]
 */
export function setOverlay(title, text = "", withActions = false) {
  setShown(part("overlay"), title !== "");
  setText(part("overlay-title"), title);
  setText(part("overlay-text"), text);
  setShown(part("overlay-actions"), withActions);
}
