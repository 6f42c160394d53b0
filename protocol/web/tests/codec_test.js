// The codec against every section of the golden vectors.

import { deepStrictEqual, ok, strictEqual, throws } from "node:assert";
import { ProtocolError, Reader, Writer } from "../lib/bytes.js";
import * as codes from "../lib/codes.js";
import { AbilityExtra, ArchetypeExtra, EffectExtra, SummaryExtra } from "../lib/constants.js";
import { readEvent } from "../lib/events.js";
import { readNumber } from "../lib/fields.js";
import { Splitter } from "../lib/framing.js";
import { Replica } from "../lib/replica.js";
import { encodeCommand, encodeHello, LEAVE, RESYNC } from "../lib/requests.js";
import { View } from "../lib/view.js";
import { aimOf, assertClose, bytesOf, eventOf, golden, units, updatesOf } from "./golden.js";

/** A client writes its messages and never reads them, so it has none to reject. */
const covered = ["about", "rejected_client_messages"];

function section(name, check) {
  covered.push(name);
  Deno.test(`golden ${name}`, () => {
    ok(Object.keys(golden[name]).length > 0);
    check(golden[name]);
  });
}

Deno.test("every section of the vectors is checked", () => {
  deepStrictEqual(Object.keys(golden).sort(), covered.sort());
});

function encode(message) {
  if (typeof message === "string") return { Resync: RESYNC, Leave: LEAVE }[message];
  if (message.Hello) return encodeHello({ ...message.Hello, ...message.Hello.wishes, standIn: message.Hello.stand_in });
  const { number, intent } = message.Command;
  const [type, body] = typeof intent === "string" ? [intent] : Object.entries(intent)[0];
  // No double holds these, so they check the integers alone.
  if (typeof body === "string") return new Writer().uint(1).uint(BigInt(number)).uint(4).int(BigInt(body)).framed();
  if (typeof body?.aim?.Entity === "string") {
    return new Writer().uint(1).uint(number).uint(0).uint(body.ability).uint(1).uint(BigInt(body.aim.Entity)).uint(0)
      .framed();
  }
  const order = (given) => ({ ...given, aim: aimOf(given.aim) });
  const fields = {
    Act: () => ({ order: order(body) }),
    Plan: () => ({ order: order(body[0]), spot: units(body[1]) }),
    Unplan: () => ({ start: units(body) }),
    Answer: () => body,
    WalkTo: () => ({ point: body.map(units) }),
    WalkToward: () => ({ direction: body.map(units) }),
  };
  return encodeCommand(number, { type, ...fields[type]?.() });
}

section("client_messages", (vectors) => {
  for (const { hex, message } of vectors) deepStrictEqual(encode(message), bytesOf(hex), JSON.stringify(message));
});

section("close", ({ hex, code, text }) => {
  const [message] = new Splitter().push(bytesOf(hex));
  deepStrictEqual(new Replica().apply(message).close, { code: codes.closeName(code), text });
});

section("codes", (lists) => {
  const namers = {
    CloseCode: codes.closeName,
    Refusal: (code) => codes.readRefusal([code, 0, 0], null).code,
    Removal: codes.removalName,
    SeenBy: codes.seenByName,
    Standing: codes.standingName,
    StopReason: codes.stopName,
    Targeting: codes.targetingName,
  };
  for (const [list, names] of Object.entries(lists)) {
    for (const [name, code] of Object.entries(names)) strictEqual(namers[list](code), name);
    strictEqual(namers[list](99), "Unknown99");
  }
});

section("numbers", (vectors) => {
  for (const { hex, old, tick, value } of vectors) {
    const reader = new Reader(bytesOf(hex));
    strictEqual(reader.whole(readNumber(reader, BigInt(tick), BigInt(old))), BigInt(value), hex);
  }
});

section("events", (vectors) => {
  for (const { hex, frame_tick, tick, event } of vectors) {
    const reader = new Reader(bytesOf(hex));
    deepStrictEqual(reader.whole(readEvent(reader, BigInt(frame_tick), null)), eventOf(event, tick));
  }
});

function checkOwnEntity(replica, samples, name) {
  for (const sample of samples) {
    const { me } = new View(replica, sample.tick);
    const seen = {
      cast_elapsed: me.cast?.elapsed ?? null,
      cast_left: me.cast?.remaining ?? null,
      cooldown: me.cooldown(0).remaining * 1e-6,
      effects_left: me.effects.map((effect) => effect.remaining && Number(effect.remaining.toFixed(6))),
      plan_starts: me.plans.map((plan) => plan.start),
      pool: me.health?.value ?? null,
      position: me.position,
      spots: me.spots,
      tick: sample.tick * 1e-6,
    };
    const scaled = Object.entries(sample).map(([key, value]) => [key, value?.map?.(units) ?? units(value)]);
    assertClose(seen, Object.fromEntries(scaled), name);
  }
}

function checkMessages(messages, name) {
  const replica = new Replica();
  const line = (key, fields) =>
    `${key.join(" ")}: ${Array.from(fields, (field) => field ?? 0).join(" ")}`.replace(/( 0)* ?$/, "");
  for (const { hex, step, tick, hash, facts, updates, own_entity } of messages) {
    const found = replica.apply(bytesOf(hex));
    deepStrictEqual([replica.step, replica.tick, replica.hash()], [step, tick, hash].map(BigInt), name);
    deepStrictEqual(
      [...replica.facts.all()].map(({ key, fields }) => line(key, fields)).sort(),
      facts.map((fact) => line([fact.scope, fact.kind, fact.subject, fact.item, fact.slot], fact.fields)).sort(),
    );
    deepStrictEqual({ ...found, welcome: found.welcome !== null }, updatesOf(updates, replica.summary));
    checkOwnEntity(replica, own_entity ?? [], name);
  }
}

