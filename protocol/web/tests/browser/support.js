// What every test in a browser starts with, and ends with.

import { deepStrictEqual } from "node:assert";
import { fileURLToPath } from "node:url";
import { startChromium } from "./chromium.js";
import { scratch } from "./ledger.js";
import { until } from "./processes.js";

/** @import { Tab } from "./chromium.js" */
/** @typedef {{folder: string, open: (url: string) => Promise<Tab>, cleanup: AsyncDisposableStack}} Bench */

/**
 * Runs a test with a folder and a browser of its own. It fails if a tab has an error on its console.
 * @param {string} name
 * @param {(bench: Bench) => Promise<void>} run What it gives to `cleanup` outlasts the screenshots of a failure.
 */
export function browserTest(name, run) {
  Deno.test({ name, sanitizeOps: false, sanitizeResources: false }, async () => {
    await using folder = await scratch();
    await using cleanup = new AsyncDisposableStack();
    await using chromium = await startChromium();
    /** @type {Tab[]} */
    const tabs = [];
    const open = async (/** @type {string} */ url) => tabs[tabs.push(await chromium.open(url)) - 1];
    try {
      await run({ folder: folder.path, open, cleanup });
      deepStrictEqual(tabs.flatMap((tab) => tab.errors), []);
    } catch (error) {
      for (const tab of tabs) {
        const path = await Deno.makeTempFile({ prefix: "ledger-failed-", suffix: ".png" });
        await tab.screenshot(path).then(() => console.log("screenshot:", path, tab.errors), () => Deno.remove(path));
      }
      throw error;
    }
  });
}

/** @param {string} path From the repository's root. */
export const inRepository = (path) => fileURLToPath(new URL(`../../../../${path}`, import.meta.url));

/**
 * Waits for more hash checks, and fails if any has ever found a difference.
 * @param {Tab} tab
 */
export async function passesHashChecks(tab, more = 2) {
  const checks = () => tab.figure("#hashes", "data-checks");
  const before = await checks() || 0;
  await until("more hashes are checked", async () => await checks() >= before + more);
  deepStrictEqual(await tab.figure("#hashes", "data-desyncs"), 0);
}

/**
 * The browser itself logs each request that fails while a server is down.
 * @param {Tab} tab
 */
export function forgiveOutage(tab) {
  tab.errors = tab.errors.filter((error) => !/net::ERR_(CONNECTION_|EMPTY_RESPONSE|QUIC_)/.test(error));
}
