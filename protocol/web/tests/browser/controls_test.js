import { ok, strictEqual } from "node:assert";
import { serve } from "./ledger.js";
import { until } from "./processes.js";
import { browserTest, forgiveOutage, passesHashChecks } from "./support.js";

const ZAPS = Array.from({ length: 60 }, (_, at) => `Zap${at}`);
const CATALOG = `stat Speed default 7
movement Speed

ability Gather
  windup 600s
  channel 600s
  releasable

ability Hold
  channel 600s
  releasable

${ZAPS.map((name) => `ability ${name}\n  windup 1s\n`).join("\n")}
archetype Hero
  grants Gather Hold ${ZAPS.join(" ")}
`;

/** @param {import("./support.js").Bench} bench */
async function join({ folder, open, cleanup }) {
  await Deno.writeTextFile(`${folder}/yard.ledger`, CATALOG);
  const server = cleanup.use(await serve(folder, "--content", `${folder}/yard.ledger`));
  const tab = await open(`${server.page}#room=yard&player=Ada`);
  await tab.shows(".action", /Zap59/);
  return tab;
}

browserTest("in a small window the arena fits, and the wheel reaches every ability", async (bench) => {
  const tab = await join(bench);
  const box = (/** @type {string} */ selector) =>
    tab.evaluate((selector) => document.querySelector(selector)?.getBoundingClientRect().toJSON(), selector);
  for (const [width, height] of [[920, 500], [800, 500], [390, 750]]) {
    await tab.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
    await tab.evaluate(() => document.querySelector("#arena")?.scrollIntoView({ block: "end" }));
    const arena = await box("#arena");
    ok(arena.left >= 0 && arena.right <= width && arena.height > 150, `at ${width}: ${JSON.stringify(arena)}`);
    await until(`the last ability is in sight at ${width}`, async () => {
      const wheel = { type: "mouseWheel", x: width / 2, y: height - 30, deltaX: 0, deltaY: 100 };
      await tab.send("Input.dispatchMouseEvent", wheel);
      return (await box("[data-ability=Zap59]")).bottom <= height;
    });
  }
});

browserTest("Release is offered in a channel, and not in its wind-up", async (bench) => {
  const tab = await join(bench);
  const offered = async () => (await tab.texts(".action.plain:enabled .name")).join();
  await tab.press("1");
  strictEqual(await until("the wind-up has begun", offered), "Stop");
  await tab.press("x");
  await until("it has stopped", async () => await offered() === "");
  await tab.press("2");
  strictEqual(await until("the channel has begun", offered), "Stop,Release");
});

browserTest("the lobby keeps names to 64 bytes", async ({ folder, open, cleanup }) => {
  const server = cleanup.use(await serve(folder));
  const tab = await open(server.page);
  await tab.shows("#lobby-catalog", /Catalog/);
  for (const field of ["#player-name", "#new-room"]) {
    await tab.evaluate((field) => /** @type {HTMLInputElement} */ (document.querySelector(field)).select(), field);
    await tab.type("勇".repeat(30));
  }
  await tab.click("#open-and-play");
  await tab.shows("#own-frame", /(?<!勇)勇{21}(?!勇)/);
  await tab.shows("#room-name", / 勇{21}$/);
});

browserTest("a key that is still held walks on after a restart", async ({ folder, open, cleanup }) => {
  await Deno.writeTextFile(`${folder}/yard.ledger`, CATALOG);
  const server = cleanup.use(await serve(folder, "--content", `${folder}/yard.ledger`));
  const tab = await open(`${server.page}#room=yard&player=Ada`);
  await tab.shows(".action", /Zap59/);
  const x = () => tab.figure("#own-frame", "data-x");
  await tab.key("keyDown", "d");
  await until("the walk has begun", async () => await x() > 2);
  await server.kill();
  await tab.shows("#connection", /Reconnecting/);
  await server.startAgain();
  await tab.shows("#connection", /Live/);
  await passesHashChecks(tab, 1);
  const from = await x();
  await until("the walk goes on", async () => await x() > from + 7);
  forgiveOutage(tab);
});
