// A network between a browser and a server: a UDP relay on loopback, which a test can delay, cut and drop packets on.

import { createSocket } from "node:dgram";
import { once } from "node:events";

/** Set its `serverPort` before use. */
export async function startRelay() {
  const front = createSocket("udp4").bind(0, "127.0.0.1");
  await once(front, "listening");
  const backs = new Map();
  let isOpen = true;
  const relay = {
    port: front.address().port,
    serverPort: 0,
    /** In milliseconds, each way. */
    delay: 0,
    /** @type {(way: "up" | "down") => boolean} */
    drops: () => false,
    [Symbol.dispose]() {
      isOpen = false;
      [front, ...backs.values()].forEach((socket) => socket.close());
    },
  };
  /** @type {(way: "up" | "down", send: () => void) => unknown} */
  const carry = (way, send) => relay.drops(way) || setTimeout(() => isOpen && send(), relay.delay);
  front.on("message", (packet, { port }) => {
    if (!backs.has(port)) {
      const back = createSocket("udp4").bind(0, "127.0.0.1");
      backs.set(port, back.on("message", (packet) => carry("down", () => front.send(packet, port, "127.0.0.1"))));
    }
    carry("up", () => backs.get(port).send(packet, relay.serverPort, "127.0.0.1"));
  });
  return relay;
}
