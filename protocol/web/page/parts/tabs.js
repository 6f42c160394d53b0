import { button, setAttribute } from "../dom.js";

/**
 * Fills `parent` with buttons of which one is pressed at a time.
 * @template {string} Label
 * @param {HTMLElement} parent
 * @param {readonly Label[]} labels
 * @param {Label} first
 * @param {(label: Label) => void} onChoice
 */
export function tabs(parent, labels, first, onChoice) {
  /** @param {Label} chosen */
  const mark = (chosen) => buttons.forEach((tab, at) => setAttribute(tab, "aria-pressed", `${labels[at] === chosen}`));
  const buttons = labels.map((label) =>
    button("", () => {
      mark(label);
      onChoice(label);
    }, label)
  );
  mark(first);
  parent.replaceChildren(...buttons);
}
