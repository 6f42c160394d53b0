//! Reads format 1, which release 1 wrote, into the trees of format 2. It knows nothing of the engine.
//!
//! Format 1 is positional bincode, so the shapes here are frozen: only their names follow format 2. It has catalog ids
//! as numbers, in the order of declaration.

use super::{Error, Tree};
use Shape::*;
use shapes::*;

/// The body of a snapshot, after its three words.
pub fn snapshot(body: &[u8]) -> Result<Tree, Error> {
    whole(&SNAPSHOT, body)
}

/// A journal's `H` record.
pub fn header_record(body: &[u8]) -> Result<Tree, Error> {
    whole(&HEADER_RECORD, body)
}

/// A journal's `S` record. The snapshot in it stays in format 1.
pub fn snapshot_record(body: &[u8]) -> Result<Tree, Error> {
    whole(&SNAPSHOT_RECORD, body)
}

/// A journal's `T` record, without its hash: that was of format 1's bytes, which nothing can make any more.
pub fn step_record(body: &[u8]) -> Result<Tree, Error> {
    whole(&STEP_RECORD, body)
}

enum Shape {
    Unsigned,
    Signed,
    Float,
    Bool,
    Text,
    /// All the bytes that are left.
    Rest,
    /// A number that format 1 does not have.
    Zero,
    /// Read, and then left out.
    Dropped(&'static Shape),
    Optional(&'static Shape),
    List(&'static Shape),
    /// A list that becomes a map from each position to its item.
    ByPosition(&'static Shape),
    /// A list of keys and values that becomes a map.
    Pairs(&'static Shape, &'static Shape),
    /// A list of ids that becomes a map from each to `true`.
    IdSet,
    Tuple(&'static [Shape]),
    Struct(&'static [(&'static str, Shape)]),
    Enum(&'static [(&'static str, Option<Shape>)]),
    /// A value that becomes the contents of a variant.
    Variant(&'static str, &'static Shape),
    /// An enum whose variants, named here with spaces between, hold nothing.
    Words(&'static str),
}

fn whole(shape: &Shape, mut bytes: &[u8]) -> Result<Tree, Error> {
    let tree = read(shape, &mut bytes)?;
    if bytes.is_empty() { Ok(tree) } else { Err(Error::Malformed) }
}

fn scalar<T: bincode::Decode<()>>(bytes: &mut &[u8]) -> Result<T, Error> {
    bincode::decode_from_std_read(bytes, bincode::config::standard()).map_err(|_| Error::Malformed)
}

/// Every item takes at least a byte, so a false length runs out of bytes before it reserves much.
fn items<T>(bytes: &mut &[u8], mut item: impl FnMut(u64, &mut &[u8]) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    (0..scalar(bytes)?).map(|at| item(at, bytes)).collect()
}

fn read(shape: &Shape, bytes: &mut &[u8]) -> Result<Tree, Error> {
    Ok(match shape {
        Unsigned => scalar::<u64>(bytes)?.into(),
        Signed => scalar::<i64>(bytes)?.into(),
        Float => scalar::<f64>(bytes)?.into(),
        Bool => scalar::<bool>(bytes)?.into(),
        Text => {
            let length = scalar(bytes)?;
            str::from_utf8(bytes.split_off(..length).ok_or(Error::Malformed)?).map_err(|_| Error::Malformed)?.into()
        }
        Rest => std::mem::take(bytes).into(),
        Zero => Tree::Nil,
        Dropped(shape) => read(shape, bytes).map(|_| Tree::Nil)?,
        Optional(shape) => scalar::<bool>(bytes)?.then(|| read(shape, bytes)).transpose()?.unwrap_or(Tree::Nil),
        List(item) => Tree::Array(items(bytes, |_, bytes| read(item, bytes))?),
        ByPosition(item) => Tree::Map(items(bytes, |at, bytes| Ok((at.into(), read(item, bytes)?)))?),
        Pairs(key, value) => Tree::Map(items(bytes, |_, bytes| Ok((read(key, bytes)?, read(value, bytes)?)))?),
        IdSet => Tree::Map(items(bytes, |_, bytes| Ok((read(&ID, bytes)?, true.into())))?),
        Tuple(parts) => Tree::Array(parts.iter().map(|part| read(part, bytes)).collect::<Result<_, _>>()?),
        Struct(fields) => {
            let fields = fields.iter().map(|(name, shape)| Ok(((*name).into(), read(shape, bytes)?)));
            Tree::Map(fields.filter(|field| !matches!(field, Ok((_, Tree::Nil)))).collect::<Result<_, _>>()?)
        }
        Enum(variants) => match variants.get(scalar::<usize>(bytes)?).ok_or(Error::Malformed)? {
            (name, None) => (*name).into(),
            (name, Some(contents)) => Tree::Map(vec![((*name).into(), read(contents, bytes)?)]),
        },
        Variant(name, contents) => Tree::Map(vec![((*name).into(), read(contents, bytes)?)]),
        Words(words) => words.split(' ').nth(scalar(bytes)?).ok_or(Error::Malformed)?.into(),
    })
}

#[rustfmt::skip]
mod shapes {
    use super::Shape::{self, *};

    pub const ID: Shape = Unsigned;
    const MAYBE_ID: Shape = Optional(&ID);
    const POINT: Shape = Tuple(&[Signed, Signed, Signed]);
    const DIRECTION: Shape = Tuple(&[Signed, Signed]);

    pub const HEADER_RECORD: Shape = Struct(&[
        ("room", Text), ("sources", Struct(&[("files", List(&Struct(&[("path", Text), ("text", Text)])))])),
    ]);
    pub const SNAPSHOT_RECORD: Shape = Struct(&[
        ("rules_version", Unsigned), ("step", Unsigned),
        ("progress", Struct(&[("attempt", Unsigned), ("phase", Words("Before During After"))])), ("state", Rest),
    ]);
    pub const STEP_RECORD: Shape = Struct(&[
        ("step", Unsigned), ("inputs", List(&Tuple(&[Unsigned, INPUT]))), ("hash", Dropped(&Optional(&Unsigned))),
    ]);

    const INPUT: Shape = Enum(&[
        ("Join", Some(Struct(&[
            ("player", Text), ("seat", MAYBE_ID), ("role", MAYBE_ID), ("archetype", MAYBE_ID),
            ("side", Optional(&Unsigned)), ("character", Optional(&CHARACTER)),
        ]))),
        ("Leave", Some(ID)),
        ("Command", Some(Struct(&[("seat", ID), ("number", Unsigned), ("intent", INTENT)]))),
        ("Start", None), ("Reset", None),
    ]);
    const CHARACTER: Shape = Struct(&[
        ("archetype", ID), ("bases", List(&Tuple(&[ID, Signed]))), ("effects", List(&ID)), ("grants", List(&ID)),
    ]);
    const INTENT: Shape = Enum(&[
        ("Act", Some(ORDER)), ("Cancel", None), ("Release", None), ("Plan", Some(Tuple(&[ORDER, Optional(&Signed)]))),
        ("Unplan", Some(Signed)), ("Answer", Some(Struct(&[("prompt", MAYBE_ID), ("value", Signed)]))),
        ("WalkTo", Some(POINT)), ("WalkToward", Some(DIRECTION)), ("Halt", None),
    ]);
    const ORDER: Shape = Struct(&[
        ("ability", ID), ("aim", TARGET), ("choices", List(&Optional(&Variant("Number", &Signed)))),
    ]);
    const TARGET: Shape = Enum(&[("Nothing", None), ("Actor", Some(ID)), ("Point", Some(POINT))]);

    pub const SNAPSHOT: Shape = Struct(&[("room", ROOM), ("actors", List(&Tuple(&[ID, COMPONENTS])))]);

    const ROOM: Shape = Struct(&[
        ("setup", SETUP), ("now", Unsigned), ("step", Unsigned), ("accumulator", Unsigned), ("rng", RNG),
        ("last_actor", ID), ("last_serial", ID), ("seats", List(&SEAT)), ("sides", List(&Tuple(&[Unsigned, ID]))),
        ("fight", Optional(&FIGHT)), ("missiles", List(&MISSILE)),
    ]);
    const SETUP: Shape = Struct(&[
        ("seed", Unsigned), ("mode", Enum(&[("Empty", None), ("Arena", None), ("Encounter", Some(ID))])),
        ("without", List(&ID)),
        ("limits", Struct(&[
            ("entities", Unsigned), ("effects", Unsigned), ("timeline", Unsigned), ("arena_seats", Unsigned),
        ])),
    ]);
    const RNG: Shape = Struct(&[
        // The two words of the old generator begin the key of the new.
        ("key", Tuple(&[Unsigned, Unsigned, Zero, Zero])),
        ("script", List(&Unsigned)), ("rolled", Unsigned),
    ]);
    const SEAT: Shape = Struct(&[
        ("role", MAYBE_ID), ("archetype", ID), ("side", Unsigned), ("actor", MAYBE_ID), ("player", Optional(&Text)),
        ("last_number", Unsigned),
        ("meter", Struct(&[("damage", Signed), ("healing", Signed), ("taken", Signed), ("deaths", Unsigned)])),
        ("character", Optional(&CHARACTER)), ("origin", Tuple(&[Unsigned, Unsigned])),
        ("verdicts", List(&Tuple(&[Unsigned, VERDICT]))),
    ]);
    const VERDICT: Shape = Enum(&[
        ("Done", None), ("Queued", None),
        ("Refused", Some(Struct(&[("reason", REFUSAL), ("requirement", Optional(&Tuple(&[ID, Unsigned])))]))),
    ]);
    const REFUSAL: Shape = Words(
        "Dead NotGranted NotInHand Blocked Busy Cooldown Moving BadTarget BadChoice OutOfRange Unaffordable Requires \
         Fault BadSpot Idle NotReleasable NotAsked Immobile TimelineFull Replaced Over",
    );
    const FIGHT: Shape = Struct(&[
        ("encounter", ID), ("attempt", Unsigned), ("standing", Words("Waiting Running Won Lost")), ("since", Unsigned),
        ("started", Optional(&Unsigned)), ("named", List(&MAYBE_ID)),
    ]);
    const MISSILE: Shape = Struct(&[
        ("caster", ID), ("from", POINT), ("launched", Unsigned), ("lands", Unsigned), ("cast", CASTING),
    ]);

    const COMPONENTS: Shape = Struct(&[
        ("actor", Struct(&[
            ("archetype", MAYBE_ID), ("life", Words("Alive Dead Gone")), ("owner", MAYBE_ID), ("controlled", Bool),
            ("grants", List(&ID)), ("despawn_at", Optional(&Unsigned)), ("respawn_at", Optional(&Unsigned)),
        ])),
        ("stats", Struct(&[
            ("each", ByPosition(&Struct(&[("stored", Signed), ("base", Signed), ("value", Signed), ("edges", EDGES)]))),
            ("foresight", Signed),
        ])),
        ("pools", Pairs(&ID, &Struct(&[
            ("scaled", Signed), ("since", Unsigned), ("regen", Signed), ("max", Signed), ("edges", EDGES),
        ]))),
        ("links", ByPosition(&MAYBE_ID)),
        ("effects", Struct(&[("held", List(&INSTANCE))])),
        ("cast", Struct(&[
            ("running", Optional(&CASTING)),
            ("last", Optional(&Struct(&[("ability", ID), ("stopped", Optional(&STOP)), ("message", Optional(&Text))]))),
            ("queued", Optional(&Struct(&[("order", ORDER), ("number", Unsigned), ("until", Unsigned)]))),
        ])),
        ("cooldowns", List(&Struct(&[
            ("key", Enum(&[("Ability", Some(ID)), ("Group", Some(ID))])), ("began", Unsigned),
            ("returns", List(&Signed)), ("begun_by", ID),
        ]))),
        ("timeline", List(&Struct(&[
            ("order", ORDER), ("length", Signed), ("full", Signed), ("shortest", Optional(&Signed)),
            ("from_hand", Bool), ("number", Unsigned),
        ]))),
        ("piles", Struct(&[("piles", ByPosition(&List(&ID))), ("known", IdSet)])),
        ("position", Struct(&[
            ("motion", Struct(&[
                ("from", POINT), ("since", Unsigned), ("velocity", DIRECTION), ("until", Unsigned), ("to", POINT),
                ("facing", DIRECTION),
            ])),
            ("goal", Optional(&Enum(&[("Place", Some(POINT)), ("Direction", Some(DIRECTION))]))), ("pushed", Bool),
        ])),
        ("tables", Pairs(&Tuple(&[ID, ID]), &Signed)),
        ("prompts", List(&Struct(&[
            ("serial", ID), ("question", ID), ("low", Signed), ("high", Signed), ("due", Unsigned),
            ("asker", Tuple(&[ID, ID])),
        ]))),
        ("brain", List(&Signed)),
    ]);
    const EDGES: Shape = Struct(&[("at_min", Bool), ("at_max", Bool)]);
    const STOP: Shape = Words("Interrupted Cancelled Moved Died TargetLost OutOfRange Unaffordable Requires Failed");
    const INSTANCE: Shape = Struct(&[
        ("serial", ID), ("effect", ID), ("source", MAYBE_ID), ("stacks", Unsigned), ("began", Unsigned),
        ("applied", Unsigned), ("ends", Optional(&Signed)), ("innate", Bool), ("carried", IdSet),
        ("keeps", List(&VALUE)), ("strength", Signed), ("timers", List(&TIMER)),
        ("ran", List(&Tuple(&[ID, Unsigned]))), ("asked", Bool),
    ]);
    const CASTING: Shape = Struct(&[
        ("serial", ID), ("ability", ID), ("target", TARGET), ("phase", Words("Windup Channel")), ("elapsed", Signed),
        ("since", Unsigned), ("clock", Signed), ("length", Optional(&Signed)), ("full_windup", Signed),
        ("channel", Optional(&Signed)), ("shortest", Optional(&Signed)), ("choices", List(&VALUE)),
        ("keeps", List(&VALUE)), ("timers", List(&TIMER)), ("pushes", List(&Unsigned)), ("from_hand", Bool),
        ("gone_off", Bool), ("closing", Bool), ("ended", Bool), ("asked", Bool),
    ]);
    const TIMER: Shape = Struct(&[("last", Signed), ("next", Signed), ("beats", Unsigned)]);
    const VALUE: Shape = Enum(&[
        ("Unset", None), ("Number", Some(Float)), ("Truth", Some(Bool)), ("Entity", Some(MAYBE_ID)),
        ("Point", Some(Tuple(&[Float, Float, Float]))), ("Ability", Some(MAYBE_ID)),
    ]);
}
