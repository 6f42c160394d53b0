import { deepStrictEqual, strictEqual, throws } from "node:assert";
import { Kind } from "../lib/constants.js";
import { ProtocolError, Recording } from "../lib/ledger.js";
import { clock, event, fact, framed, ME, virtualTime, welcome } from "./fake.js";

/** A thousand seconds. In each, the player's stat becomes its number, and a cue bears it. */
const stream = Uint8Array.from([
  framed(welcome()),
  ...Array.from(
    { length: 1000 },
    (_, at) => framed(clock(60), fact(Kind.Stat, ME, 0, (at + 1) * 1e6), event(13, 0, at + 1)),
  ),
].flatMap((message) => [...message]));

function play() {
  const [recording, cues] = [new Recording(stream), []];
  recording.on("event", ({ cue }) => cues.push([cue, recording.view().me.stat(0)]));
  return { recording, cues };
}

Deno.test("a recording plays, pauses and changes speed", async () => {
  using time = virtualTime();
  const { recording, cues } = play();
  await time.pass(2500);
  strictEqual(recording.view().tick, 250);
  deepStrictEqual(cues, [[1, 1], [2, 2]]);
  recording.paused = true;
  await time.pass(9000);
  strictEqual(recording.view().tick, 250);
  recording.speed = 4;
  recording.paused = false;
  await time.pass(1000);
  strictEqual(recording.view().tick, 490);
  await time.pass(1e6);
  deepStrictEqual([recording.position, recording.duration, recording.view().tick, cues.length], [
    1000,
    1000,
    60_100,
    1000,
  ]);
});

Deno.test("a seek either way gives that moment's room, and no events", () => {
  using _time = virtualTime();
  const { recording, cues } = play();
  let snapshots = 0;
  recording.on("snapshot", () => snapshots++);
  for (const seconds of [900, 20, 700, 600, 599, 1000, 1]) {
    recording.seek(seconds);
    deepStrictEqual([recording.view().me.stat(0), recording.view().tick], [seconds, 100 + seconds * 60]);
  }
  recording.seek(-5);
  deepStrictEqual([recording.view().tick, cues, snapshots], [100, [], 8]);
});

Deno.test("what is no recording is an error", () => {
  for (
    const bytes of [new Uint8Array(), stream.subarray(0, -1), framed(clock(1)), new TextEncoder().encode("<html>")]
  ) {
    throws(() => new Recording(bytes), ProtocolError);
  }
  throws(() => new Recording(stream).speed = 0, RangeError);
});
