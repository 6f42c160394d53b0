import { deepStrictEqual, ok, rejects, strictEqual, throws } from "node:assert";
import { Kind } from "../lib/constants.js";
import { Client } from "../lib/ledger.js";
import { encodeCommand, encodeHello, LEAVE, RESYNC } from "../lib/requests.js";
import { dial, locate } from "../lib/transport.js";
import { clientTest, clock, close, event, fact, hash, hashAfter, ME, SEAT } from "./fake.js";
import { snapshot, unknownRecord, verdict, welcome } from "./fake.js";
import { assertClose } from "./golden.js";

const hello = (more) => encodeHello({ room: "hall", player: "Ada", ...more });
const resume = { seat: SEAT, ticket: "stub" };

clientTest("it says hello, and is live once welcomed", async ({ client, link }) => {
  deepStrictEqual([link.written, client.status, client.view()], [[hello()], "connecting", null]);
  strictEqual((await client.halt()).refusal.code, "Offline");
  const ready = client.ready();
  await link.say(welcome());
  await ready;
  deepStrictEqual([client.status, client.view().me.id, client.resume], ["live", ME, resume]);
});

clientTest("a command gets its verdict in words, which times the round trip", async ({ client, link, time }) => {
  await link.say(welcome({ lastNumber: 7 }));
  const answer = client.act(0);
  await time.pass(80);
  await link.say(clock(5), verdict(8, 2, 12, 1, 0));
  deepStrictEqual(await answer, {
    number: 8,
    outcome: "Refused",
    refusal: { code: "Requires", text: "Only at night" },
  });
  strictEqual(client.stats.latency, 80);
  client.halt();
  await time.pass(40);
  await link.say(clock(2), verdict(9, 0));
  strictEqual(client.stats.latency, 70);
});

clientTest("no more than 64 commands wait, and closing settles them", async ({ client, link }) => {
  await link.say(welcome());
  const waiting = Array.from({ length: 64 }, () => client.cancel());
  strictEqual((await client.cancel()).refusal.code, "Backlog");
  client.close();
  for (const { outcome } of await Promise.all(waiting)) strictEqual(outcome, "Forgotten");
  deepStrictEqual([link.written.at(-1), link.closedWith, client.status], [LEAVE, 0, "closed"]);
});

clientTest("what cannot be sent throws, and takes no number", async ({ client, link }) => {
  await link.say(welcome());
  for (const bad of [() => client.walkTo(NaN, 0), () => client.act(-1), () => client.answer(0.5)]) {
    throws(bad, RangeError);
  }
  throws(() => new Client({ room: "x".repeat(140_000) }), RangeError);
  client.halt();
  deepStrictEqual(link.written.slice(1), [encodeCommand(1, { type: "Halt" })]);
});

clientTest("it can go and keep its seat", async ({ client, link }) => {
  await link.say(welcome());
  client.close({ keepSeat: true });
  deepStrictEqual([link.written, link.closedWith], [[hello()], 22]);
});

clientTest("a wrong hash asks once for a snapshot", async ({ client, link }) => {
  await link.say(welcome());
  await link.say(clock(1), hashAfter(welcome(), clock(1)));
  await link.say(clock(1), hash(1));
  await link.say(clock(1), hash(1));
  deepStrictEqual([client.stats.hashChecks, client.stats.desyncs, link.written.slice(1)], [3, 2, [RESYNC]]);
  await link.say(snapshot());
  await link.say(clock(1), hash(1));
  deepStrictEqual(link.written.slice(1), [RESYNC, RESYNC]);
});

clientTest("what it does not know is passed over, and still hashed", async ({ client, link }) => {
  const events = [];
  client.on("event", (event) => events.push(event));
  await link.say(welcome());
  const frame = [clock(1), unknownRecord, fact(200, 1, 1, 5), event(60, 1), event(12, 9)];
  await link.say(...frame, hashAfter(welcome(), ...frame));
  deepStrictEqual([events, client.stats.desyncs], [[{ type: "Despawned", entity: 9, tick: 101 }], 0]);
});

clientTest("malformed bytes end it", async ({ client, link, server, time }) => {
  await link.say(welcome());
  await link.say([5, 9, 1]);
  await time.pass(2000);
  deepStrictEqual([client.status, client.ending, server.dials], ["closed", {
    code: "Protocol",
    text: "the bytes end too soon",
  }, 1]);
});

clientTest("a refusal at the door is final, and says why", async ({ client, link }) => {
  await link.say(close(11, "no seat is free"));
  await rejects(client.ready(), { message: "no seat is free", cause: { code: "RoomFull", text: "no seat is free" } });
});

