// The library in a game's own page, from another origin.

import { deepStrictEqual, ok } from "node:assert";
import { serve } from "./ledger.js";
import { until } from "./processes.js";
import { browserTest } from "./support.js";

const read = (/** @type {string} */ path) => Deno.readTextFile(new URL(path, import.meta.url));

browserTest("the manual's example plays", async ({ folder, open, cleanup }) => {
  let example = "";
  const site = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async ({ url }) => {
    const { pathname } = new URL(url);
    const [body, type] = /^\/lib\/[\w/]+\.js$/.test(pathname)
      ? [await read(`../..${pathname}`), "text/javascript"]
      : [`<script type="module">${example}; Object.assign(globalThis, { client, verdict });</script>`, "text/html"];
    return new Response(body, { headers: { "content-type": type } });
  });
  cleanup.use(site);
  const origin = `http://127.0.0.1:${site.addr.port}`;
  const server = cleanup.use(await serve(folder, "--web-origin", origin));
  const manual = await read("../../../../docs/clients/browser.md");
  example = manual.split("```js")[1].split("```")[0].replace("http://127.0.0.1:8080", server.page);

  const tab = await open(origin);
  await until("the walk is over", () => tab.evaluate(() => /^10\.0 north, boss at \d/.test(document.title)));
  await until("a hash has been checked", () => tab.evaluate(() => Reflect.get(globalThis, "client").stats.hashChecks));
  const [verdict, { desyncs }] = await tab.evaluate(
    () => [Reflect.get(globalThis, "verdict"), Reflect.get(globalThis, "client").stats],
  );
  ok(verdict.outcome === "Done" || verdict.refusal.text);
  deepStrictEqual([verdict.number, desyncs], [1, 0]);
});
