import { deepStrictEqual, ok } from "node:assert";
import { Kind } from "../lib/constants.js";
import { clientTest, clock, fact, ME, verdict, welcome } from "./fake.js";
import { assertClose } from "./golden.js";

const place = (client) => client.view().me.position.slice(0, 2).map((part) => Number(part.toFixed(6)));
const walkEast = (since) => fact(Kind.Motion, ME, 0, 1e6, 0, 1e7, 0, since + 100, since, 0, 0, 1e5, 0);
const standAt = (x) => fact(Kind.Motion, ME, 0, 1e6, 0, x, 0, 0, 0, x);

clientTest("a walk starts and stops before the server answers", async ({ client, link, time }) => {
  await link.say(welcome());
  client.walkToward(3, 4);
  await time.pass(500);
  client.halt();
  await time.pass(500);
  assertClose([place(client), client.view().me.confirmedPosition], [[1.8, 2.4], [0, 0, 0]]);
});

clientTest("a walk that the server confirms a round trip later does not jump", async ({ client, link, time }) => {
  await time.pass(100);
  await link.say(welcome());
  client.walkToward(1, 0);
  await time.pass(100);
  assertClose(place(client), [0.6, 0]);
  // A command runs before the tick whose frame answers it.
  await link.say(clock(6), walkEast(105), verdict(1, 0));
  assertClose(place(client), [0.6, 0]);
  await time.pass(100);
  assertClose(place(client), [1.2, 0]);
});

clientTest("a refused walk eases back", async ({ client, link, time }) => {
  await link.say(welcome());
  client.walkToward(1, 0);
  await time.pass(100);
  await link.say(clock(6), verdict(1, 2, 18));
  assertClose(place(client), [0.6, 0]);
  await time.pass(100);
  ok(place(client)[0] > 0.1 && place(client)[0] < 0.3);
  await time.pass(1000);
  deepStrictEqual(place(client), [0, 0]);
});

clientTest("a teleport is not eased", async ({ client, link }) => {
  await link.say(welcome());
  await link.say(clock(1), standAt(9e6));
  deepStrictEqual(place(client), [9, 0]);
});

clientTest("a direction slides along the arena's edge at full speed", async ({ client, link, time }) => {
  await link.say(welcome(), standAt(9.4e6));
  client.walkToward(3, 4);
  await time.pass(500);
  assertClose(place(client), [10, 2.8]);
});

clientTest("a destination is kept inside the arena", async ({ client, link, time }) => {
  await link.say(welcome(), standAt(9e6));
  client.walkTo(50, 0);
  await time.pass(500);
  deepStrictEqual([place(client), client.view().me.moving], [[10, 0], false]);
});

clientTest("a walk is shown as far as the first obstacle", async ({ client, link, time }) => {
  await link.say(welcome());
  const doors = [{ name: "Gate", ends: [[2, -1], [2, 1]] }];
  client.view().summary.map = { name: "Yard", edge: null, walls: [], blocks: [], pillars: [], doors };
  client.walkToward(1, 0);
  await time.pass(500);
  deepStrictEqual([place(client), client.view().me.moving], [[2, 0], false]);
  await link.say(clock(0), fact(Kind.Door, 0, 0, 1));
  await time.pass(1000);
  ok(place(client)[0] > 3);
});

const hindrances = {
  rooted: fact(Kind.Effect, ME, 1, 0, 0, 1),
  dead: fact(Kind.Entity, ME, 0, 1, 3, 1),
  "out of the fight": fact(Kind.Room, 0, 0, 1e6, 1, 3),
};
for (const [state, hindrance] of Object.entries(hindrances)) {
  clientTest(`one who is ${state} does not walk`, async ({ client, link, time }) => {
    await link.say(welcome(), hindrance);
    client.walkToward(1, 0);
    await time.pass(500);
    deepStrictEqual(place(client), [0, 0]);
  });
}
