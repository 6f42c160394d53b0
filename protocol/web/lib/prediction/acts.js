// Forecasts the use of an ability: the queue, its phases, its costs and its cooldowns.

import { aimFields, dueTick, MILLION, toMicros } from "../fields.js";
import { aimObstacle, blockingCast } from "../readiness.js";
import { CHANNELLING, OPEN } from "../timeline.js";
import { dash, face, hasInSight, launch } from "./movement.js";

/** @import { Aim } from "../fields.js" */
/** @import { Order } from "../requests.js" */
/** @import { AbilityInfo } from "../summary.js" */
/** @import { Command, Forecast } from "./forecast.js" */

/**
 * The ticks that a cast takes over so many millionths of its own time.
 * @type {(time: number, clock: number) => number}
 */
const ticksFor = (time, clock) => clock > 0 ? Math.ceil(Math.max(1, time - 1000) / clock) : Infinity;

/** @type {(forecast: Forecast, ability: number, aim: Aim) => boolean} */
function canAim(forecast, ability, aim) {
  const { view, me } = forecast;
  const info = me.ability(ability);
  return info !== null && !aimObstacle(view, me, info, aim) && (!info.needsSight || hasInSight(forecast, aim));
}

/**
 * An act that has been shown keeps its aim until its verdict, so that it does not flicker at the edge of its range.
 * @type {(forecast: Forecast, command: Command, order: Order) => boolean}
 */
const hasAim = (forecast, { shown }, { ability, aim }) => shown.length > 0 || canAim(forecast, ability, aim);

/** @type {(forecast: Forecast, command: Command, order: Order) => void} */
export function actOrQueue(forecast, command, order) {
  if (!hasAim(forecast, command, order)) return;
  const [code, until] = [forecast.me.obstacle(order.ability)?.code, forecast.now + forecast.summary.queue];
  if (!code) start(forecast, command.number, order);
  else if ((code === "Busy" || code === "Cooldown") && possibleFrom(forecast, order) <= until) {
    forecast.queued = { command, order, until };
  }
}

/**
 * The tick from which neither a cast nor a cooldown will be in an order's way.
 * @type {(forecast: Forecast, order: Order) => number}
 */
function possibleFrom({ view, me, summary, now }, { ability }) {
  const cast = blockingCast(view, me, summary.abilities[ability]);
  if (cast && summary.abilities[cast.ability]?.open) return Infinity;
  const busy = cast ? ticksFor(toMicros(cast.remaining), toMicros(cast.speed)) : 0;
  return now + Math.max(busy, me.cooldown(ability).remaining);
}

/** @param {Forecast} forecast */
export const turnOfQueued = (forecast) =>
  forecast.queued ? Math.min(possibleFrom(forecast, forecast.queued.order), forecast.queued.until) : Infinity;

/** @param {Forecast} forecast */
export function startQueued(forecast) {
  const { queued, me } = forecast;
  forecast.queued = null;
  if (queued && !me.obstacle(queued.order.ability) && hasAim(forecast, queued.command, queued.order)) {
    start(forecast, queued.command.number, queued.order);
  }
}

/**
 * It does nothing if the length of a phase is unknown.
 * @type {(forecast: Forecast, number: number, order: Order) => void}
 */
function start(forecast, number, { ability, aim }) {
  const { view, me, summary, now: tick, entity: caster } = forecast;
  const info = me.ability(ability);
  if (!info || (info.computesWindup && info.windup === null) || (info.computesChannel && info.channel === null)) return;
  const [windup, channel] = [toMicros(info.windup ?? 0), toMicros(info.channel ?? 0)];
  const [clock, there] = [toMicros(Math.max(0, me.stat(summary.clock) ?? 1)), view.locate(aim)];
  aim = info.targeting === "Own" ? caster : info.targeting === "Point" ? there ?? aim : aim;
  face(forecast, there);
  const [target, ...point] = aimFields(aim);
  forecast.events.push({ type: "Started", caster, ability, aim, tick, number });
  if (!info.instant) forecast.change({ cast: [ability, target, tick, windup, 0, clock, 0, channel, 0, 0, ...point] });
  else if (!info.mayFail) forecast.events.push({ type: "Finished", caster, ability, aim, tick, number });
  spend(forecast, ability, info, true);
  info.shares.forEach((group, at) => beginSharedCooldown(forecast, group, info.shareLengths[at] ?? null));
  if (windup === 0) goOff(forecast, ability, info, aim);
}

