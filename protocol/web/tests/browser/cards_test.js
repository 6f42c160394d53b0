import { deepStrictEqual, strictEqual } from "node:assert";
import { serve } from "./ledger.js";
import { until } from "./processes.js";
import { browserTest, inRepository, passesHashChecks } from "./support.js";

browserTest("a turn of the card game is laid on the timeline, and played", async ({ folder, open, cleanup }) => {
  const server = cleanup.use(await serve(folder, "--content", inRepository("content/cookbook/card-timeline.ledger")));
  const tab = await open(`${server.page}#room=barrow&player=Ada`);
  const hand = async () => (await tab.texts("#hand .action")).length;
  const laid = async () => (await tab.texts(".lane[data-own] .entries .entry .name")).map((text) => text.split(" ")[0]);
  const tick = () => tab.figure("#standing", "data-tick");
  await tab.shows(".lane:not([data-own]) .entry", /Nip/);
  await tab.shows("#pace", /Time holds/);
  const began = await tick();
  strictEqual(await hand(), 4);

  // The deal is random, but always holds Linger, which another card may cut short at any tick.
  await tab.click("#hand [data-ability=Linger]");
  await tab.click(".spot[data-spot='0']");
  await until("Linger is laid", async () => (await laid()).length === 1 && await hand() === 3);
  // The enemy would interrupt a Stitch, of which there is only one.
  const names = await tab.texts("#hand .action .name");
  const at = names.findIndex((name) => name !== "Stitch");
  const second = names[at];
  await tab.press(String(at + 1));
  await until("every tick of Linger is a spot", async () => (await tab.texts(".spot")).length === 9);
  await tab.click(".spot[data-spot='2']");
  await tab.shows(".lane[data-own] .entry[data-start='2']");
  deepStrictEqual([await laid(), await tick()], [["Linger", second], began]);
  const length = parseInt((await tab.texts(".lane[data-own] .entry[data-start='2'] .figure"))[0]);

  await tab.click("#action-bar [data-ability=Go]");
  await tab.shows("#log-lines li", new RegExp(`Ada begins ${second}`));
  await until("both cards are discarded", async () => await tab.figure("[data-pile='2']", "data-count") === 2);
  await tab.shows("#pace", /Time holds/);
  deepStrictEqual([await laid(), await tick()], [[], began + 2 + length]);
  await passesHashChecks(tab);
});
