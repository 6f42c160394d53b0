/** Whether a key press belongs to a text field or to the browser, and not to the game. @param {KeyboardEvent} event */
export function isForOthers(event) {
  const typing = event.target instanceof Element &&
    event.target.matches(":is(input, select, textarea):not([data-shares-keys])");
  return typing || event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * Calls the handler with each key's place on the keyboard, as "KeyQ" or "Shift+Digit1", which no layout changes.
 * A handler that takes the key returns true, and no later one hears it.
 * @param {AbortSignal} signal
 * @param {(key: string) => boolean | undefined} handler
 */
export function onKey(signal, handler) {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.repeat || isForOthers(event)) return;
    const pressesFocused = /^(Space|Enter)$/.test(event.code) && event.target instanceof Element &&
      event.target.matches("button, a");
    if (!pressesFocused && handler(`${event.shiftKey ? "Shift+" : ""}${event.code}`)) event.preventDefault();
  }, { signal });
}

const DIGITS = [..."1234567890"].map((digit) => `Digit${digit}`);
export const NUMBER_KEYS = [...DIGITS, ...DIGITS.map((key) => `Shift+${key}`)];
/** The action bar uses these keys when the number keys belong to a hand of cards. */
export const LETTER_KEYS = [..."QEFGZCVBHJKL"].map((letter) => `Key${letter}`);

/** @param {string | undefined} key */
export const keyLabel = (key) => key?.replace("Shift+", "⇧").replace(/Digit|Key/, "") ?? "";

/** Focus that the mouse left on a button would take Space and Enter from the game. @param {AbortSignal} signal */
export function unfocusClickedButtons(signal) {
  addEventListener("click", ({ target, detail }) => {
    if (detail > 0 && target instanceof Element) target.closest("button")?.blur();
  }, { signal });
}