clientTest("a close code is heeded without its record", async ({ client, link }) => {
  await link.say(welcome());
  link.closed = Promise.resolve({ closeCode: 20, reason: "be nice" });
  await link.drop();
  deepStrictEqual([client.status, client.ending], ["closed", { code: "Kicked", text: "be nice" }]);
});

let tokens = 0;
clientTest(
  "it resumes its seat with a fresh token, and sends again what had no verdict",
  async ({ client, link, server, time }) => {
    const statuses = [];
    client.on("status", (status) => statuses.push(status));
    await link.say(welcome());
    const [, unanswered] = [client.cancel(), client.release()];
    await link.say(clock(1), verdict(1, 0));
    server.up = false;
    await link.drop();
    await time.pass(5000);
    ok(server.dials >= 8 && server.dials <= 15, `${server.dials} dials are no backoff`);
    server.up = true;
    await time.pass(1000);
    const again = server.links[1];
    await again.say(welcome({ lastNumber: 5 }));
    client.halt();
    const commands = [encodeCommand(2, { type: "Release" }), encodeCommand(6, { type: "Halt" })];
    deepStrictEqual(again.written, [hello({ resume, token: "t2" }), ...commands]);
    await again.say(clock(1), verdict(2, 0));
    deepStrictEqual([(await unanswered).outcome, client.stats.reconnects], ["Done", 1]);
    deepStrictEqual(statuses, ["live", "reconnecting", "live"]);
  },
  { token: () => `t${++tokens}` },
);

clientTest("it gives up in the end", async ({ client, link, server, time }) => {
  await link.say(welcome());
  server.up = false;
  await link.say(close(18, "shutting down"));
  await time.pass(2900);
  strictEqual(client.status, "reconnecting");
  await time.pass(1200);
  deepStrictEqual([client.status, client.ending.code], ["closed", "Lost"]);
}, { reconnectFor: 3000 });

clientTest("15 silent seconds are a lost connection, and the seat is kept", async ({ client, link, time }) => {
  await link.say(welcome());
  await time.pass(14_900);
  strictEqual(client.status, "live");
  await time.pass(100);
  deepStrictEqual([client.status, link.closedWith], ["reconnecting", 22]);
});

clientTest("a room that holds still is asked, and not taken for dead", async ({ client, link, time }) => {
  await link.say(welcome({ pace: 0 }));
  for (let number = 1; number <= 5; number++) {
    await time.pass(2000);
    deepStrictEqual(link.written.slice(number), [encodeCommand(number, { type: "Unplan", start: -1 })]);
    await link.say(clock(0), verdict(number, 2, 14));
  }
  deepStrictEqual([client.status, client.view().tick], ["live", 100]);
});

clientTest(
  "a restarted room is joined afresh, in the same seat if it can be",
  async ({ client, link, server, time }) => {
    await link.say(welcome());
    const unanswered = client.halt();
    await link.say(close(24, "restarted"));
    strictEqual((await unanswered).outcome, "Forgotten");
    await time.pass(50);
    deepStrictEqual(server.links[1].written, [hello({ encounter: "Den", seat: SEAT })]);
    await server.links[1].say(close(10, "no such seat"));
    await time.pass(100);
    await server.links[2].say(welcome());
    deepStrictEqual([server.links[2].written, client.status], [[hello({ encounter: "Den" })], "live"]);
  },
);

clientTest("after a restart it wishes for less and less, and then gives up", async ({ client, link, server, time }) => {
  await link.say(welcome());
  await link.say(close(24, "restarted"));
  const [noEncounter, noSeat, full] = [9, 10, 11];
  for (
    const [wishes, refusal] of [
      [{ encounter: "Den", seat: SEAT }, noEncounter],
      [{ encounter: "Pit", seat: SEAT }, noEncounter],
      [{ seat: SEAT }, full],
      [{ role: "Fighter", side: 0 }, noSeat],
      [{}, full],
    ]
  ) {
    await time.pass(1000);
    deepStrictEqual(server.links.at(-1).written, [hello(wishes)]);
    await server.links.at(-1).say(close(refusal, "no"));
  }
  deepStrictEqual([client.status, client.ending.code], ["closed", "RoomFull"]);
}, { encounter: "Pit", role: "Fighter", side: 0 });

