// Drives a headless Chromium over the DevTools protocol, with real key and mouse events.

import { launch, until } from "./processes.js";

const FLAGS = [
  "--headless",
  "--remote-debugging-port=0",
  "--no-first-run",
  "--no-default-browser-check",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-default-apps",
  "--disable-extensions",
  "--disable-domain-reliability",
  "--disable-breakpad",
  "--disable-gpu",
  "--disable-dev-shm-usage",
  "--no-proxy-server",
  "--no-pings",
  "--password-store=basic",
  // Whatever else it thinks of asking the world, no name resolves.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
];

/** @type {Record<string, [code: string, keyCode: number]>} */
const NAMED_KEYS = {
  " ": ["Space", 32],
  Tab: ["Tab", 9],
  Enter: ["Enter", 13],
  Escape: ["Escape", 27],
  End: ["End", 35],
  Home: ["Home", 36],
  ArrowLeft: ["ArrowLeft", 37],
  ArrowUp: ["ArrowUp", 38],
  ArrowRight: ["ArrowRight", 39],
  ArrowDown: ["ArrowDown", 40],
};

/** Use it with `await using`, so that it always ends. */
export async function startChromium() {
  await using cleanup = new AsyncDisposableStack();
  const profile = await Deno.makeTempDir({ prefix: "ledger-chromium-" });
  // Its helper processes may write there for a moment after it has gone.
  cleanup.defer(async () => {
    await until(
      "its profile is removed",
      () => Deno.remove(profile, { recursive: true }).then(() => true, () => false),
    );
  });
  const flags = [...FLAGS, `--user-data-dir=${profile}`, ...Deno.uid() === 0 ? ["--no-sandbox"] : []];
  const chromium = cleanup.use(
    launch(Deno.env.get("CHROMIUM") ?? "chromium", [...flags, "about:blank"], {
      stopSignal: "SIGTERM",
      env: { TMPDIR: profile },
    }),
  );
  const [, address] = await chromium.says(/DevTools listening on ws:\/\/([^/]+)/);
  const owned = cleanup.move();
  return {
    /** Opens a tab. */
    async open(/** @type {string} */ url, { width = 1440, height = 900 } = {}) {
      const target = await (await fetch(`http://${address}/json/new?about:blank`, { method: "PUT" })).json();
      const socket = new WebSocket(target.webSocketDebuggerUrl);
      await new Promise((onopen, onerror) => Object.assign(socket, { onopen, onerror }));
      const tab = new Tab(
        socket,
        async () => void await (await fetch(`http://${address}/json/close/${target.id}`)).text(),
      );
      for (const domain of ["Runtime", "Log", "Page"]) await tab.send(`${domain}.enable`);
      await tab.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
      await tab.send("Emulation.setFocusEmulationEnabled", { enabled: true });
      await tab.send("Page.navigate", { url });
      return tab;
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

export class Tab {
  /** @type {string[]} Uncaught exceptions, and errors on the console. */
  errors = [];
  #socket;
  #close;
  #lastCall = 0;
  /** @type {Map<number, {resolve: (result: unknown) => void, reject: (error: Error) => void}>} */
  #calls = new Map();

  /**
   * @param {WebSocket} socket
   * @param {() => Promise<void>} close
   */
  constructor(socket, close) {
    this.#socket = socket;
    this.#close = close;
    socket.onclose = () => this.#calls.forEach((call) => call.reject(new Error("the tab has gone")));
    socket.onmessage = ({ data }) => {
      const { id, result, error, method, params } = JSON.parse(data);
      if (error) this.#calls.get(id)?.reject(new Error(error.message));
      else this.#calls.get(id)?.resolve(result);
      this.#calls.delete(id);
      if (method === "Runtime.exceptionThrown") {
        this.errors.push(params.exceptionDetails.exception?.description ?? params.exceptionDetails.text);
      } else if (method === "Runtime.consoleAPICalled" && params.type === "error") {
        this.errors.push(JSON.stringify(params.args));
      } else if (method === "Log.entryAdded" && params.entry.level === "error") {
        this.errors.push(`${params.entry.text} ${params.entry.url ?? ""}`);
      }
    };
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  send(method, params = {}) {
    return new Promise((resolve, reject) => {
      if (this.#socket.readyState !== WebSocket.OPEN) throw new Error("the tab has gone");
      this.#calls.set(++this.#lastCall, { resolve, reject });
      this.#socket.send(JSON.stringify({ id: this.#lastCall, method, params }));
    });
  }

  /**
   * Runs a function in the page. Its arguments and its result go as JSON.
   * @template {unknown[]} Args
   * @template Result
   * @param {(...args: Args) => Result} run
   * @param {Args} args
   * @returns {Promise<Awaited<Result>>}
   */
  async evaluate(run, ...args) {
    const expression = `(${run})(...${JSON.stringify(args)})`;
    const answer = await this.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    if (answer.exceptionDetails) throw new Error(answer.exceptionDetails.exception?.description);
    return answer.result.value;
  }

  /**
   * The text of each match that is shown.
   * @param {string} selector
   */
  texts(selector) {
    return this.evaluate((selector) => {
      const all = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
      return all.filter((element) => element.checkVisibility()).map((element) => element.innerText);
    }, selector);
  }

  /**
   * An attribute of the first match, as a number. NaN if there is none.
   * @param {string} selector
   * @param {string} attribute
   */
  async figure(selector, attribute) {
    const read = (/** @type {string} */ selector, /** @type {string} */ attribute) =>
      document.querySelector(selector)?.getAttribute(attribute);
    return Number(await this.evaluate(read, selector, attribute) ?? NaN);
  }

  /**
   * Waits until an element is shown whose text matches, and gives the match.
   * @param {string} selector
   */
  shows(selector, pattern = /(?:)/) {
    const match = async () => (await this.texts(selector)).map((text) => text.match(pattern)).find(Boolean);
    return until(`${selector} shows ${pattern}`, match);
  }

  /**
   * Clicks the middle of the first match that is shown, enabled and holds some text, once there is one.
   * @param {string} selector
   */
  async click(selector, text = "") {
    const find = () =>
      this.evaluate(
        (selector, text) => {
          const element = [...document.querySelectorAll(selector)].find((element) =>
            element.checkVisibility() && !element.matches(":disabled") && element.textContent?.includes(text)
          );
          element?.scrollIntoView({ block: "nearest", inline: "nearest" });
          const box = element?.getBoundingClientRect();
          return box && { x: box.x + box.width / 2, y: box.y + box.height / 2 };
        },
        selector,
        text,
      );
    // A layout that is still settling would take the click elsewhere.
    const settled = async () => {
      const before = await find();
      await this.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
      return before && JSON.stringify(before) === JSON.stringify(await find()) ? before : null;
    };
    const { x, y } = await until(`${selector} ${text} can be clicked`, settled);
    await this.clickAt(x, y);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  async clickAt(x, y, button = "left") {
    await this.send("Input.dispatchMouseEvent", { type: "mouseMoved", x, y });
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent", { type, x, y, button, clickCount: 1 });
    }
  }

  /**
   * @param {"keyDown" | "keyUp"} type
   * @param {string} key A letter, a digit, or a name such as "Tab".
   */
  async key(type, key) {
    const upper = key.toUpperCase();
    const [code, windowsVirtualKeyCode] = NAMED_KEYS[key] ??
      [(/\d/.test(key) ? "Digit" : "Key") + upper, upper.charCodeAt(0)];
    const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
    await this.send("Input.dispatchKeyEvent", { type, key, code, windowsVirtualKeyCode, text });
  }

  /** @param {string} key */
  async press(key) {
    await this.key("keyDown", key);
    await this.key("keyUp", key);
  }

  /**
   * Types into whatever has the focus.
   * @param {string} text
   */
  async type(text) {
    await this.send("Input.insertText", { text });
  }

  /** @param {string} path Of a PNG file. */
  async screenshot(path) {
    const { data } = await this.send("Page.captureScreenshot");
    await Deno.writeFile(path, Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0)));
  }

  async [Symbol.asyncDispose]() {
    this.#socket.close();
    await this.#close();
  }
}
