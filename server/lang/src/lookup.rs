//! Finds declarations by name, for hosts and tests. Each look-up is a scan, so keep the id.

use unicode_normalization::UnicodeNormalization;

use crate::catalog::*;

macro_rules! lookups {
    ($($method:ident: $table:ident -> $id:ident),* $(,)?) => {
        impl Catalog {$(
            pub fn $method(&self, name: &str) -> Option<$id> {
                let name: String = name.nfc().collect();
                self.$table.iter().find(|(_, item)| item.name == name).map(|(id, _)| id)
            }
        )*}
    };
}

lookups! {
    stat_named: stats -> StatId,
    pool_named: pools -> PoolId,
    effect_named: effects -> EffectId,
    ability_named: abilities -> AbilityId,
    archetype_named: archetypes -> ArchetypeId,
    encounter_named: encounters -> EncounterId,
    symbol_named: symbols -> SymbolId,
    role_named: roles -> RoleId,
}
