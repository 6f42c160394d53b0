/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** An amount that is short enough to read at a glance. @param {number} value */
export function amount(value) {
  const size = Math.abs(value);
  return size >= 10_000 ? COMPACT.format(value) : String(Number(value.toFixed(size >= 100 ? 0 : size >= 10 ? 1 : 2)));
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds >= 3600) return `${Number((seconds / 3600).toFixed(1))}h`;
  if (seconds >= 100) return `${Math.round(seconds / 60)}m`;
  return `${seconds >= 10 ? Math.round(seconds) : seconds.toFixed(1)}s`;
}

/** Formats a time as 3:07 or 1:03:07. @param {number} seconds */
export function clock(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const pad = (/** @type {number} */ part) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

/** Formats a percentage, which rounds to 0% or 100% only if it is exactly that. @param {number} share */
export const percent = (share) => `${share <= 0 ? 0 : share >= 1 ? 100 : clamp(Math.round(share * 100), 1, 99)}%`;

/** Steps round the colour wheel by the golden angle, so that neighbouring ids differ most. @param {number} id */
export const hueOf = (id) => Math.round((75 + id * 137.5) % 360);

/** Formats a position along a length for CSS. @param {number} place @param {number} length */
export const along = (place, length) => `${(place / length * 100).toFixed(2)}%`;
