// Keeps what must outlive a reload. Storage can be switched off, and the page then works without it.

const NAME = "ledger.player";
let name = `Guest ${Math.floor(100 + Math.random() * 900)}`;

export function playerName() {
  try {
    return localStorage.getItem(NAME) || name;
  } catch {
    return name;
  }
}

/** @param {string} chosen */
export function rememberPlayerName(chosen) {
  name = chosen;
  try {
    localStorage.setItem(NAME, chosen);
  } catch {
    // It is still held for as long as the page is open.
  }
}

const SEAT = "ledger.seat";

/** Keeps a seat's ticket for this tab's next load. @param {{ seat: number, ticket: string } | null} resume */
export function rememberSeat(resume) {
  try {
    sessionStorage.setItem(SEAT, JSON.stringify({ link: location.hash, resume }));
  } catch {
    // The next load joins afresh.
  }
}

/** The ticket that was kept for this link, once. @returns {{ seat: number, ticket: string } | null} */
export function takeRememberedSeat() {
  try {
    const kept = JSON.parse(sessionStorage.getItem(SEAT) ?? "null");
    sessionStorage.removeItem(SEAT);
    return kept?.link === location.hash ? kept.resume : null;
  } catch {
    return null;
  }
}
