// Child processes that always end, and waiting for conditions.

const PATIENCE_MS = 60_000;
const KEPT_OUTPUT = 1 << 16;

/** @type {Set<() => unknown>} */
const stoppers = new Set();

// Ctrl-C reaches the children by itself. A supervisor's signal comes to this process alone, and unwinds nothing.
Deno.addSignalListener("SIGTERM", () => {
  stoppers.forEach((stop) => stop());
  Deno.kill(Deno.pid, "SIGKILL");
});

/**
 * Asks until the answer is truthy, and gives it.
 * @template T
 * @param {string} what
 * @param {() => T} ask
 * @returns {Promise<NonNullable<Awaited<T>>>}
 */
export async function until(what, ask) {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline;) {
    const answer = await ask();
    if (answer) return answer;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  throw new Error(`gave up waiting until ${what}`);
}

/**
 * Use it with `await using`.
 * @param {string} program
 * @param {string[]} args
 * @param {{stopSignal?: Deno.Signal, env?: Record<string, string>}} [options]
 */
export function launch(program, args, { stopSignal = "SIGKILL", env } = {}) {
  const child = new Deno.Command(program, { args, env, stdin: "null", stdout: "piped", stderr: "piped" }).spawn();
  let [output, running] = ["", true];
  const ended = child.status.then(() => void (running = false));
  const reading = [child.stdout, child.stderr].map(async (stream) => {
    for await (const text of stream.pipeThrough(new TextDecoderStream())) {
      output = (output + text).slice(-KEPT_OUTPUT);
    }
  });
  const stop = () => {
    if (running) child.kill(stopSignal);
    return ended;
  };
  stoppers.add(stop);
  return {
    /** Waits until its output matches. */
    says: (/** @type {RegExp} */ pattern) =>
      until(`${program} says ${pattern}`, () => {
        const match = output.match(pattern);
        if (!match && !running) throw new Error(`${program} has ended:\n${output}`);
        return match;
      }),
    /** Presses Ctrl-C, and gives all that it has written. */
    async interrupt() {
      child.kill("SIGINT");
      await Promise.all([ended, ...reading]);
      return output;
    },
    ended,
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
