//! Role priorities, read from TOML and resolved against a catalog's public tags.

use std::collections::BTreeMap;

use ledger_wire::{Entity, Summary, TagId};
use serde::Deserialize;

/// How bots play. `Tag` is a name after parsing, and an id after [`Tactics::resolve`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, bound = "Tag: Deserialize<'de> + Default")]
pub struct Tactics<Tag = String> {
    /// The link that says whom an enemy is fighting.
    pub(crate) victim: Option<String>,
    #[serde(default)]
    pub(crate) footwork: Footwork<Tag>,
    /// The key is the name of a role or an archetype.
    roles: BTreeMap<String, Vec<Rule<Tag>>>,
    #[serde(skip)]
    may_lack_archetypes: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Footwork<Tag> {
    pub avoid: Option<Tag>,
    pub dodge: Option<Dodge<Tag>>,
    pub gather: Option<Gather<Tag>>,
    /// The key is the name of a role or an archetype.
    #[serde(default)]
    roam: BTreeMap<String, Roam>,
}

/// The one cone to keep out of, in place of the areas that the server describes.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Dodge<Tag> {
    pub tag: Tag,
    pub length: f64,
    pub degrees: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gather<Tag> {
    pub tag: Tag,
    pub within: f64,
}

/// An arc behind the focus.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Roam {
    pub from: f64,
    pub to: f64,
    pub degrees: f64,
}

/// `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Rule<Tag = TagId> {
    /// The tag of the abilities to try.
    #[serde(rename = "use")]
    pub ability: Tag,
    pub on: TargetKind,
    pub below: Option<f64>,
    pub within: Option<f64>,
    pub crowd: Option<Crowd>,
    pub casting: Option<Tag>,
    /// The rule applies only to targets that are casting, whatever the ability.
    #[serde(skip)]
    pub any_cast: bool,
    pub holding: Option<Tag>,
    pub without: Option<Tag>,
    pub lacking: Option<Tag>,
    pub refresh: Option<f64>,
    #[serde(default)]
    pub loose: bool,
    pub victim_has: Option<Stacks<Tag>>,
    pub unless: Option<Tag>,
    #[serde(default)]
    pub alone: bool,
    #[serde(default)]
    pub shared: bool,
    pub prefer: Option<Tag>,
    pub pick: Option<Pick>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Crowd {
    pub count: usize,
    pub within: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stacks<Tag> {
    pub tag: Tag,
    pub stacks: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TargetKind {
    #[default]
    #[serde(rename = "self")]
    Own,
    Ally,
    DeadAlly,
    Enemy,
    Focus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Pick {
    MostHurt,
    Nearest,
    Random,
    /// The encounter's focus if it fits, and otherwise the nearest.
    Focus,
}

impl Tactics {
    /// An error gives the line and the cause.
    pub fn parse(text: &str) -> Result<Self, String> {
        let tactics: Self = toml::from_str(text).map_err(|error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", before.matches('\n').count() + 1, error.message().trim_end().replace('\n', "; "))
        })?;
        for (role, rules) in &tactics.roles {
            let error = rules.iter().find_map(|rule| rule.first_error(tactics.victim.is_some()));
            error.map_or(Ok(()), |error| Err(format!("{role}: {error}")))?;
        }
        tactics.footwork.first_error().map_or(Ok(()), |error| Err(format!("footwork: {error}")))?;
        Ok(tactics)
    }

    /// The built-in raid's. They also suit a copy of it that has left some archetypes out.
    pub(crate) fn built_in() -> Result<Self, String> {
        Ok(Self { may_lack_archetypes: true, ..Self::parse(ledger_content::TACTICS)? })
    }

    /// An error names the first role, link or tag that the catalog does not have.
    pub fn resolve(&self, summary: &Summary) -> Result<Tactics<TagId>, String> {
        let is_unknown = |name: &&String| summary.find_role(name).is_none() && summary.find_archetype(name).is_none();
        let roaming = self.footwork.roam.keys().filter(|_| !self.may_lack_archetypes);
        if let Some(name) = self.roles.keys().chain(roaming).find(is_unknown) {
            return Err(format!("the catalog has no role or archetype named {name}"));
        }
        if let Some(name) = self.victim.as_ref().filter(|name| summary.find_link(name).is_none()) {
            return Err(format!("the catalog has no link named {name}"));
        }
        let tag = |name: &String| summary.find_tag(name).ok_or_else(|| format!("the catalog has no tag named {name}"));
        let roles = self.roles.iter().map(|(name, rules)| {
            Ok((name.clone(), rules.iter().map(|rule| rule.resolve(&tag)).collect::<Resolved<_>>()?))
        });
        let roles = roles.collect::<Resolved<_>>()?;
        Ok(Tactics { victim: self.victim.clone(), footwork: self.footwork.resolve(&tag)?, roles, ..Tactics::default() })
    }
}

type Resolved<T> = Result<T, String>;

const BAD_DISTANCE: &str = "a distance is a number above 0";

fn is_distance(length: f64) -> bool {
    length.is_finite() && length > 0.0
}

impl Footwork<String> {
    fn first_error(&self) -> Option<&'static str> {
        let (dodge, roams) = (self.dodge.iter(), self.roam.values());
        let mut angles = dodge.clone().map(|it| it.degrees).chain(roams.clone().map(|it| it.degrees));
        let distances = dodge.map(|it| it.length).chain(roams.flat_map(|it| [it.from, it.to]));
        if !angles.all(|degrees| (1.0..=360.0).contains(&degrees)) {
            return Some("`degrees` is from 1 to 360");
        }
        (!distances.chain(self.gather.iter().map(|it| it.within)).all(is_distance)).then_some(BAD_DISTANCE)
    }

    fn resolve(&self, tag: &impl Fn(&String) -> Resolved<TagId>) -> Resolved<Footwork<TagId>> {
        let dodge = |it: &Dodge<_>| tag(&it.tag).map(|tag| Dodge { tag, length: it.length, degrees: it.degrees });
        let gather = |it: &Gather<_>| tag(&it.tag).map(|tag| Gather { tag, within: it.within });
        Ok(Footwork {
            avoid: self.avoid.as_ref().map(tag).transpose()?,
            dodge: self.dodge.as_ref().map(dodge).transpose()?,
            gather: self.gather.as_ref().map(gather).transpose()?,
            roam: self.roam.clone(),
        })
    }
}

impl Rule<String> {
    fn first_error(&self, knows_victims: bool) -> Option<&'static str> {
        let is_percent = |share: f64| (1.0..=100.0).contains(&share);
        let checks = [
            (self.below.is_none_or(is_percent), "`below` is a percentage from 1 to 100"),
            (self.refresh.is_none_or(is_percent), "`refresh` is a percentage from 1 to 100"),
            (self.refresh.is_none() || self.lacking.is_some(), "`refresh` needs `lacking`"),
            (self.within.into_iter().chain(self.crowd.map(|it| it.within)).all(is_distance), BAD_DISTANCE),
            (knows_victims || !(self.loose || self.victim_has.is_some()), "`loose` and `victim-has` need `victim`"),
        ];
        checks.into_iter().find(|(holds, _)| !holds).map(|(_, error)| error)
    }

    fn resolve(&self, tag: &impl Fn(&String) -> Resolved<TagId>) -> Resolved<Rule> {
        let Self { on, below, within, crowd, any_cast, refresh, loose, alone, shared, pick, .. } = *self;
        let optional = |name: &Option<String>| name.as_ref().map(tag).transpose();
        let stacks = |it: &Stacks<_>| tag(&it.tag).map(|tag| Stacks { tag, stacks: it.stacks });
        Ok(Rule {
            ability: tag(&self.ability)?,
            casting: optional(&self.casting)?,
            holding: optional(&self.holding)?,
            without: optional(&self.without)?,
            lacking: optional(&self.lacking)?,
            unless: optional(&self.unless)?,
            prefer: optional(&self.prefer)?,
            victim_has: self.victim_has.as_ref().map(stacks).transpose()?,
            on,
            below,
            within,
            crowd,
            any_cast,
            refresh,
            loose,
            alone,
            shared,
            pick,
        })
    }
}

