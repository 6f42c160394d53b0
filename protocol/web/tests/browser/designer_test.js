import { strictEqual } from "node:assert";
import { serve } from "./ledger.js";
import { until } from "./processes.js";
import { browserTest, passesHashChecks } from "./support.js";

const catalog = (/** @type {string} */ vigour) =>
  `pool Health max ${vigour}
damage Health

archetype Hero
  full Health

encounter Yard
  seats 2 Fighter Hero
`;

browserTest("a designer saves, sees an error, mends it and restarts the room", async ({ folder, open, cleanup }) => {
  const file = `${folder}/yard.ledger`;
  await Deno.writeTextFile(file, catalog("100"));
  const server = cleanup.use(await serve(folder, "--watch", "--content", file));
  const tab = await open(`${server.page}#room=yard&player=Ada&seat=1`);
  const own = (/** @type {string} */ attribute) => tab.figure(".unit[data-own]", attribute);
  await until("the hero has 100", async () => await own("data-health") === 100);
  const entity = await own("data-entity");

  await Deno.writeTextFile(file, catalog("Vigor"));
  await tab.shows("#catalog-error", /yard\.ledger:1[^]*Vigor|Vigor[^]*yard\.ledger:1/);

  await Deno.writeTextFile(file, catalog("250"));
  await tab.shows("#catalog-notice");
  await until("the error has gone", async () => (await tab.texts("#catalog-error")).length === 0);
  strictEqual(await own("data-health"), 100);
  await tab.click("#restart");
  await until("the hero has 250", async () => await own("data-health") === 250);
  strictEqual(await own("data-entity"), entity);
  await until("the notice has gone", async () => (await tab.texts("#catalog-notice")).length === 0);
  await passesHashChecks(tab, 1);
});

browserTest("a restart keeps a player whose role has been renamed", async ({ folder, open, cleanup }) => {
  const file = `${folder}/yard.ledger`;
  await Deno.writeTextFile(file, catalog("100"));
  const server = cleanup.use(await serve(folder, "--watch", "--content", file));
  const tab = await open(`${server.page}#room=yard&player=Ada&role=Fighter`);
  await tab.shows("#connection", /Live/);
  await Deno.writeTextFile(file, catalog("250").replace("Fighter", "Guard"));
  await tab.shows("#catalog-notice");
  await tab.click("#restart");
  await until("the hero has 250", async () => await tab.figure(".unit[data-own]", "data-health") === 250);
});

browserTest("a designer clicks a stat and a hit, and is told why", async ({ folder, open, cleanup }) => {
  const file = `${folder}/yard.ledger`;
  const rules = `stat Power default 10
effect Sore
  Power x 1.5
  every 1s
    deal Power / 5 to holder
`;
  await Deno.writeTextFile(file, rules + catalog("1000").replace("full Health", "full Health\n  has Sore"));
  const server = cleanup.use(await serve(folder, "--watch", "--content", file));
  const tab = await open(`${server.page}#room=yard&player=Ada&seat=1`);
  await tab.click("#why-open");
  await tab.click("#why-figures button", "Power 15");
  await tab.shows(
    "#why-answer",
    /Ada\.Power is 15[^]*base 10[^]*x 1\.5 from Sore by Ada \(.*yard\.ledger:3: Power x 1\.5\)/,
  );
  await tab.click("#log-lines li", "hits Ada");
  await tab.shows("#why-answer", /deal 3 to Ada[^]*yard\.ledger:5[^]*\[Power 15\] \/ 5 = 3/);
});
