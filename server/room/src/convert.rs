//! Converts the simulation's values to the wire's.

use ledger_lang::reason::{Refusal, Standing, StopReason};
use ledger_sim::{ActorId, Refused, Target};
use ledger_wire as wire;

/// Maps an enum to the wire's enum with the same variants, so that a variant added to only one does not compile.
macro_rules! same_variants {
    ($value:expr, $from:ident => $to:ident: $($variant:ident)*) => {
        match $value {
            $($from::$variant => ledger_wire::$to::$variant,)*
        }
    };
}
pub(crate) use same_variants;

pub(crate) fn entity(actor: ActorId) -> wire::EntityId {
    wire::EntityId(actor.0)
}

pub(crate) fn aim(target: Target) -> wire::Aim {
    match target {
        Target::Nothing => wire::Aim::Nothing,
        Target::Actor(actor) => wire::Aim::Entity(entity(actor)),
        Target::Point(point) => wire::Aim::Point(point),
    }
}

pub(crate) fn standing(standing: Standing) -> wire::Standing {
    same_variants!(standing, Standing => Standing: Waiting Running Won Lost Drawn)
}

pub(crate) fn stop_reason(reason: StopReason) -> wire::StopReason {
    same_variants!(reason, StopReason => StopReason:
        Interrupted Cancelled Moved Died TargetLost OutOfRange Unaffordable Requires Failed NoSight)
}

pub(crate) fn refused(refused: Refused) -> wire::Refused {
    let reason = same_variants!(refused.reason, Refusal => Refusal:
        Dead NotGranted NotInHand Blocked Busy Cooldown Moving BadTarget BadChoice OutOfRange Unaffordable Requires
        Fault BadSpot Idle NotReleasable NotAsked Immobile TimelineFull Replaced Over NoSight);
    let requirement = refused.requirement.map(|(ability, line)| (wire::AbilityId(ability.0), line));
    wire::Refused { reason, requirement }
}