impl Tactics<TagId> {
    /// Returns tactics with no rules, under which every bot picks abilities at random.
    pub fn none() -> Self {
        Self::default()
    }

    pub(crate) fn rules_for(&self, me: Entity, summary: &Summary) -> Option<&[Rule]> {
        entry_for(&self.roles, me, summary).map(Vec::as_slice)
    }

    pub(crate) fn roaming_for(&self, me: Entity, summary: &Summary) -> Option<Roam> {
        entry_for(&self.footwork.roam, me, summary).copied()
    }
}

/// Returns the entry for the bot's archetype, or else for its seat's role.
fn entry_for<'t, T>(table: &'t BTreeMap<String, T>, me: Entity, summary: &Summary) -> Option<&'t T> {
    let own = me.archetype().and_then(|id| table.get(summary.archetype_name(id)));
    own.or_else(|| table.get(summary.role_name(me.seat()?.role?)))
}

#[cfg(test)]
mod tests {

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
            (r#"use = "Aid", on = "ally", refresh = 30"#, "needs `lacking`"),
            (r#"use = "Aid", on = "ally", within = nan"#, "above 0"),
            (r#"use = "Aid", on = "focus", loose = true"#, "need `victim`"),
        ] {
            let error = rule(fields).unwrap_err();
            assert!(error.contains(says), "{error}");
        }
    }

    #[test]
    fn tactics_fit_only_a_catalog_that_has_their_names() {
        let tactics = rule(r#"use = "Aid", on = "ally", holding = "Hex""#).unwrap();
        let mut summary = Summary { tags: vec!["Aid".into()], ..Default::default() };
        assert!(tactics.resolve(&summary).unwrap_err().ends_with("Medic"));
        summary.roles.push("Medic".into());
        assert!(tactics.resolve(&summary).unwrap_err().ends_with("Hex"));
        summary.tags.push("Hex".into());
        assert_eq!(tactics.resolve(&summary).unwrap().roles["Medic"][0].holding, Some(TagId(1)));
    }
}
