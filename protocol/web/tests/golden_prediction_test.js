// The cases that the Rust client is held to, which were recorded from a real room.

import { deepStrictEqual, ok } from "node:assert";
import { clientTest } from "./fake.js";
import { bytesOf } from "./golden.js";

const cases = JSON.parse(Deno.readTextFileSync(new URL("../../wire/golden/prediction.json", import.meta.url)));

function isNear(one, other) {
  if (typeof one === "number") return Math.abs(one - other) < 0.005;
  if (one === null || other === null || typeof one !== "object") return one === other;
  return Object.keys({ ...one, ...other }).every((key) => isNear(one[key], other[key]));
}

/** A view has fractions of a tick where the cases have whole ones. */
function describe({ me, entities, missiles, tick }) {
  const { cast, grants } = me;
  return {
    place: me.position.slice(0, 2),
    facing: me.facing,
    cast: cast && [cast.ability, cast.channelling, cast.elapsed - cast.speed * (tick % 1)],
    mana: me.pool(1).value,
    cooldowns: grants.map((ability) => Math.ceil(me.cooldown(ability).remaining)),
    spent: grants.map((ability) => Math.max(1, me.ability(ability).charges) - me.cooldown(ability).charges),
    rival: entities[1].position.slice(0, 2),
    missiles: missiles.map(({ position }) => position.slice(0, 2)),
  };
}

for (const [name, steps] of Object.entries(cases)) {
  clientTest(name, async ({ client, server, time }) => {
    // This makes the pause before reconnecting 50 ms.
    using stub = new DisposableStack();
    stub.adopt(Math.random, (random) => Math.random = random);
    Math.random = () => 0;
    const noticed = [];
    let summary;
    const notice = (what, { ability }) => noticed.push([what, ability]);
    client.on("predicted", (event) => notice(`predicted ${event.type}`, event));
    client.on("takenBack", (act) => notice("taken back", act));
    client.on("event", (event) => {
      if (!["Started", "Finished"].includes(event.type)) return;
      notice(`${event.predicted ? "confirmed" : "told"} ${event.type}`, event);
    });
    for (const { at, receives, loses, sends, shows, notices } of steps) {
      await time.pass(at / 1000 - performance.now());
      if (receives) await server.links.at(-1).stream(bytesOf(receives));
      if (loses) await server.links.at(-1).drop();
      if (sends) client[sends[0]](...sends.slice(1));
      if (shows) {
        const shown = describe(client.view());
        ok(isNear(shown, shows), `at ${at}\n   shown ${JSON.stringify(shown)}\nexpected ${JSON.stringify(shows)}`);
      }
      summary ??= client.view().summary;
      const named = noticed.splice(0).map(([what, ability]) => `${what} ${summary.abilities[ability].name}`);
      deepStrictEqual({ at, notices: named }, { at, notices });
    }
  });
}
