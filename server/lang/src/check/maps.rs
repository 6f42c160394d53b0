//! Declares maps, and checks what reads them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use ledger_geometry::limits::{MAX_CORNERS, MAX_DOORS, MAX_MAP_COORDINATE};
use ledger_geometry::{Shapes, Terrain, tmx};

use super::Checker;
use super::constant::evaluate;
use super::declarations::Declaration;
use super::keywords::MAP_LINES;
use super::names::{Kind, named};
use super::outline::duplicate_error;
use super::scope::Scope;
use super::sheets::read_path;
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::files::resolve_path;
use crate::problem::{Problem, Res, both};
use crate::syntax::{Cursor, Node};

type GroundPoint = ledger_geometry::Point;

#[derive(Default)]
pub(super) struct Maps {
    marks: HashMap<String, MarkId>,
    /// The marks that a file has several of, each with that file's path.
    repeated_marks: HashMap<MarkId, String>,
    /// A file could not be read, so any mark may be in it.
    is_incomplete: bool,
    /// The constant radii that `pathlength` is given, in millionths.
    radii: BTreeSet<i64>,
}

#[derive(Default)]
struct Draft<'a> {
    shapes: Shapes,
    doors: Vec<(DoorId, bool)>,
    marks: BTreeMap<MarkId, GroundPoint>,
    solid: Vec<&'a str>,
    /// The `door` and `mark` lines so far, by their word and name.
    named: HashMap<(&'a str, &'a str), Span>,
}

fn to_micros(units: f64) -> i64 {
    (units * 1e6).round() as i64
}

impl<'a> Checker<'a> {
    pub(super) fn map(&mut self, declaration: &Declaration<'a>) -> Map {
        let (mut draft, name, head) = (Draft::default(), declaration.name, declaration.lines[0]);
        self.scope = Scope::formula("a map");
        for &line in &declaration.lines[1..] {
            self.line(line, |this, c| this.map_line(c, &mut draft, !head.is_done()));
        }
        if !head.is_done() && self.line(head, |this, c| this.map_file(c, &mut draft)).is_none() {
            self.maps.is_incomplete = true;
        }
        let Draft { mut shapes, doors, marks, .. } = draft;
        if !shapes.is_within_limit() {
            self.report(Problem::new(
                name.span,
                format!("a map may have {MAX_CORNERS} corners, with 4 for each crossing"),
            ));
            shapes = Shapes::default();
        }
        let geometry = Arc::new(ledger_geometry::Map::new(shapes));
        Map { name: name.text.into(), geometry, doors, marks: marks.into_iter().collect() }
    }

    fn map_line(&mut self, c: &mut Cursor<'a>, draft: &mut Draft<'a>, has_file: bool) -> Res<()> {
        let (span, word) = (c.span(), c.keyword(&MAP_LINES)?);
        match word {
            "wall" => draft.shapes.walls.push(self.outline(c, 2)?),
            "block" => draft.shapes.add_block(self.outline(c, 3)?),
            "pillar" => {
                let (centre, radius) = (self.ground_point(c)?, c.expect("radius").and_then(|()| c.expr())?);
                draft.shapes.pillars.push((centre, to_micros(self.map_size(&radius)?)));
            }
            "solid" if !has_file => return Problem::new(span, "only a map `from` a file has layers").into(),
            "solid" => {
                draft.solid.push(c.text("a layer's name in quotes")?);
                draft.solid.extend(std::iter::from_fn(|| c.optional_text()));
            }
            _ => {
                let name = c.name("a name")?;
                if let Some(first) = draft.named.insert((word, name.text), name.span) {
                    return Err(duplicate_error(&format!("{word} {}", name.text), name.span, first));
                }
                if word == "mark" {
                    draft.marks.insert(self.intern_mark(name.text.into()), self.ground_point(c)?);
                    return Ok(());
                }
                let (door, is_new) = self.names.intern(Kind::Door, name);
                is_new.then(|| self.catalog.doors.push(named(name)));
                let ends = [self.ground_point(c)?, c.expect("to").and_then(|()| self.ground_point(c))?];
                if draft.doors.len() == MAX_DOORS {
                    return Problem::new(span, format!("a map may have at most {MAX_DOORS} doors")).into();
                }
                draft.shapes.doors.push(ends);
                draft.doors.push((DoorId::from_index(door), c.eat("open")));
            }
        }
        Ok(())
    }

    /// `X, Y to X, Y ...`
    fn outline(&mut self, c: &mut Cursor<'a>, fewest: usize) -> Res<Vec<GroundPoint>> {
        let mut points = vec![self.ground_point(c)?];
        while points.len() < fewest || !c.is_done() {
            points.push(c.expect("to").and_then(|()| self.ground_point(c))?);
        }
        Ok(points)
    }

