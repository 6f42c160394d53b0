import { deepStrictEqual, ok } from "node:assert";
import { serve } from "./ledger.js";
import { until } from "./processes.js";
import { browserTest, forgiveOutage, inRepository, passesHashChecks } from "./support.js";

/** @import { Tab } from "./chromium.js" */

/** How many of the arena's pixels have this colour. @param {Tab} tab @param {number[]} colour */
function pixelsOf(tab, colour) {
  return tab.evaluate((/** @type {number[]} */ wanted) => {
    const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("arena"));
    const data = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    let count = 0;
    for (let at = 0; at < data.length; at += 4) count += Number(wanted.every((part, axis) => data[at + axis] === part));
    return count;
  }, colour);
}

// Up on the screen is toward a lesser y only on a map from Tiled.
for (const [game, up] of /** @type {const} */ ([["dungeon", -1], ["arena", 1]])) {
  browserTest(`a visitor plays the ${game} among bots, through a kill`, async ({ folder, open, cleanup }) => {
    const server = cleanup.use(await serve(folder, "--content", inRepository(`content/${game}/${game}.ledger`)));
    const bots = cleanup.use(
      server.bots("--room", game, "--stand-in", "--allow-reconnects", "--duration", "10m", "--json"),
    );
    await until("bots have the seats", async () => (await server.api("rooms")).rooms[0]?.players >= 5);
    const tab = await open(`${server.page}#room=${game}&player=Ada`);
    await tab.shows("#own-frame", /Ada/);
    await until("the obstacles are drawn", async () => await pixelsOf(tab, [0x2b, 0x34, 0x46]) > 500);

    const y = () => tab.figure("#own-frame", "data-y");
    const from = await y();
    await tab.key("keyDown", "w");
    await until("the player walks up the screen", async () => (await y() - from) * up > 0);
    await tab.key("keyUp", "w");

    await tab.shows("#standing", /Fighting/);
    await passesHashChecks(tab, 5);
    await server.kill();
    await tab.shows("#connection", /Reconnecting/);
    await server.startAgain();
    await tab.shows("#connection", /Live/);
    await passesHashChecks(tab, 4);
    forgiveOutage(tab);
    const report = JSON.parse(await bots.interrupt());
    deepStrictEqual([report.desyncs, report.failures], [0, []]);
    ok(report.reconnects >= 4 && report.hash_checks > 20, JSON.stringify(report));
  });
}
