// What to wish for in a restarted room, whose catalog may have lost the seat, the role or the encounter.

/** @import { Hello } from "./requests.js" */

const ANY_SEAT = { seat: null, role: null, archetype: null, side: null };

export class Rejoin {
  #encounters;
  /** @type {Partial<Hello>[]} */
  #seats = [];

  /**
   * @param {Omit<Hello, "token">} wishes The wishes that the client began with.
   * @param {string | null} encounter The old room's encounter.
   * @param {number | null} seat The client's seat in the old room.
   */
  constructor(wishes, encounter, seat) {
    this.#encounters = [...new Set([encounter, wishes.encounter].filter(Boolean)), null];
    // An open arena's seats are made as players come, so there is no old one to wish for.
    if (encounter && seat !== null) this.#seats.push({ ...ANY_SEAT, seat });
    if ((wishes.seat ?? wishes.role ?? wishes.archetype ?? wishes.side ?? null) !== null) this.#seats.push({});
    this.#seats.push(ANY_SEAT);
  }

  /** What the next hello has in place of the client's own wishes. */
  get wishes() {
    return { ...this.#seats[0], encounter: this.#encounters[0] };
  }

  /**
   * Drops the wish that was refused, and returns whether there was one to drop.
   * @param {string} code
   */
  relax(code) {
    const left = { NoSuchEncounter: this.#encounters, NoSuchSeat: this.#seats, RoomFull: this.#seats }[code];
    if (!left || left.length === 1) return false;
    left.shift();
    return true;
  }
}
