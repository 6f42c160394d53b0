//! Role priorities, read from TOML and fitted to a catalog's public tags.

use std::collections::BTreeMap;

use ledger_wire::{Entity, Summary, TagId};
use serde::Deserialize;

/// Rules by the name of a role or an archetype. `Tag` is a name as read, and an id once fitted.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tactics<Tag = String> {
    roles: BTreeMap<String, Vec<Rule<Tag>>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule<Tag = TagId> {
    /// The tag of the abilities to try.
    #[serde(rename = "use")]
    pub ability: Tag,
    pub on: Whom,
    /// Percent of the damage pool.
    pub below: Option<f64>,
    pub casting: Option<Tag>,
    pub holding: Option<Tag>,
    /// No effect so tagged that this bot applied.
    pub lacking: Option<Tag>,
    pub pick: Option<Pick>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Whom {
    #[serde(rename = "self")]
    Own,
    Ally,
    DeadAlly,
    Enemy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pick {
    MostHurt,
    Nearest,
    Random,
    /// The encounter's focus if it fits, and otherwise the nearest.
    Focus,
}

impl Tactics {
    /// An error gives the line and the cause.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
        let tactics: Self = toml::from_str(text).map_err(|error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", before.matches('\n').count() + 1, error.message().trim_end().replace('\n', "; "))
        })?;
        let is_percent = |rule: &Rule<String>| rule.below.is_none_or(|below| (1.0..=100.0).contains(&below));
        match tactics.roles.iter().find(|(_, rules)| !rules.iter().all(is_percent)) {
            Some((role, _)) => Err(format!("{role}: `below` is a percentage from 1 to 100")),
            None => Ok(tactics),
        }
    }

    /// An error names the first role or tag that the catalog does not have.
    pub fn fit(&self, summary: &Summary) -> Result<Tactics<TagId>, String> {
        let roles = self.roles.iter().map(|(name, rules)| {
            if summary.find_role(name).is_none() && summary.find_archetype(name).is_none() {
                return Err(format!("the catalog has no role or archetype named {name}"));
            }
            Ok((name.clone(), rules.iter().map(|rule| rule.fit(summary)).collect::<Result<_, _>>()?))
        });
        Ok(Tactics { roles: roles.collect::<Result<_, _>>()? })
    }
}

impl Rule<String> {
    fn fit(&self, summary: &Summary) -> Result<Rule, String> {
        let tag = |name: &String| summary.find_tag(name).ok_or_else(|| format!("the catalog has no tag named {name}"));
        Ok(Rule {
            ability: tag(&self.ability)?,
            on: self.on,
            below: self.below,
            casting: self.casting.as_ref().map(tag).transpose()?,
            holding: self.holding.as_ref().map(tag).transpose()?,
            lacking: self.lacking.as_ref().map(tag).transpose()?,
            pick: self.pick,
        })
    }
}

impl Tactics<TagId> {
    pub fn none() -> Self {
        Self { roles: BTreeMap::new() }
    }

    /// Those of its archetype, or else of its seat's role.
    pub fn rules_for(&self, me: Entity, summary: &Summary) -> Option<&[Rule]> {
        let own = me.archetype().and_then(|id| self.roles.get(summary.archetype_name(id)));
        own.or_else(|| self.roles.get(summary.role_name(me.seat()?.role?))).map(Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use ledger_wire::build;

    use super::*;

    fn rule(fields: &str) -> Result<Tactics, String> {
        Tactics::parse(&format!("[roles]\nMedic = [{{ {fields} }}]"))
    }

    #[test]
    fn mistakes_are_named() {
        for (fields, says) in [
            (r#"use = "Aid", on = "friend""#, "line 2: unknown variant `friend`"),
            (r#"use = "Aid", on = "ally", under = 5"#, "line 2: unknown field `under`"),
            (r#"on = "ally""#, "line 2: missing field `use`"),
            (r#"use = "Aid", on = "ally", below = 0.7"#, "percentage"),
        ] {
            let error = rule(fields).unwrap_err();
            assert!(error.contains(says), "{error}");
        }
    }

    #[test]
    fn tactics_fit_only_a_catalog_that_has_their_names() {
        let tactics = rule(r#"use = "Aid", on = "ally", holding = "Hex""#).unwrap();
        let mut summary = build!(Summary { tags: vec!["Aid".into()] });
        assert!(tactics.fit(&summary).unwrap_err().ends_with("Medic"));
        summary.roles.push("Medic".into());
        assert!(tactics.fit(&summary).unwrap_err().ends_with("Hex"));
        summary.tags.push("Hex".into());
        assert_eq!(tactics.fit(&summary).unwrap().roles["Medic"][0].holding, Some(TagId(1)));
    }
}
