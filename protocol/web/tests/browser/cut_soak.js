// Cuts a browser's network, and times how soon its client is current again. `make soak-cut-browser` runs it.

import { deepStrictEqual } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "./ledger.js";
import { startRelay } from "./relay.js";
import { browserTest, forgiveOutage } from "./support.js";

const CUTS_MS = [1500, 3800, 6000, 9100, 11_600, 14_000];
/** Chromium gives up a connection that has been silent for about 8 s, and then paces the new handshake itself. */
const [KEPT_MS, BOUND_MS, REDIAL_BOUND_MS] = [7000, 1000, 3000];

browserTest("a browser is current soon after a cut", async ({ folder, open, cleanup }) => {
  const server = cleanup.use(await serve(folder));
  cleanup.use(server.bots("--room", "cut", "--duration", "3m"));
  const { port, certificate_hashes } = await server.api("server");
  const relay = cleanup.use(await startRelay());
  relay.serverPort = port;
  const tab = await open(server.page);
  const misses = [];
  for (const length of CUTS_MS) {
    await tab.evaluate(
      async (library, url, certificateHashes) => {
        const client = new (await import(library)).Client({ url, certificateHashes, room: "cut", watch: true });
        Object.assign(globalThis, { client });
        await client.ready();
      },
      `${server.page}lib/ledger.js`,
      `https://127.0.0.1:${relay.port}/ledger`,
      certificate_hashes,
    );
    await sleep(1000);
    relay.drops = () => true;
    await sleep(length);
    relay.drops = () => false;
    const back = performance.now();
    // A verdict comes after every frame that was sent before it.
    const reconnects = await tab.evaluate(async () => {
      const client = Reflect.get(globalThis, "client");
      do await client.ready(); while ((await client.halt()).refusal.code === "Offline");
      client.close();
      return client.stats.reconnects;
    });
    const time = Math.round(performance.now() - back);
    if (time > (length <= KEPT_MS ? BOUND_MS : REDIAL_BOUND_MS)) misses.push(length);
    console.log(`cut ${length} ms: current after ${time} ms, with ${reconnects} reconnects`);
  }
  forgiveOutage(tab);
  deepStrictEqual(misses, []);
});
