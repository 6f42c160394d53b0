import { notDeepStrictEqual, ok, strictEqual } from "node:assert";
import { cpSync } from "node:fs";
import { serve } from "./ledger.js";
import { until } from "./processes.js";
import { browserTest, forgiveOutage, inRepository, passesHashChecks } from "./support.js";

/** @import { Tab } from "./chromium.js" */

/**
 * The built-in raid, but for a Pyromancer who outlives any delay in the test.
 * @param {string} folder
 */
function sturdyRaid(folder) {
  cpSync(inRepository("content/raid"), `${folder}/raid`, { recursive: true });
  const file = `${folder}/raid/classes/pyromancer.ledger`;
  Deno.writeTextFileSync(file, Deno.readTextFileSync(file).replace("is Raider\n", "$&  base MaxHealth 9000000\n"));
  return `${folder}/raid/raid.ledger`;
}

/**
 * Holds a key until the server has the player some way along x.
 * @param {Tab} tab
 * @param {string} key
 * @param {number} sign
 */
async function walk(tab, key, sign) {
  const x = () => tab.figure("#own-frame", "data-x");
  const from = await x();
  await tab.key("keyDown", key);
  await until(`${key} has moved the player`, async () => (await x() - from) * sign >= 2);
  await tab.key("keyUp", key);
}

/**
 * Tries again if the boss has made the player move, or has stunned it.
 * @param {Tab} tab
 * @param {string} key
 * @param {RegExp} line
 */
function castUntilLogged(tab, key, line) {
  return until(`the log shows ${line}`, async () => {
    await tab.press(key);
    return (await tab.texts("#log-lines li")).some((text) => line.test(text));
  });
}

browserTest("a visitor plays a raid among bots, through a restart of the server", async ({ folder, open, cleanup }) => {
  const server = cleanup.use(await serve(folder, "--content", sturdyRaid(folder)));
  cleanup.use(server.bots("--room", "keep", "--stand-in", "--allow-reconnects", "--duration", "10m"));
  const players = async () => (await server.api("rooms")).rooms[0]?.players;
  await until("bots have every seat", async () => await players() === 40);

  const tab = await open(server.page);
  await tab.shows("#rooms li", /40 of 40/);
  await tab.click("#player-name");
  await tab.evaluate(() => document.execCommand("selectAll"));
  await tab.type("Ada");
  await tab.click("#rooms button", "Watch");
  await tab.click("#seat-picker button", "Pyromancer");
  await tab.shows("#own-frame", /Ada.*Pyromancer/);
  await tab.shows("#standing", /Fighting/);
  strictEqual(await players(), 40);
  strictEqual((await tab.texts("#raid-frames .unit")).length, 40);

  const bossHealth = () => tab.figure("#boss-frames .unit", "data-health");
  const healthAtFirst = await bossHealth();
  await walk(tab, "a", -1);
  await walk(tab, "d", 1);
  await walk(tab, "d", 1);
  await tab.click("#boss-frames .unit");
  await castUntilLogged(tab, "1", /Ada hits .* for \d.*\(Fireball\)/);
  await until("the boss's health falls", async () => await bossHealth() < healthAtFirst);
  await passesHashChecks(tab);

  const place = async () => `${await tab.figure("#own-frame .unit", "data-entity")} ${await tab.texts("#standing")}`;
  const [placeBefore, healthBefore, before] = [await place(), await bossHealth(), await server.api("server")];
  await server.kill();
  await tab.shows("#connection", /Reconnecting/);
  await server.startAgain();
  notDeepStrictEqual((await server.api("server")).certificate_hashes, before.certificate_hashes);
  await tab.shows("#connection", /Live/);
  await passesHashChecks(tab);
  forgiveOutage(tab);
  strictEqual(await place(), placeBefore);
  ok(await bossHealth() <= healthBefore, "the fight went back");
  await tab.shows("#own-frame", /Ada/);
  await walk(tab, "d", 1);
  await castUntilLogged(tab, "5", /Ada hits .* for \d.*\(Cinder\)/);
});
