import { deepStrictEqual, ok } from "node:assert";
import { Camera } from "../page/arena/camera.js";
import { Graphics } from "../page/arena/graphics.js";

Deno.test("a spectator's camera pans to its target, and a player's keeps to the player", () => {
  const [hero, boss] = [{ id: 1, seat: {}, position: [-20, 0] }, { id: 2, seat: null, position: [20, 10] }];
  const camera = Object.assign(new Camera(), { width: 400, height: 400 });
  camera.zoomBy(4);
  const view = { summary: { arena: { min: [-50, -50], max: [50, 50] }, map: null }, me: null, entities: [hero, boss] };
  const middle = (view, target, now) => (camera.follow(view, target, now), camera.toRoom(200, 200).slice(0, 2));
  deepStrictEqual(middle(view, null, 0), hero.position);
  deepStrictEqual(middle(view, boss, 1000), hero.position);
  deepStrictEqual(middle(view, boss, 2000), boss.position);
  deepStrictEqual(middle({ ...view, me: hero }, boss, 3000), hero.position);
});

Deno.test("a long name is cut short on the arena", () => {
  const written = [];
  const measureText = (text) => ({ width: text.length * 13 });
  const graphics = new Graphics({ measureText, fillText: (text) => written.push(text) });
  for (const name of ["Ada", "W".repeat(60)]) graphics.write(name, [0, 0], "#fff", 1, false);
  deepStrictEqual(written[0], "Ada");
  ok(/^W{12,13}…$/.test(written[1]), written[1]);
});