    fn ground_point(&mut self, c: &mut Cursor<'a>) -> Res<GroundPoint> {
        let (start, point) = (c.here(), self.corner(c)?);
        if point.iter().any(|axis| axis.abs() > MAX_MAP_COORDINATE) {
            let message = format!("a map may reach at most {MAX_MAP_COORDINATE} from the origin");
            return Problem::new(c.since(start), message).into();
        }
        Ok(point.map(to_micros))
    }

    fn map_size(&mut self, node: &Node<'a>) -> Res<f64> {
        let size = self.constant(node, Type::Number)?;
        if !(0.001..=MAX_MAP_COORDINATE).contains(&size) {
            return Problem::new(node.span, format!("expected a size from 0.001 to {MAX_MAP_COORDINATE}")).into();
        }
        Ok(size)
    }

    /// `from "file.tmx" [scale N]`
    fn map_file(&mut self, c: &mut Cursor<'a>, draft: &mut Draft<'a>) -> Res<()> {
        let span = read_path(c)?;
        let scale = c.only(|c| c.after("scale", |c| self.map_size(&c.expr()?)))?.unwrap_or(1.0);
        let files = &self.sources.files;
        let file = &files[*self.data_files.get(&span).ok_or_else(Problem::reported)? as usize];
        let read = |written: &str| {
            let path = resolve_path(&file.path, written, self.sources);
            files.iter().find(|other| other.path == path).map(|other| &*other.text)
        };
        let read = tmx::read(&file.text, &tmx::Options { scale, solid: &draft.solid, read: &read });
        let tmx::TiledMap { shapes, marks } =
            read.map_err(|why| Problem::new(span, format!("{}: {why}", file.path)))?;
        draft.shapes.walls.extend(shapes.walls);
        draft.shapes.blocks.extend(shapes.blocks);
        draft.shapes.pillars.extend(shapes.pillars);
        draft.shapes.edge = shapes.edge;
        let written = BTreeSet::from_iter(draft.marks.keys().copied());
        for (name, point) in marks {
            let mark = self.intern_mark(name.trim().replace(|c: char| !c.is_alphanumeric(), "_"));
            if !written.contains(&mark) && draft.marks.insert(mark, point).is_some() {
                self.maps.repeated_marks.insert(mark, file.path.clone());
            }
        }
        Ok(())
    }

    fn intern_mark(&mut self, name: String) -> MarkId {
        let next = MarkId::from_index(self.maps.marks.len());
        *self.maps.marks.entry(name).or_insert(next)
    }

    pub(super) fn mark(&self, node: &Node<'a>) -> Res<MarkId> {
        let name = node.name().ok_or_else(|| Problem::new(node.span, "expected the name of a mark"))?;
        match self.maps.marks.get(name.text).map(|mark| (*mark, self.maps.repeated_marks.get(mark))) {
            Some((mark, None)) => Ok(mark),
            Some((_, Some(path))) => {
                Problem::new(name.span, format!("{path} has several points named `{}`", name.text)).into()
            }
            None if self.maps.is_incomplete => Err(Problem::reported()),
            None => Err(self.names.unknown(name, "mark", &[], self.maps.marks.keys().map(String::as_str))),
        }
    }

    /// `P, Q[, radius]`
    pub(super) fn path_length(&mut self, nodes: &[Node<'a>]) -> Res<Expr> {
        let (ends, radius) =
            both(both(self.point(&nodes[0]), self.point(&nodes[1])), self.optional(nodes.get(2), Self::number))?;
        let radius = radius.unwrap_or(Num::Const(0.0));
        self.maps.radii.extend(evaluate(&radius).map(|radius| to_micros(radius).max(0)));
        Ok(Expr::Number(Num::PathLength(Box::new(ends.into()), radius.into())))
    }

    /// What follows `terrain`.
    pub(super) fn terrain(&self, c: &mut Cursor<'a>) -> Res<Option<MapInUse>> {
        if c.eat("none") { Ok(None) } else { Ok(Some(MapInUse { map: self.read_id(c)?, terrain: None })) }
    }

    /// Those who use one map within one arena share its meshes.
    pub(super) fn make_terrains(&mut self) {
        let Catalog { maps, archetypes, encounters, terrain, arena, .. } = &mut self.catalog;
        self.maps.radii.extend(archetypes.values().map(Archetype::clearance));
        let mut made = HashMap::new();
        let mut set = |in_use: &mut Option<MapInUse>, arena: Option<Arena>| {
            let Some(MapInUse { map, terrain }) = in_use else { return };
            let arena = arena.map(|arena| [arena.min, arena.max].map(|corner| corner.map(to_micros)));
            let make = || Arc::new(Terrain::new(maps[*map].geometry.clone(), arena, self.maps.radii.iter().copied()));
            *terrain = Some(made.entry((*map, arena)).or_insert_with(make).clone());
        };
        set(terrain, *arena);
        for id in (0..encounters.len()).map(EncounterId::from_index) {
            let Encounter { terrain, arena, .. } = &mut encounters[id];
            set(terrain, *arena);
        }
    }
}
