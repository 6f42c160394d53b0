import { deepStrictEqual } from "node:assert";
import { datagramOf } from "../lib/framing.js";
import { clientTest, clock, framed, welcome } from "./fake.js";

clientTest("a frame is applied once, whether the stream or a datagram brings it first", async ({ client, link }) => {
  const [first, frame] = [framed(welcome()), framed(clock(1))];
  const state = () => [client.view().tick, client.stats.repairs];
  await link.stream(first);
  await link.datagram(datagramOf(first.length + frame.length, frame));
  deepStrictEqual(state(), [100, 0]);
  await link.datagram(datagramOf(first.length, Uint8Array.of(...frame, ...frame)));
  deepStrictEqual(state(), [102, 2]);
  await link.stream(Uint8Array.of(...frame, ...frame, ...frame));
  await link.datagram(datagramOf(first.length + frame.length, frame));
  deepStrictEqual(state(), [103, 2]);
});

clientTest("commands are repeated only after a sign of loss", async ({ client, link, time }) => {
  await link.say(welcome());
  client.halt();
  await time.pass(100);
  await link.datagram(Uint8Array.of(0));
  client.cancel();
  await time.pass(100);
  const [hello, halt, cancel] = link.written;
  deepStrictEqual(link.datagrams, new Array(3).fill(Uint8Array.of(hello.length + halt.length, ...cancel)));
});
