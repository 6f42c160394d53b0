// Forecasts walks, dashes and missiles, each as far as the first obstacle.

import { aimFields, dueTick, MILLION, toMicros } from "../fields.js";
import { holds } from "../readiness.js";

/** @import { Aim } from "../fields.js" */
/** @import { AbilityInfo, DashInfo } from "../summary.js" */
/** @import { Forecast, Goal } from "./forecast.js" */
/** @typedef {readonly number[]} Place It starts with an x and a y. */
/** @typedef {{length: number, way: Place}} Heading */

/** A walk is laid out for this many seconds, which is far longer than a verdict takes. */
const LONGEST_WALK = 3;
/** This stands in for the edge of a room that has no arena. */
const FAR = 1e9;
/** A shorter way is no way at all. */
const NEAR = 1e-4;
const AXES = [0, 1];
/** Where a Motion fact has the tick on which it ends, and its velocity. */
const [UNTIL, VELOCITY] = [4, 8];

/**
 * @param {Place} from
 * @param {Place | null} to
 * @returns {Heading | null}
 */
function heading(from, to) {
  const length = to ? Math.hypot(to[0] - from[0], to[1] - from[1]) : 0;
  return to && length > NEAR ? { length, way: AXES.map((axis) => (to[axis] - from[axis]) / length) } : null;
}

/** @type {(from: Place, way: Place, by: number) => number[]} */
const offset = (from, way, by) => AXES.map((axis) => from[axis] + way[axis] * by);

/** @param {Forecast} forecast */
const edges = ({ summary }) => summary.arena ?? { min: [-FAR, -FAR], max: [FAR, FAR] };

/** @type {(forecast: Forecast, place: Place) => Place} */
function withinArena(forecast, place) {
  const { min, max } = edges(forecast);
  return AXES.map((axis) => Math.max(min[axis], Math.min(place[axis], max[axis])));
}

/**
 * Where a direction meets the arena's edge. Along an edge, it slides.
 * @type {(forecast: Forecast, direction: Place) => Place}
 */
function edgeAhead(forecast, direction) {
  const [here, { min, max }] = [forecast.me.position, edges(forecast)];
  const room = AXES.map((axis) => (direction[axis] > 0 ? max : min)[axis] - here[axis]);
  const free = AXES.map((axis) => Math.abs(room[axis]) > NEAR ? direction[axis] : 0);
  const reach = Math.min(...AXES.map((axis) => free[axis] === 0 ? Infinity : room[axis] / free[axis]));
  return offset(here, free, reach < Infinity ? reach : 0);
}

/** @param {Forecast} forecast */
const isHeldStill = ({ view, me }) => holds(view, me, "roots") || holds(view, me, "stunsExcept");

/** @param {Forecast} forecast */
function strideOf(forecast) {
  const { me, summary } = forecast;
  return isHeldStill(forecast) ? 0 : Math.max(0, me.stat(summary.movement) ?? 0) / summary.rate;
}

/**
 * The tick on which something that sets off now has gone a distance.
 * @type {(forecast: Forecast, distance: number, stride: number) => number}
 */
const tickAfter = ({ now }, distance, stride) => now + Math.max(1, dueTick(toMicros(distance / stride)));

/**
 * How far a body of this radius gets from here, up to a length.
 * @type {(forecast: Forecast, way: Place, length: number, radius: number) => number}
 */
function reachOf({ view, me: { position } }, way, length, radius) {
  return view.obstacles(position, length + radius).reach(position, offset(position, way, length), radius);
}

/** @type {(forecast: Forecast, aim: Aim) => boolean} */
export function hasInSight(forecast, aim) {
  const line = heading(forecast.me.position, forecast.view.locate(aim));
  return !line || reachOf(forecast, line.way, line.length, 0) >= line.length - NEAR;
}

/**
 * The facts do not say what moves an entity, but only a dash or a push is faster than its walk.
 * @param {Forecast} forecast
 */
export function noticeDisplacement(forecast) {
  const { motion } = forecast.state;
  const speed = Math.hypot(motion[VELOCITY], motion[VELOCITY + 1]) / MILLION;
  if (forecast.me.moving && speed > strideOf(forecast) * 1.01 + NEAR) {
    forecast.displacedUntil = forecast.arrival = motion[UNTIL];
  }
}

/** @type {(forecast: Forecast, there: Place | null) => void} */
export const face = (forecast, there) => turn(forecast, heading(forecast.me.position, there));

