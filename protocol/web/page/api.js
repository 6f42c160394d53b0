// The server's HTTP routes. URLs are relative, so that the page works under a proxy's prefix.

/**
 * @typedef {object} Server
 * @property {"live" | "replay"} mode
 * @property {boolean} [needs_token]
 * @property {boolean} [can_restart]
 * @property {string} [catalog]
 * @property {string | null} [catalog_error]
 * @property {string[]} [encounters]
 * @property {string} [room] Of a replay.
 */

/**
 * @typedef {object} ListedRoom
 * @property {string} name
 * @property {string} catalog
 * @property {string | null} encounter
 * @property {{ attempt: number, standing: string } | null} fight
 * @property {number} seats
 * @property {number} players
 * @property {number} spectators
 */

/** @param {string} path @param {RequestInit} [init] */
async function request(path, init) {
  const response = await fetch(`api/${path}`, { cache: "no-store", signal: AbortSignal.timeout(5000), ...init });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw new Error(body?.error ?? `the server answered ${response.status}`);
}

/** @returns {Promise<Server>} */
export const fetchServer = async () => (await request("server")).json();

/** @returns {Promise<ListedRoom[]>} */
export const fetchRooms = async () => (await (await request("rooms")).json()).rooms;

/** @param {string} room */
export const restartRoom = (room) => request(`rooms/${encodeURIComponent(room)}/restart`, { method: "POST" });

/** @param {string} room @param {string} body The question, as JSON. @returns {Promise<string[]>} */
export async function fetchWhy(room, body) {
  const init = { method: "POST", headers: { "content-type": "application/json" }, body };
  return (await (await request(`rooms/${encodeURIComponent(room)}/why`, init)).json()).lines;
}

/** @param {AbortSignal} signal */
export const fetchReplay = async (signal) => new Uint8Array(await (await request("replay", { signal })).arrayBuffer());

/**
 * Runs `work` now and after each pause, never two at once, until the signal is aborted.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} work
 */
export async function poll(milliseconds, signal, work) {
  while (!signal.aborted) {
    await work();
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}

/** @param {unknown} error */
export const messageOf = (error) => error instanceof Error ? error.message : String(error);
