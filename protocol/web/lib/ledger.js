// The Ledger client library. What this file names is public; docs/clients/browser.md is the manual.
//
// Amounts and coordinates are in ordinary units, and lengths of time in ticks: `summary.rate` of them make a second.
// Ids of abilities, effects, pools and the like are positions in the summary's lists. Codes are names, such as
// "Cooldown", and one that this library does not know reads as "Unknown" and its number.

export { ProtocolError } from "./bytes.js";
export { Client } from "./client.js";
export { Recording } from "./recording.js";

/** @typedef {import("./source.js").Source} Source What a Client and a Recording have in common. */
/** @typedef {import("./client.js").ClientOptions} ClientOptions */
/** @typedef {import("./client.js").Status} Status */
/** @typedef {import("./client.js").Ending} Ending */
/** @typedef {import("./commands.js").Verdict} Verdict */
/** @typedef {import("./codes.js").Refusal} Refusal */
/** @typedef {import("./transport.js").Link} Link */
/** @typedef {import("./events.js").GameEvent} GameEvent */
/** @typedef {import("./events.js").Cause} Cause */
/** @typedef {import("./fields.js").Aim} Aim */
/** @typedef {import("./fields.js").Point} Point */
/** @typedef {import("./summary.js").Summary} Summary */
/** @typedef {import("./summary.js").AbilityInfo} AbilityInfo */
/** @typedef {import("./summary.js").EffectInfo} EffectInfo */
/** @typedef {import("./summary.js").ArchetypeInfo} ArchetypeInfo */
/** @typedef {import("./summary.js").MapInfo} MapInfo */
/** @typedef {import("./summary.js").AreaInfo} AreaInfo */
/** @typedef {import("./summary.js").DashInfo} DashInfo */
/** @typedef {import("./obstacles.js").Obstacles} Obstacles */
/** @typedef {import("./figures.js").OwnAbility} OwnAbility */
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./view.js").Fight} Fight */
/** @typedef {import("./view.js").Seat} Seat */
/** @typedef {import("./view.js").Missile} Missile */
/** @typedef {import("./entity.js").Entity} Entity */
/** @typedef {import("./entity.js").Pool} Pool */
/** @typedef {import("./entity.js").Effect} Effect */
/** @typedef {import("./entity.js").Cooldown} Cooldown */
/** @typedef {import("./entity.js").Cards} Cards */
/** @typedef {import("./entity.js").Prompt} Prompt */
/** @typedef {import("./timeline.js").Cast} Cast */
/** @typedef {import("./timeline.js").Plan} Plan */
