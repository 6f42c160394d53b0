// Guesses whether the server would accept an act, to grey a button.

import { refusal } from "./codes.js";

/** @import { Refusal } from "./codes.js" */
/** @import { Entity } from "./entity.js" */
/** @import { Aim } from "./fields.js" */
/** @import { AbilityInfo } from "./summary.js" */
/** @import { View } from "./view.js" */

const [HAND, DISCARDS] = [0, 2];

/**
 * Whether an entity holds an effect of this kind.
 * @param {View} view
 * @param {Entity} entity
 * @param {"drives" | "untargetable" | "roots" | "stunsExcept"} kind
 */
export const holds = (view, entity, kind) => entity.effects.some(({ effect }) => view.summary.effects[effect]?.[kind]);

/**
 * The running cast, if it keeps an ability from being used.
 * @param {View} view
 * @param {Entity} actor
 * @param {AbilityInfo} info
 */
export const blockingCast = (view, actor, info) =>
  !info.offCast && (view.summary.slotAll || !info.instant) ? actor.cast : null;

/**
 * @param {View} view
 * @param {Entity} actor
 * @param {number} ability
 * @param {Aim | undefined} aim
 * @returns {Refusal | null}
 */
export function obstacle(view, actor, ability, aim) {
  const info = actor.ability(ability);
  if (view.fight?.over) return refusal("Over");
  if (actor.dead) return refusal("Dead");
  if (holds(view, actor, "drives")) return refusal("Blocked");
  if (!info) return refusal("NotGranted");
  if (!actor.grants.includes(ability)) {
    const pile = actor.cards.find((cards) => cards.ability === ability)?.pile ?? Infinity;
    if (pile !== HAND) return refusal(pile <= DISCARDS ? "NotInHand" : "NotGranted");
  }
  const tagged = (/** @type {number[]} */ tags) => tags.some((tag) => info.tags.includes(tag));
  for (const { effect } of actor.effects) {
    const held = view.summary.effects[effect];
    if (held && (tagged(held.blocks) || (held.stunsExcept && !tagged(held.stunsExcept)))) return refusal("Blocked");
  }
  if (blockingCast(view, actor, info)) return refusal("Busy");
  if (actor.cooldown(ability).remaining > 0) return refusal("Cooldown");
  if (info.interruptedByMoving && actor.moving) return refusal("Moving");
  const misaimed = aim === undefined ? null : aimObstacle(view, actor, info, aim);
  if (misaimed) return misaimed;
  const cost = (/** @type {number} */ pool) =>
    info.costs.reduce((sum, cost) => sum + (cost.pool === pool ? cost.amount ?? 0 : 0), 0);
  return actor.pools.some(({ pool, value }) => cost(pool) > value) ? refusal("Unaffordable") : null;
}

/**
 * @param {View} view
 * @param {Entity} actor
 * @param {AbilityInfo} info
 * @param {Aim} aim
 */
export function aimObstacle(view, actor, { targeting, range }, aim) {
  if (targeting === "Own") return aim === null || aim === actor.id ? null : refusal("BadTarget");
  const target = typeof aim === "number" ? view.entity(aim) : null;
  const there = view.locate(aim);
  if (!there || (targeting !== "Point" && !(target && suits(targeting, actor, target)))) return refusal("BadTarget");
  if (target && actor.isEnemyOf(target) && holds(view, target, "untargetable")) return refusal("BadTarget");
  const distance = Math.hypot(...there.map((part, axis) => part - actor.position[axis]));
  return range !== null && distance > range + (target?.radius ?? 0) ? refusal("OutOfRange") : null;
}

/**
 * @param {string} targeting
 * @param {Entity} actor
 * @param {Entity} target
 */
function suits(targeting, actor, target) {
  if (target.dead !== (targeting === "DeadAlly")) return false;
  if (targeting === "Enemy") return actor.isEnemyOf(target);
  return targeting === "Ally" || targeting === "DeadAlly" ? actor.isAllyOf(target) : true;
}
