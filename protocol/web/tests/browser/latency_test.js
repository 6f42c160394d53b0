// The page and the library at a round trip of 100 ms.

import { deepStrictEqual, ok } from "node:assert";
import { serve } from "./ledger.js";
import { until } from "./processes.js";
import { startRelay } from "./relay.js";
import { browserTest, passesHashChecks } from "./support.js";

const CATALOG = `stat Speed default 7
movement Speed
ability Gather
  windup 600s
ability Roll
  dash to ahead(holder, 4) at 30
archetype Hero
  grants Gather Roll
`;

/** @param {import("./support.js").Bench} bench */
async function serveFarAway({ folder, cleanup }) {
  await Deno.writeTextFile(`${folder}/yard.ledger`, CATALOG);
  const relay = cleanup.use(await startRelay());
  const flags = ["--content", `${folder}/yard.ledger`, "--web-dial", `127.0.0.1:${relay.port}`];
  const server = cleanup.use(await serve(folder, ...flags));
  Object.assign(relay, { serverPort: server.port, delay: 50 });
  return { server, relay };
}

browserTest("a cast bar and a dash show before their verdicts", async (bench) => {
  const { server, relay } = await serveFarAway(bench);
  const tab = await bench.open(`${server.page}#room=yard&player=Ada`);
  await tab.shows(".action", /Roll/);
  await passesHashChecks(tab, 1);
  const [x, verdicts] = [
    (name = "data-x") => tab.figure("#own-frame", name),
    () => tab.figure("#verdict", "data-count"),
  ];
  const start = await x();

  // No verdict can come while the relay is cut, however slow this machine is.
  relay.drops = () => true;
  await tab.press("2");
  await tab.press("1");
  await tab.shows("#own-frame .cast[data-state=windup]", /Gather/);
  await until("the dash is shown", async () => await x("data-predicted-x") > start + 3);
  deepStrictEqual([await x(), await verdicts() || 0], [start, 0]);

  relay.drops = () => false;
  await until("the server has dashed too", async () => await verdicts() === 2 && await x() === start + 4);
  await tab.shows("#own-frame .cast[data-state=windup]", /Gather/);
  await passesHashChecks(tab, 1);
});

browserTest("datagrams fill the gaps that lost packets leave", async (bench) => {
  const { server, relay } = await serveFarAway(bench);
  const tab = await bench.open(server.page);
  await tab.evaluate(async (library) => {
    const client = new (await import(library)).Client({ room: "yard", player: "Ada" });
    await client.ready();
    /** @type {Promise<unknown>[]} */
    const verdicts = [];
    const timer = setInterval(() => verdicts.push(client.walkToward(verdicts.length % 2 - 0.5, 0)), 50);
    Object.assign(globalThis, { client, stop: () => (clearInterval(timer), Promise.all(verdicts)) });
  }, `${server.page}lib/ledger.js`);
  const packets = { up: 0, down: 0 };
  relay.drops = (way) => ++packets[way] % 7 === 0;
  const stats = () => tab.evaluate(() => Reflect.get(globalThis, "client").stats);
  await until("frames are repaired", async () => (await stats()).repairs > 20 && (await stats()).hashChecks > 3);

  /** @type {{number: number, outcome: string}[]} */
  const verdicts = await tab.evaluate(() => /** @type {any} */ (globalThis).stop());
  ok(verdicts.every(({ number, outcome }, at) => number === at + 1 && outcome === "Done"));
  deepStrictEqual([(await stats()).desyncs, (await stats()).reconnects], [0, 0]);
});
