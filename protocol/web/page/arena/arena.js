// The arena from above, and the pointer on it.

import { find, setAttribute, setShown } from "../dom.js";
import { onKey } from "../parts/keys.js";
import { hasGround, isFighter } from "../room/sides.js";
import { Camera } from "./camera.js";
import { combatText } from "./combat-text.js";
import { COLOURS, Graphics } from "./graphics.js";
import { drawFloor, drawGroundArea, drawMissiles } from "./ground.js";
import { drawFog, drawMap } from "./map.js";
import { drawTelegraphs } from "./telegraphs.js";
import { drawLabel, drawMarker, drawReticle, radiusOf } from "./markers.js";

/** @import { Entity, View } from "../../lib/ledger.js" */
/** @import { Renderer, Session } from "../room/session.js" */

/** @param {Session} session @param {import("../play/orders.js").Orders} [orders] @returns {Renderer} */
export function mountArena(session, orders) {
  const canvas = find("arena", HTMLCanvasElement);
  const context = canvas.getContext("2d");
  if (!context) return () => {};
  const [graphics, camera, drawCombatText] = [new Graphics(context), new Camera(), combatText(session)];
  /** @type {[number, number] | null} */
  let pointer = null;

  const sizes = new ResizeObserver(([{ contentRect }]) => {
    [camera.width, camera.height] = [contentRect.width, contentRect.height];
    graphics.rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  });
  sizes.observe(canvas);
  session.signal.addEventListener("abort", () => sizes.disconnect());

  /** @param {View} view @param {number[]} place */
  const pick = (view, place) => nearest(view.entities.filter((entity) => isFighter(view, entity)), place);

  /** The nearest of those that are under a place on the canvas. @param {Entity[]} entities @param {number[]} place */
  function nearest(entities, [x, y]) {
    const gaps = entities.map((entity) => {
      const [atX, atY] = camera.toScreen(entity.position);
      return { entity, gap: Math.hypot(atX - x, atY - y) };
    });
    const under = gaps.filter(({ entity, gap }) => gap <= radiusOf(graphics, camera, entity) + graphics.rem * 0.3);
    return under.sort((a, b) => a.gap - b.gap)[0]?.entity ?? null;
  }

  canvas.addEventListener("pointermove", (event) => pointer = [event.offsetX, event.offsetY]);
  canvas.addEventListener("pointerleave", () => pointer = null);
  canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    const view = session.source.view();
    if (orders?.wants === "point") orders.supply({ point: camera.toRoom(offsetX, offsetY) });
    else if (view) session.target = pick(view, [offsetX, offsetY])?.id ?? null;
  });
  canvas.addEventListener("contextmenu", (event) => {
    if (!orders) return;
    event.preventDefault();
    if (orders.draft) orders.drop();
    else orders.walkTo(camera.toRoom(event.offsetX, event.offsetY));
  });
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    camera.zoomBy(2 ** (-event.deltaY / 600));
  }, { passive: false });
  onKey(session.signal, (key) => {
    if (key !== "Equal" && key !== "Minus") return false;
    camera.zoomBy(key === "Equal" ? 1.25 : 0.8);
    return true;
  });

  /** The reach of the ability that is being aimed. @param {View} view */
  function drawAim({ me }) {
    const range = me?.ability(orders?.draft?.ability ?? -1)?.range;
    if (me && range) {
      const reach = graphics.circle(camera.toScreen(me.position), range * camera.scale);
      reach.fill("#f2b84b10").stroke(COLOURS.gold, 1, [6, 4]);
    }
    if (pointer) graphics.circle(pointer, graphics.rem).stroke(COLOURS.gold, 2);
  }

  return (view) => {
    setShown(canvas, hasGround(view.summary));
    setAttribute(canvas, "data-aiming", orders?.wants === "point");
    if (camera.width < 1 || camera.height < 1) return;
    setAttribute(canvas, "width", Math.round(camera.width * devicePixelRatio));
    setAttribute(canvas, "height", Math.round(camera.height * devicePixelRatio));
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    context.clearRect(0, 0, camera.width, camera.height);
    const target = view.entity(session.target);
    camera.follow(view, target, performance.now());

    const { me } = view;
    const { fighters = [], scenery = [] } = Object.groupBy(
      view.entities,
      (it) => isFighter(view, it) ? "fighters" : "scenery",
    );
    const areas = scenery.filter(({ radius }) => radius > 0);
    // The dead are drawn first, then the living from large to small, and the player last.
    fighters.sort((a, b) =>
      Number(a === me) - Number(b === me) || Number(b.dead) - Number(a.dead) || b.radius - a.radius
    );
    drawFloor(graphics, camera, view);
    drawFog(graphics, camera, view);
    drawTelegraphs(graphics, camera, view);
    drawMap(graphics, camera, view);
    for (const area of areas) drawGroundArea(graphics, camera, view, area);
    if (orders?.wants === "point") drawAim(view);
    for (const fighter of fighters) drawMarker(graphics, camera, view, fighter);
    drawMissiles(graphics, camera, view);
    if (target) drawReticle(graphics, camera, target);
    for (
      const named of new Set([...view.focus, target, pointer && (pick(view, pointer) ?? nearest(areas, pointer)), me])
    ) {
      if (named) drawLabel(graphics, camera, view, named);
    }
    drawCombatText(graphics, camera, view);
  };
}
