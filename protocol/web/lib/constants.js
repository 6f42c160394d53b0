// Generated from the Rust lists by `UPDATE_GOLDEN=1 cargo test -p ledger-wire`. Do not edit.

export const Tag = Object.freeze({
  Welcome: 1,
  Summary: 2,
  Close: 3,
  Snapshot: 4,
  Clock: 5,
  ForgetSide: 6,
  Verdicts: 7,
  Hash: 8,
  PublicFacts: 9,
  SideFacts: 10,
  SeatFacts: 11,
  Events: 12,
  Amends: 13,
  Extras: 15,
});

export const Kind = Object.freeze({
  Room: 1,
  Named: 2,
  Missile: 3,
  Door: 21,
  Seat: 4,
  Player: 5,
  Meter: 6,
  Entity: 7,
  Stat: 8,
  Pool: 9,
  Link: 10,
  Effect: 11,
  Grant: 12,
  Cast: 13,
  Cooldown: 14,
  Plan: 15,
  Cards: 16,
  Prompt: 17,
  Motion: 18,
  Row: 19,
  Figure: 20,
});

export const EventKind = Object.freeze({
  Damage: 1,
  Heal: 2,
  Applied: 3,
  Removed: 4,
  Started: 5,
  Pushed: 6,
  Finished: 7,
  Stopped: 8,
  Died: 9,
  Revived: 10,
  Made: 11,
  Despawned: 12,
  Cue: 13,
  Fate: 14,
  Standing: 15,
});

export const CloseCode = Object.freeze({
  Left: 0,
  Malformed: 1,
  TooLarge: 2,
  Version: 3,
  Unexpected: 4,
  HelloTimeout: 5,
  BadName: 6,
  Unauthorized: 7,
  NoSuchRoom: 8,
  NoSuchEncounter: 9,
  NoSuchSeat: 10,
  RoomFull: 11,
  ServerFull: 12,
  TooFast: 13,
  TooSlow: 14,
  Replaced: 15,
  CannotResume: 16,
  RoomClosed: 17,
  ShuttingDown: 18,
  Internal: 19,
  Kicked: 20,
  BadCharacter: 21,
  Away: 22,
  Displaced: 23,
  Restarted: 24,
  Moved: 25,
});

export const Outcome = Object.freeze({
  Done: 0,
  Queued: 1,
  Refused: 2,
  Forgotten: 3,
});

export const RefusalCode = Object.freeze({
  Dead: 1,
  NotGranted: 2,
  NotInHand: 3,
  Blocked: 4,
  Busy: 5,
  Cooldown: 6,
  Moving: 7,
  BadTarget: 8,
  BadChoice: 9,
  OutOfRange: 10,
  Unaffordable: 11,
  Requires: 12,
  Fault: 13,
  BadSpot: 14,
  Idle: 15,
  NotReleasable: 16,
  NotAsked: 17,
  Immobile: 18,
  TimelineFull: 19,
  Replaced: 20,
  Over: 21,
  NotSeated: 22,
  TooFast: 23,
  NoSight: 24,
});

export const StopReason = Object.freeze({
  Interrupted: 0,
  Cancelled: 1,
  Moved: 2,
  Died: 3,
  TargetLost: 4,
  OutOfRange: 5,
  Unaffordable: 6,
  Requires: 7,
  Failed: 8,
  NoSight: 9,
});

export const Removal = Object.freeze({
  Expired: 0,
  Removed: 1,
  Died: 2,
});

export const Standing = Object.freeze({
  Waiting: 0,
  Running: 1,
  Won: 2,
  Lost: 3,
  Drawn: 4,
});

export const Targeting = Object.freeze({
  Own: 0,
  Enemy: 1,
  Ally: 2,
  Any: 3,
  DeadAlly: 4,
  Point: 5,
});

export const SeenBy = Object.freeze({
  None: 0,
  Owner: 1,
  Allies: 2,
  All: 3,
});

export const Figure = Object.freeze({
  Rank: 0,
  Cost: 1,
  Windup: 2,
  Channel: 3,
  Cooldown: 4,
  Range: 5,
  Charges: 6,
});

export const AreaShape = Object.freeze({
  Circle: 0,
  Cone: 1,
  Line: 2,
  Missile: 3,
});

export const ExtraList = Object.freeze({
  Summary: 0,
  Effect: 1,
  Ability: 2,
  Archetype: 3,
});

export const SummaryExtra = Object.freeze({
  sides: 1,
  map: 2,
  vision: 3,
  clock: 4,
});

export const EffectExtra = Object.freeze({
  persists: 1,
  displayName: 2,
  text: 3,
  icon: 4,
  drives: 5,
  untargetable: 6,
});

export const AbilityExtra = Object.freeze({
  displayName: 1,
  text: 2,
  icon: 3,
  needsSight: 4,
  areas: 5,
  holdsFacing: 6,
  cooldownFromStart: 7,
  shareLengths: 8,
  paidAtStart: 9,
  computesWindup: 10,
  computesChannel: 11,
  dash: 12,
  missileSpeed: 13,
  mayFail: 14,
});

export const ArchetypeExtra = Object.freeze({
  displayName: 1,
  text: 2,
  icon: 3,
});