/** @type {(forecast: Forecast, to: Heading | null) => void} */
function turn(forecast, to) {
  if (!to || forecast.summary.abilities[forecast.me.cast?.ability ?? -1]?.holdsFacing) return;
  forecast.change({ motion: [...to.way.map(toMicros), ...forecast.state.motion.slice(2)] });
}

/** @type {(forecast: Forecast, goal: Goal | null) => void} */
export function walk(forecast, goal) {
  if (forecast.summary.movement === null) return;
  forecast.goal = goal;
  if (goal && "to" in goal) face(forecast, withinArena(forecast, goal.to));
  else if (goal) turn(forecast, heading([0, 0], goal.toward.map(toMicros)));
  if (forecast.now >= forecast.displacedUntil) layWalk(forecast);
}

/** @param {Forecast} forecast */
export function layWalk(forecast) {
  const [{ goal, me, summary }, stride] = [forecast, strideOf(forecast)];
  const there = !goal ? me.position : "to" in goal ? withinArena(forecast, goal.to) : edgeAhead(forecast, goal.toward);
  const getsThere = setOff(forecast, there, stride, stride * LONGEST_WALK * summary.rate, true);
  forecast.arrival = getsThere && goal && "toward" in goal ? forecast.state.motion[UNTIL] : Infinity;
}

/**
 * Starts a straight movement, or stands still if none is possible. Returns whether it will get all the way.
 * @type {(forecast: Forecast, there: Place, stride: number, atMost: number, isSolid: boolean) => boolean}
 */
function setOff(forecast, there, stride, atMost, isSolid) {
  const { now, me: { position, radius }, state: { motion: [faceX, faceY] } } = forecast;
  const { length, way } = heading(position, there) ?? { length: 0, way: [0, 0] };
  const wanted = stride > 0 ? Math.min(length, atMost) : 0;
  const reach = isSolid && wanted > NEAR ? reachOf(forecast, way, wanted, radius) : wanted;
  const [x, y, z] = position.map(toMicros);
  if (reach <= NEAR) {
    forecast.change({ motion: [faceX, faceY, x, y, now, now, x, y, 0, 0, z, z] });
    return false;
  }
  const [to, until] = [offset(position, way, reach).map(toMicros), tickAfter(forecast, reach, stride)];
  const velocity = way.map((part) => Math.trunc(part * stride * MILLION));
  forecast.change({ motion: [faceX, faceY, ...to, until, now, x, y, ...velocity, z, z] });
  forecast.stopCastIf((info) => info.interruptedByMoving);
  return reach >= length - NEAR;
}

/**
 * An aim that is nowhere else lies straight ahead.
 * @type {(forecast: Forecast, aim: Aim) => Heading}
 */
const headingTo = ({ view, me }, aim) => heading(me.position, view.locate(aim)) ?? { length: 0, way: me.facing };

/** @type {(forecast: Forecast, dash: DashInfo, aim: Aim) => void} */
export function dash(forecast, { speed, distance, alongFacing, follows, passesObstacles, unstoppable }, aim) {
  if (isHeldStill(forecast) && !unstoppable) return;
  const [{ view, me, summary, goal }, { length, way }] = [forecast, headingTo(forecast, alongFacing ? null : aim)];
  if (goal && "to" in goal && !me.moving) forecast.goal = null;
  const followed = follows && typeof aim === "number" ? view.entity(aim) : null;
  const bodies = followed ? followed.radius + me.radius : 0;
  const there = withinArena(forecast, offset(me.position, way, distance ?? Math.max(0, length - bodies)));
  face(forecast, there);
  setOff(forecast, there, speed / summary.rate, FAR, !passesObstacles);
  forecast.displacedUntil = forecast.arrival = forecast.state.motion[UNTIL];
}

/** @type {(forecast: Forecast, ability: number, info: AbilityInfo, aim: Aim) => void} */
export function launch(forecast, ability, { missileSpeed, areas }, aim) {
  if (missileSpeed === null) return;
  const [from, area] = [forecast.me.position, areas.find(({ shape }) => shape === "Missile")];
  let { length, way } = headingTo(forecast, aim);
  if (area) {
    length = reachOf(forecast, way, area.length, 0);
    const [x, y] = offset(from, way, length);
    aim = [x, y, from[2]];
  }
  const [[target, ...point], lands] = [
    aimFields(aim),
    tickAfter(forecast, length, missileSpeed / forecast.summary.rate),
  ];
  const values = [ability, target, forecast.now, lands, ...from.map(toMicros), ...point];
  forecast.change({ missiles: [...forecast.state.missiles, { item: forecast.entity, values }] });
}
