// Servers and bots of a test's own, on loopback.

import { fileURLToPath } from "node:url";
import { launch } from "./processes.js";

const bin = Deno.env.get("LEDGER_BIN") ?? fileURLToPath(new URL("../../../../target/release", import.meta.url));

/** @param {string[]} args */
export const ledger = (...args) => launch(`${bin}/ledger`, args);

/** Use it with `await using`, as all here. */
export async function scratch() {
  const path = await Deno.makeTempDir({ prefix: "ledger-browser-" });
  return { path, [Symbol.asyncDispose]: () => Deno.remove(path, { recursive: true }) };
}

/**
 * @param {string} folder For its data.
 * @param {string[]} flags
 */
export async function serve(folder, ...flags) {
  const start = (/** @type {string} */ listen, /** @type {string} */ web) =>
    ledger("serve", "--listen", listen, "--web", web, "--data", `${folder}/data`, "--no-overload-control", ...flags);
  const READY = /ready listen=(\S+) .*web=(\S+)/;
  let process = start("127.0.0.1:0", "127.0.0.1:0");
  const [, listen, web] = await process.says(READY).catch((error) => process.stop().then(() => Promise.reject(error)));
  return {
    page: `http://${web}/`,
    port: Number(listen.split(":")[1]),
    /** @returns {Promise<any>} */
    api: async (/** @type {string} */ route) => (await fetch(`http://${web}/api/${route}`)).json(),
    bots: (/** @type {string[]} */ ...args) =>
      launch(
        `${bin}/ledger-loadtest`,
        ["--server", listen, "--ca", `${folder}/data/cert.pem`, "--quiet", ...args],
      ),
    kill: () => process.stop(),
    /** On the same ports and data. */
    async startAgain() {
      process = start(listen, web);
      await process.says(READY);
    },
    [Symbol.asyncDispose]: () => process.stop(),
  };
}
