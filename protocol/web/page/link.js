// The URL's fragment says what the page shows, so that every screen can be linked to and reloaded.

/**
 * With a player it joins the room, and without one it watches.
 * @typedef {object} Link
 * @property {string} [room]
 * @property {string} [player]
 * @property {string} [encounter]
 * @property {number} [seat]
 * @property {string} [role]
 * @property {string} [archetype]
 * @property {number} [side]
 * @property {string} [token]
 */

/** @returns {Link} */
export function readLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const text = (/** @type {string} */ name) => fields.get(name) || undefined;
  const whole = (/** @type {string} */ name) => /^\d{1,9}$/.test(text(name) ?? "") ? Number(text(name)) : undefined;
  return {
    room: text("room"),
    player: text("player"),
    encounter: text("encounter"),
    seat: whole("seat"),
    role: text("role"),
    archetype: text("archetype"),
    side: whole("side"),
    token: text("token"),
  };
}

/** @param {Link} link */
export function fragmentOf(link) {
  const given = Object.entries(link).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** @param {Link} link */
export function follow(link) {
  const before = location.href;
  location.hash = fragmentOf(link);
  if (location.href === before) dispatchEvent(new HashChangeEvent("hashchange"));
}

/**
 * Where a token leads, or null if it is no token. Only the server verifies it.
 * @param {string} token
 * @returns {Link | null}
 */
export function linkOfToken(token) {
  try {
    const payload = atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
    const claims = JSON.parse(new TextDecoder().decode(Uint8Array.from(payload, (byte) => byte.charCodeAt(0))));
    if (typeof claims.room !== "string" || typeof claims.sub !== "string") return null;
    return { room: claims.room, player: claims.spectator ? undefined : claims.sub, token };
  } catch {
    return null;
  }
}
