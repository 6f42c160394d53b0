// Chooses the screen from the server's mode and the URL's fragment.

import { fetchServer } from "./api.js";
import { linkOfToken, readLink } from "./link.js";
import { showLobby } from "./lobby.js";
import { showLiveRoom } from "./room/live.js";
import { showReplay } from "./room/replay.js";

let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = leaving = new AbortController();
  // Each screen has its own way to say that the server is away, and to wait for it.
  const server = await fetchServer().catch(() => null);
  if (signal.aborted) return;
  const given = readLink();
  const link = given.token && !given.room ? { ...given, ...linkOfToken(given.token) } : given;
  if (server?.mode === "replay") showReplay(signal);
  else if (link.room) showLiveRoom({ ...link, room: link.room }, signal);
  else showLobby(signal, link.token);
}

addEventListener("hashchange", route);
addEventListener("pageshow", (event) => event.persisted && route());
route();
