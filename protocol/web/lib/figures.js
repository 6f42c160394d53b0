// An ability's numbers as they are for one entity.

import { Figure } from "./constants.js";
import { MILLION } from "./fields.js";

/** @import { Fact } from "./facts.js" */
/** @import { AbilityInfo } from "./summary.js" */

/** @typedef {AbilityInfo & {rank: number}} OwnAbility Its rank is 0 if it is not granted. */

/**
 * @param {AbilityInfo} info
 * @param {boolean} granted
 * @param {Fact[]} facts The figures that differ from the summary's.
 * @returns {OwnAbility}
 */
export function withFigures(info, granted, facts) {
  const own = { ...info, rank: granted ? 1 : 0 };
  for (const { values: [figure, value, pool] } of facts) {
    const amount = value / MILLION;
    if (figure === Figure.Rank) own.rank = value;
    if (figure === Figure.Charges) own.charges = value;
    if (figure === Figure.Windup) own.windup = amount;
    if (figure === Figure.Channel) own.channel = amount;
    if (figure === Figure.Cooldown) own.cooldown = amount;
    if (figure === Figure.Range) own.range = amount;
    if (figure === Figure.Cost) {
      // The figure is the sum on its pool, so it takes the place of the first such cost and the rest go.
      const first = own.costs.findIndex((cost) => cost.pool === pool);
      own.costs = own.costs.flatMap((cost, at) => at === first ? { pool, amount } : cost.pool === pool ? [] : cost);
    }
  }
  return own;
}