section("server_messages", (messages) => checkMessages(messages, "server_messages"));
section("exchanges", (exchanges) => exchanges.forEach(({ messages, name }) => checkMessages(messages, name)));

for (const name of ["extrapolation", "spots"]) {
  section(name, (vectors) => {
    for (const { hex, name, own_entity } of vectors) {
      const replica = new Replica();
      replica.apply(bytesOf(hex));
      checkOwnEntity(replica, own_entity, name);
    }
  });
}

section("summary", (summary) => {
  const replica = new Replica();
  replica.apply(bytesOf(golden.server_messages[0].hex));
  const convert = (value, key) => {
    if (["range", "amount", "cooldown", "windup", "channel", "radius"].includes(key)) return units(value);
    if (key === "arena") return { min: value[0].map(units), max: value[1].map(units) };
    if (key === "seen_by") return codes.seenByName(value);
    if (key === "targeting") return codes.targetingName(value);
    if (Array.isArray(value)) return value.map((part) => convert(part));
    if (value === null || typeof value !== "object") return value;
    const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    return Object.fromEntries(Object.entries(value).map(([name, part]) => [camel(name), convert(part, name)]));
  };
  // The section holds the Summary record alone, and the "extras" section checks the other fields.
  const omit = (item, extras) => Object.fromEntries(Object.entries(item).filter(([name]) => !(name in extras)));
  deepStrictEqual({
    ...omit(replica.summary, SummaryExtra),
    effects: replica.summary.effects.map((effect) => omit(effect, EffectExtra)),
    abilities: replica.summary.abilities.map((ability) => omit(ability, AbilityExtra)),
    archetypes: replica.summary.archetypes.map((archetype) => omit(archetype, ArchetypeExtra)),
  }, convert(summary));
});

section("extras", (vectors) => {
  for (const { hex, name, persists } of vectors) {
    const replica = new Replica();
    replica.apply(bytesOf(golden.server_messages[0].hex));
    const expected = structuredClone(replica.summary);
    expected.effects[0].persists = persists;
    replica.apply(bytesOf(hex));
    deepStrictEqual(replica.summary, expected, name);
  }
});

section("obstacles", ([{ hex, lines, areas: [area] }]) => {
  const replica = new Replica();
  replica.apply(bytesOf(hex));
  const obstacles = new View(replica, 0).obstacles([0, 0], 30);
  for (const { name, from, to, radius, reach } of lines) {
    strictEqual(Math.round(obstacles.reach(from.map(units), to.map(units), units(radius)) * 1e6), reach, name);
  }
  const [length, breadth] = [area.length, area.breadth].map(units);
  const { at_aim: atAim, hostile, needs_sight: needsSight } = area;
  const shape = codes.areaShapeName(area.shape);
  deepStrictEqual(replica.summary.abilities[0].areas, [{ shape, length, breadth, atAim, hostile, needsSight }]);
});

section("rejected_lengths", (vectors) => {
  for (const { hex, name } of vectors) throws(() => [...new Splitter().push(bytesOf(hex))], ProtocolError, name);
});

section("rejected_server_messages", (vectors) => {
  for (const { hex, name } of vectors) throws(() => new Replica().apply(bytesOf(hex)), ProtocolError, name);
});

Deno.test("a stream splits alike wherever its chunks end", () => {
  const stream = Uint8Array.from([2, 7, 8, 0, 0x82, 1, ...new Array(130).fill(9), 1, 5]);
  for (let cut = 0; cut <= stream.length; cut++) {
    const splitter = new Splitter();
    const messages = [...splitter.push(stream.subarray(0, cut)), ...splitter.push(stream.subarray(cut))];
    deepStrictEqual(messages.map((message) => [...message]), [[7, 8], [], new Array(130).fill(9), [5]]);
  }
});

Deno.test("a damaged message is applied or is a protocol error, and nothing else", () => {
  const whole = bytesOf(golden.server_messages[0].hex);
  let refused = 0;
  for (let at = 0; at < whole.length; at++) {
    for (
      const damaged of [whole.subarray(0, at), whole.with(at, 0), whole.with(at, 0xfd), whole.with(at, whole[at] + 1)]
    ) {
      try {
        new Replica().apply(damaged);
      } catch (error) {
        ok(error instanceof ProtocolError, error.stack);
        refused++;
      }
    }
  }
  ok(refused > whole.length);
});

Deno.test("the view reads the vectors' room", () => {
  const replica = new Replica();
  replica.apply(bytesOf(golden.server_messages[0].hex));
  const view = new View(replica, 4000.5);
  const { me } = view;
  deepStrictEqual(view.fight, {
    attempt: 2,
    standing: "Running",
    since: 3000,
    started: 3000,
    winner: null,
    lootingUntil: null,
    over: false,
  });
  deepStrictEqual([view.entities, view.focus, view.seats], [[me], [me], [view.mySeat]]);
  deepStrictEqual([me.name, me.grants, me.rows(0)], ["Zoë of the Café", [0], [{ entity: 300, value: 0.25 }]]);
  deepStrictEqual(me.seat.meter, { damage: 12345, healing: 0, taken: 0, deaths: 1 });
  deepStrictEqual(me.cards, [{ pile: 0, ability: 0, count: 2 }]);
  deepStrictEqual(me.prompts, [{ question: 0, low: -1, high: 3, remaining: 59.5 }]);
  deepStrictEqual(me.cooldown(0), { remaining: 2.5, length: 3, shared: true, charges: 1 });
  strictEqual(me.obstacle(0).code, "Blocked");
  assertClose([me.position, me.cast.elapsed, view.missiles[0].progress], [[0.03, -0.04, 0], 1.875, 0.5 / 9]);
});