/**
 * A cast that plans follow is left to the server, which starts the next of them.
 * @param {Forecast} forecast
 */
export function endOfPhase({ state: { cast }, me }) {
  if (!cast || me.plans.length > 0) return Infinity;
  const [, , since, length, elapsed, clock, flags] = cast;
  return flags & OPEN ? Infinity : since + ticksFor(length - elapsed, clock);
}

/** @param {Forecast} forecast */
export function endPhase(forecast) {
  const { me } = forecast;
  const [cast, info] = [me.cast, me.ability(me.cast?.ability ?? -1)];
  if (cast && info && !cast.channelling && canAim(forecast, cast.ability, cast.aim)) {
    goOff(forecast, cast.ability, info, cast.aim);
  } else forecast.stopCastIf(() => true);
}

/** @type {(forecast: Forecast, ability: number, info: AbilityInfo, aim: Aim) => void} */
function goOff(forecast, ability, info, aim) {
  spend(forecast, ability, info, false);
  if (!info.instant && forecast.state.cast) {
    const [, target, , , , clock, , channel, , , ...point] = forecast.state.cast;
    const cast = [
      ability,
      target,
      forecast.now,
      channel,
      0,
      clock,
      CHANNELLING | (info.open ? OPEN : 0),
      0,
      0,
      0,
      ...point,
    ];
    forecast.change({ cast: info.open || channel > 0 ? cast : undefined });
  }
  launch(forecast, ability, info, aim);
  if (info.dash) dash(forecast, info.dash, aim);
}

/**
 * Pays the costs and spends the charge that are due at the start, or else on going off.
 * @type {(forecast: Forecast, ability: number, info: AbilityInfo, isStarting: boolean) => void}
 */
function spend(forecast, ability, { costs, paidAtStart, cooldown, cooldownFromStart }, isStarting) {
  const { now, me, state: { pools, charges } } = forecast;
  const paid = pools.map(({ item, values: [, , , regen, max] }) => {
    const due = costs.filter(({ pool }) => pool === item && paidAtStart.includes(pool) === isStarting);
    const cost = due.reduce((sum, { amount }) => sum + Math.max(0, amount ?? NaN), 0) || 0;
    return { item, values: [toMicros(Math.max(0, (me.pool(item)?.value ?? 0) - cost)), 0, now, regen, max] };
  });
  forecast.change({ pools: paid });
  if (!cooldown || cooldownFromStart !== isStarting) return;
  const last = charges.findLast(({ item, values }) => item === ability * 2 && dueTick(values[1]) > now);
  const [began, returns] = last?.values ?? [now, now * MILLION];
  forecast.change({ charges: [...charges, { item: ability * 2, values: [began, returns + toMicros(cooldown)] }] });
}

/**
 * A length that the rules work out is taken to be what it was the last time.
 * @type {(forecast: Forecast, group: number, length: number | null) => void}
 */
function beginSharedCooldown(forecast, group, length) {
  const [item, { now, state: { charges } }] = [group * 2 + 1, forecast];
  const [began, returns] = charges.findLast((charge) => charge.item === item)?.values ?? [0, 0];
  const values = [now, toMicros(now + (length ?? returns / MILLION - began))];
  forecast.change({ charges: [...charges.filter((charge) => charge.item !== item), { item, values }] });
}
