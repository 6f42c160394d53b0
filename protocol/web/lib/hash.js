// The hash by which a replica is checked against the server's simulation.

const SEED = 0x6c65646765722121n;

/**
 * @param {bigint} hash
 * @param {bigint} word
 */
function mix(hash, word) {
  const product = BigInt.asUintN(64, (hash ^ word) * 0x9e3779b97f4a7c15n);
  return product ^ (product >> 32n);
}

/**
 * One fact's share.
 * @param {readonly bigint[]} key Scope, kind, subject, item and slot.
 * @param {readonly bigint[]} fields
 */
export function share(key, fields) {
  const keyed = key.reduce(mix, SEED);
  return mix(fields.reduce((hash, field, at) => field === 0n ? hash : mix(mix(hash, BigInt(at)), field), keyed), 0n);
}

/**
 * @param {bigint} step
 * @param {bigint} tick
 * @param {bigint} shares The sum of every fact's.
 */
export const hashOf = (step, tick, shares) => BigInt.asUintN(64, mix(mix(SEED, step), tick) + shares);
