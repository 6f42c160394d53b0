import { make, part, setShown, setStyle } from "../dom.js";

/**
 * Shows lines above an element while it has the pointer or the focus. The first line is the heading.
 * @param {HTMLElement} element
 * @param {() => string[]} lines
 */
export function explainOnHover(element, lines) {
  const tooltip = part("tooltip");
  const show = () => {
    // It would cover the spots, or the form, of an order that is being given.
    if (anchor === element || document.querySelector(".action[aria-pressed]")) return;
    hide();
    tooltip.replaceChildren(...lines().map((line) => make("p", "", line)));
    setShown(tooltip, true);
    const box = element.getBoundingClientRect();
    const left = Math.min(box.left + (box.width - tooltip.offsetWidth) / 2, innerWidth - tooltip.offsetWidth);
    setStyle(tooltip, "left", `${Math.max(0, left)}px`);
    setStyle(tooltip, "top", `${Math.max(tooltip.offsetHeight, box.top - 8)}px`);
    element.setAttribute("aria-describedby", tooltip.id);
    anchor = element;
  };
  for (const type of ["pointermove", "focus"]) element.addEventListener(type, show);
  for (const type of ["pointerleave", "blur", "click"]) element.addEventListener(type, hide);
}

/** @type {HTMLElement | null} */
let anchor = null;

function hide() {
  anchor?.removeAttribute("aria-describedby");
  anchor = null;
  document.getElementById("tooltip")?.toggleAttribute("hidden", true);
}

addEventListener("keydown", hide);

/** An element that is removed under the pointer gets no event to say so. */
export function hideOrphanedTooltip() {
  if (anchor && !anchor.isConnected) hide();
}
