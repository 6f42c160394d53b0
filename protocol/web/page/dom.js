// Making elements, and changing them only when a value differs. Strings always become text, never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [className]
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} className
 * @param {() => void} onPress
 * @param {...(Node | string)} children
 */
export function button(className, onPress, ...children) {
  const element = make("button", className, ...children);
  element.type = "button";
  element.addEventListener("click", (event) => {
    // Focus left behind by the mouse would take Space and Enter from the game.
    if (event.detail > 0) element.blur();
    onPress();
  });
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return element;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/** Replaces the screen with a fresh copy of a template. @param {string} id */
export function showScreen(id) {
  part("screen").replaceChildren(find(id, HTMLTemplateElement).content.cloneNode(true));
}

/** @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * `true` sets the attribute empty; `false`, null and undefined remove it.
 * @param {Element} element
 * @param {string} name
 * @param {string | number | boolean | null | undefined} value
 */
export function setAttribute(element, name, value) {
  const text = value === true ? "" : value === false || value === null || value === undefined ? null : String(value);
  if (element.getAttribute(name) === text) return;
  if (text === null) element.removeAttribute(name);
  else element.setAttribute(name, text);
}

/** @param {Element} element @param {boolean} shown */
export const setShown = (element, shown) => setAttribute(element, "hidden", !shown);

/** Shows the element with this text, or hides it if there is none. @param {Element} element @param {string} text */
export function setNotice(element, text) {
  setText(element, text);
  setShown(element, text !== "");
}

/** @param {HTMLElement} element @param {string} property @param {string | number} value */
export function setStyle(element, property, value) {
  const text = String(value);
  if (element.style.getPropertyValue(property) !== text) element.style.setProperty(property, text);
}

export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
