import { ok, strictEqual } from "node:assert";
import { ledger, serve } from "./ledger.js";
import { until } from "./processes.js";
import { browserTest } from "./support.js";

const CATALOG = `pool Health max 100
damage Health

effect Bleeding
  every 1s
    deal 20 to holder

archetype Hero
  full Health
  has Bleeding

encounter Yard
  seats 1 Fighter Hero
  lost when seat(Fighter, 1).dead
`;

browserTest("a recorded fight is paused, slowed and played to its end", async ({ folder, open, cleanup }) => {
  await Deno.writeTextFile(`${folder}/yard.ledger`, CATALOG);
  const server = cleanup.use(await serve(folder, "--content", `${folder}/yard.ledger`));
  await (await open(`${server.page}#room=yard&player=Ada`)).shows("#standing", /Lost/);
  const replays = `${folder}/data/replays`;
  const written = () => Array.fromAsync(Deno.readDir(replays)).catch(() => []);
  const { name } = await until(
    "it is written",
    async () => (await written()).find(({ name }) => name.endsWith(".replay")),
  );
  const [, link] = await cleanup.use(ledger("replay", `${replays}/${name}`, "--serve")).says(/watch it at (\S+)\n/);

  const tab = await open(link);
  const tick = () => tab.figure("#standing", "data-tick");
  await tab.shows("#standing", /Lost/);
  await tab.shows("#log-lines li", /Ada (dies|is killed)/);
  await tab.shows("#replay-pause", /Again/);
  const last = await tick();
  ok(await tab.figure("#hashes", "data-checks") > 0);

  await tab.click("#replay-speed");
  await tab.press("Escape");
  await tab.press("Home");
  // The list of speeds still has the focus.
  await tab.press("ArrowLeft");
  await tab.shows("#replay-pause", /Pause/);
  await tab.press(" ");
  await tab.shows("#replay-pause", /Play/);
  await tab.click("#meter-kinds button");
  await tab.press(" ");
  await tab.click("#replay-pause", "Pause");
  await tab.shows("#replay-pause", /Play/);
  const paused = await tick();
  await new Promise((resolve) => setTimeout(resolve, 500));
  ok(paused < last);
  strictEqual(await tick(), paused);

  // A slow machine can only make this take longer.
  const resumed = performance.now();
  await tab.click("#replay-pause", "Play");
  await until("half a second has been played", async () => await tick() > paused + 30);
  ok(performance.now() - resumed > 1900, "it played at more than a quarter of its speed");

  await tab.click("#replay-speed");
  await tab.press("Escape");
  await tab.press("End");
  await tab.shows("#standing", /Lost/);
  strictEqual(await tab.figure("#hashes", "data-desyncs"), 0);
});
