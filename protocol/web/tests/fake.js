// A server in memory, on a clock that moves only when told.

import { Reader, Writer } from "../lib/bytes.js";
import { Kind, Tag } from "../lib/constants.js";
import { Client } from "../lib/ledger.js";
import { Replica } from "../lib/replica.js";

function varint(value) {
  return value < 128 ? [value] : [value % 128 + 128, ...varint(Math.floor(value / 128))];
}

const eightBytes = (value) => [...new Uint8Array(BigInt64Array.of(BigInt(value)).buffer)];
const fields = (
  values,
) => [...varint(2 ** values.length - 1), ...values.flatMap((value) => [0x87, ...eightBytes(value)])];
const record = (tag, body) => [...varint(tag), ...varint(body.length), ...body];
const structure = (tag, writer) => [tag, ...writer.framed()];

export const framed = (...records) => Uint8Array.from([...varint(records.flat().length), ...records.flat()]);
export const unknownRecord = record(99, [1, 2, 3]);
export const clock = (steps, ticks = steps) => record(Tag.Clock, [...varint(steps), ...varint(ticks)]);
export const hash = (value) => record(Tag.Hash, eightBytes(value));
export const close = (code, text) => structure(Tag.Close, new Writer().uint(code).text(text));
export const verdict = (number, ...values) => record(Tag.Verdicts, [number, ...fields(values)]);
export const event = (kind, ...values) => record(Tag.Events, [...varint(kind * 8), ...fields(values)]);
export const fact = (kind, subject, item, ...values) =>
  record(Tag.PublicFacts, [...varint(kind * 4), subject, item, ...fields(values)]);

export const [SEAT, ME] = [2, 3];

/** An arena of 20 by 20, a speed, an effect that roots, and an ability with a requirement. */
function summary(rate) {
  const out = new Writer().uint(rate).bool(true).text("Den").bool(true).int(-1e7).int(-1e7).int(1e7).int(1e7);
  const zeros = (count) => Array.from({ length: count }, () => out.uint(0));
  out.bool(false).bool(false).bool(true).uint(0).bool(false).uint(0).bool(false).uint(1).text("Speed").uint(3);
  zeros(9);
  out.uint(1).text("Vines").uint(3).uint(0).uint(0).bool(false).bool(true);
  zeros(9);
  out.uint(1).text("Bolt");
  zeros(5);
  out.uint(1).text("Only at night");
  zeros(22);
  return structure(Tag.Summary, out.uint(1).text("Hero").bool(false).int(0).uint(0).bool(true));
}

/** The player stands at the origin on tick 100, and walks a tenth of a unit a tick. */
export const snapshot = (pace = 1e6) => [
  ...record(Tag.Snapshot, [100, 100]),
  ...fact(Kind.Room, 0, 0, pace, 1, 1),
  ...fact(Kind.Seat, SEAT, 0, 0, 0, 0, ME),
  ...fact(Kind.Entity, ME, 0, 1, SEAT + 1),
  ...fact(Kind.Stat, ME, 0, 6e6),
];

export const welcome = ({ lastNumber = 0, pace = 1e6, rate = 60 } = {}) => [
  ...structure(Tag.Welcome, new Writer().uint(1).text("hall").bool(true).uint(SEAT).uint(lastNumber).text("stub")),
  ...summary(rate),
  ...snapshot(pace),
];

/** The hash of a room that has been sent these records. */
export function hashAfter(...records) {
  const replica = new Replica();
  replica.apply(new Reader(framed(...records)).sized());
  return hash(replica.hash());
}

class FakeLink {
  written = [];
  datagrams = [];
  closedWith = null;
  #datagramSource;
  #datagramReader = new ReadableStream({ start: (controller) => void (this.#datagramSource = controller) }).getReader();
  #server;
  #reader = new ReadableStream({ start: (controller) => void (this.#server = controller) }).getReader();
  #time;

  constructor(time) {
    this.#time = time;
  }

  read = async () => (await this.#reader.read()).value ?? null;
  write = (bytes) => void this.written.push(bytes);
  readDatagram = async () => (await this.#datagramReader.read()).value ?? null;
  writeDatagram = (bytes) => void this.datagrams.push(bytes);
  close = (code) => void (this.closedWith = code);

  /** Sends one message, and lets the client take it. */
  say(...records) {
    return this.stream(framed(...records));
  }

  async stream(bytes) {
    this.#server.enqueue(bytes);
    await this.#time.pass(0);
  }

  async datagram(bytes) {
    this.#datagramSource.enqueue(bytes);
    await this.#time.pass(0);
  }

  async drop() {
    this.#server.close();
    await this.#time.pass(0);
  }
}

/** Use it with `using`, which puts the real clock back. */
export function virtualTime() {
  const real = { setTimeout, setInterval, clearTimeout, clearInterval };
  const timers = new Map();
  let [now, lastId] = [0, 0];
  const set = (run, delay, every) => (timers.set(++lastId, { run, due: now + delay, every }), lastId);
  const clear = (id) => timers.delete(id);
  performance.now = () => now;
  Object.assign(globalThis, {
    setTimeout: (run, delay) => set(run, delay),
    setInterval: (run, delay) => set(run, delay, delay),
    clearTimeout: clear,
    clearInterval: clear,
  });
  return {
    timers,
    async pass(milliseconds) {
      for (const end = now + milliseconds;;) {
        await new Promise((resolve) => real.setTimeout.call(globalThis, resolve));
        const [[id, timer] = []] = [...timers].sort(([, a], [, b]) => a.due - b.due);
        now = Math.min(end, timer?.due ?? end);
        if (!timer || timer.due > end) return;
        if (timer.every) timer.due += timer.every;
        else timers.delete(id);
        timer.run();
      }
    },
    [Symbol.dispose]() {
      Object.assign(globalThis, real);
      delete performance.now;
    },
  };
}

/** A test with a client that has dialled, and that `welcome` makes live. */
export function clientTest(name, run, options = {}) {
  Deno.test(name, async () => {
    using time = virtualTime();
    const server = { links: [], up: true, dials: 0, urls: [] };
    const dial = (_, { url }) => {
      server.dials++;
      server.urls.push(url);
      if (!server.up) return Promise.reject(new Error("nobody is there"));
      server.links.push(new FakeLink(time));
      return Promise.resolve(server.links.at(-1));
    };
    const client = new Client({ room: "hall", player: "Ada", dial, ...options });
    await time.pass(0);
    await run({ client, server, time, link: server.links[0] });
    client.close();
    await time.pass(0);
    if (time.timers.size > 0) throw new Error("a closed client left a timer");
  });
}