for (const [name, delays] of [["evenly", [0]], ["with jitter", [0, 9, 2, 14, 14, 14, 5]]]) {
  clientTest(`time is smooth when frames come in threes, ${name}`, async ({ client, link, time }) => {
    await link.say(welcome());
    let [shown, shownAt] = [client.view().tick, 0];
    const look = () => {
      const [{ tick }, now] = [client.view(), performance.now()];
      ok(tick >= shown - 1e-9, `at ${now} ms it went back from ${shown} to ${tick}`);
      ok(tick - shown <= (now - shownAt) * 0.06 + 0.5, `at ${now} ms it leapt from ${shown} to ${tick}`);
      assertNear(tick, 100 + now * 0.06);
      [shown, shownAt] = [tick, now];
    };
    const assertNear = (tick, truth) => ok(Math.abs(tick - truth) < 0.5, `it shows ${tick} at ${truth}`);
    for (let packet = 1; packet <= 40; packet++) {
      const arrives = packet * 50 + delays[packet % delays.length];
      while (performance.now() < arrives) {
        await time.pass(Math.min(16, arrives - performance.now()));
        look();
      }
      for (let frame = 0; frame < 3; frame++) {
        await link.say(clock(1));
        look();
      }
    }
  });
}

clientTest("time follows the pace, and a late frame does not turn it back", async ({ client, link, time }) => {
  await link.say(welcome({ pace: 500_000 }));
  await time.pass(1100);
  assertClose(client.view().tick, 133);
  await link.say(clock(60, 30));
  ok(client.view().tick > 132, `${client.view().tick}`);
  await link.say(clock(6, 3), fact(Kind.Room, 0, 0, 0));
  await time.pass(500);
  strictEqual(client.view().tick, 133);
});

clientTest("a frame in the middle of a long tick does not turn time back", async ({ client, link, time }) => {
  await link.say(welcome({ rate: 1 }));
  await time.pass(500);
  await link.say(clock(30, 0));
  assertClose(client.view().tick, 100.5);
});

clientTest("a cast's push-back adds up, until the next cast", async ({ client, link }) => {
  await link.say(welcome({ pace: 0 }), fact(Kind.Cast, ME, 0, 0, 0, 100, 9e6, 3e6, 1e6), event(5, ME, 0));
  await link.say(clock(1, 0), event(6, ME, 0, 2e6), event(6, ME, 0, 5e5));
  strictEqual(client.view().me.cast.pushed, 2.5);
  await link.say(clock(1, 0), event(7, ME, 0), event(5, ME, 0));
  strictEqual(client.view().me.cast.pushed, 0);
});

Deno.test("the address and the hashes are fetched anew, under any prefix", async () => {
  const [real, asked] = [fetch, []];
  const answers = [
    { mode: "live", port: 4433, address: null, certificate_hashes: ["aa"] },
    { mode: "live", port: 4433, address: "edge.test:9", certificate_hashes: ["bb"] },
  ];
  globalThis.fetch = (url) => (asked.push(String(url)), Promise.resolve(Response.json(answers.shift())));
  try {
    const address = { server: "https://game.test/raid" };
    deepStrictEqual(await locate(address), { url: "https://game.test:4433/ledger", hashes: ["aa"] });
    deepStrictEqual(await locate(address), { url: "https://edge.test:9/ledger", hashes: ["bb"] });
    deepStrictEqual(asked, new Array(2).fill("https://game.test/raid/api/server"));
  } finally {
    globalThis.fetch = real;
  }
});

Deno.test("a failed handshake is blamed on trust only where there was no hash", async () => {
  const real = Object.getOwnPropertyDescriptor(globalThis, "WebTransport");
  const value = class {
    ready = Promise.reject(new Error("Opening handshake failed."));
    closed = this.ready;
  };
  Object.defineProperty(globalThis, "WebTransport", { value, configurable: true });
  try {
    const fails = (certificateHashes) =>
      dial({ url: "https://game.test:9/ledger", certificateHashes }, new AbortController().signal);
    await rejects(fails([]), /game\.test:9.*may not trust its certificate/);
    await rejects(fails(["aa"]), /game\.test:9.*may be closed$/);
  } finally {
    if (real) Object.defineProperty(globalThis, "WebTransport", real);
    else delete globalThis.WebTransport;
  }
});

const answers = [
  () => Promise.reject(new Error("down")),
  () => new Promise(() => {}),
  () => ({ url: "b", token: "2" }),
];
clientTest("it follows its room, past a matchmaker that fails or hangs", async ({ client, link, server, time }) => {
  deepStrictEqual(link.written, [hello({ token: "1", canMove: true })]);
  await link.say(welcome());
  server.up = false;
  await link.say(close(25));
  await time.pass(10_200);
  deepStrictEqual([client.status, server.urls], ["reconnecting", ["a", "a", "a"]]);
  server.up = true;
  await time.pass(200);
  deepStrictEqual([server.urls[3], server.links[1].written], ["b", [hello({ token: "2", canMove: true, resume })]]);
  await server.links[1].say(welcome());
  await time.pass(4000);
  strictEqual(client.status, "reconnecting");
}, { url: "a", token: "1", locate: () => answers.shift()?.() ?? null });
