// What an entity is to the viewer, worked out with no knowledge of the catalog.

/** @import { Entity, Summary, View } from "../../lib/ledger.js" */

/** @template Result @param {(view: View) => Result} work @returns {(view: View) => Result} */
function oncePerView(work) {
  const results = new WeakMap();
  return (view) => {
    if (!results.has(view)) results.set(view, work(view));
    return results.get(view);
  };
}

/** A spectator takes the side of the first seat. */
export const viewpoint = oncePerView((view) => {
  const { me, seats } = view;
  return me ?? view.entity(seats.find((it) => it.side === seats[0].side && view.entity(it.entity))?.entity);
});

/** @param {View} view @param {Entity} entity */
export const isHostile = (view, entity) => viewpoint(view)?.isEnemyOf(entity) ?? view.summary.sides.length > 0;

/** Whether an entity fights, as opposed to marking an area of ground or keeping a score. @param {View} view @param {Entity} entity */
export function isFighter(view, entity) {
  if (entity.health !== null || entity.seat !== null) return true;
  return view.summary.archetypes[entity.archetype ?? -1]?.playable ?? false;
}

/** Whether places matter enough to be drawn. @param {Summary} summary */
export const hasGround = (summary) => summary.arena !== null || summary.movement !== null || summary.map !== null;

/** The least and the greatest corner of the ground, if it has an edge. @param {Summary} summary */
export const boundsOf = (summary) => summary.arena ?? summary.map?.edge ?? null;

/** Which way y runs on the screen: 1 for up, or -1 for down as in Tiled. @param {Summary} summary */
export const upOf = (summary) => summary.map?.edge ? -1 : 1;

/** @param {Entity} one @param {Entity} other */
const distance = (one, other) => Math.hypot(one.position[0] - other.position[0], one.position[1] - other.position[1]);

/** Living enemies: bosses first, and then the nearest. */
export const foes = oncePerView((view) => {
  const { me, focus } = view;
  const rest = view.entities.filter((entity) => isFighter(view, entity) && !focus.includes(entity));
  if (me) rest.sort((a, b) => distance(me, a) - distance(me, b));
  return [...focus, ...rest].filter((entity) => !entity.dead && isHostile(view, entity));
});
