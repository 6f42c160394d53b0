using static Ledger.Client.Interop;

namespace Ledger.Client;

/// <summary>Something that a catalog declares. Text that it lacks, or that is secret, is empty.</summary>
public class Named
{
    internal unsafe Named(int id, in LedgerName native, NamedList<Named>? tags)
    {
        (Id, Name, DisplayName) = (id, Interop.Text(native.name)!, Interop.Text(native.display_name)!);
        (Text, Icon) = (Interop.Text(native.text)!, Interop.Text(native.icon)!);
        foreach (var tag in Span(native.tags, native.tag_count)) Tags.Items.Add(tags?.At(tag).Name ?? "");
    }

    /// <summary>Its position in its list. A card's is what a choice of that card passes.</summary>
    public int Id { get; }

    public string Name { get; }

    /// <summary>The name to show, which is <see cref="Name"/> unless the catalog gives another.</summary>
    public string DisplayName { get; }

    public string Text { get; }

    public string Icon { get; }

    public ListView<string> Tags { get; } = new();

    public override string ToString() => Name;
}

public sealed class Ability : Named
{
    internal unsafe Ability(int id, in LedgerName name, in LedgerAbility native, Catalog catalog)
        : base(id, name, catalog.Tags)
    {
        Targeting = (Targeting)native.targeting;
        foreach (var it in Span(native.areas, native.area_count))
            Areas.Items.Add(new((AreaShape)it.shape, it.length, it.breadth, it.at_aim, it.hostile));
        foreach (var it in Span(native.choices, native.choice_count))
            Choices.Items.Add(new(Interop.Text(it.name)!, catalog.Piles.Optional(it.pile), Known(it.low), Known(it.high)));
    }

    public Targeting Targeting { get; }

    /// <summary>The ground that it acts on, to show while it is cast.</summary>
    public ListView<Area> Areas { get; } = new();

    /// <summary>What an order for it chooses, in order.</summary>
    public ListView<Choice> Choices { get; } = new();
}

/// <summary>Ground that an ability acts on.</summary>
/// <param name="Length">Its radius or its length.</param>
/// <param name="Breadth">The width of a line or a missile, or the degrees of a cone.</param>
/// <param name="IsAtAim">Whether a circle lies round the aim, and not round the caster.</param>
public readonly record struct Area(AreaShape Shape, double Length, double Breadth, bool IsAtAim, bool IsHostile);

/// <summary>A card from a pile, or else a whole number.</summary>
public readonly record struct Choice(string Name, Named? Pile, double? Low, double? High);

public readonly record struct Segment(Point From, Point To)
{
    internal static Segment Of(in LedgerSegment line) => new(Point.Of(line.from), Point.Of(line.to));
}

public readonly record struct Pillar(Point Centre, double Radius);

/// <summary>What a catalog declares of one kind, by name.</summary>
public sealed class NamedList<T> : ListView<T> where T : Named
{
    private readonly Dictionary<string, T> byName = [];
    private readonly string kind;

    internal NamedList(string kind, uint count, Func<int, T> make)
    {
        this.kind = kind;
        Items.AddRange(Enumerable.Range(0, (int)count).Select(make));
        foreach (var item in Items.Where(it => it.Name != "")) byName[item.Name] = item;
    }

    /// <exception cref="KeyNotFoundException">The catalog has no such name.</exception>
    public T this[string name] => Find(name) ?? throw Missing(name);

    // This is apart from the indexer, which would otherwise make its closure at every call.
    private KeyNotFoundException Missing(string name) => new(
        $"The catalog has no {kind} named \"{name}\". Use one of: " +
        string.Join(", ", byName.Keys.OrderBy(it => !it.Equals(name, StringComparison.OrdinalIgnoreCase)).Take(20)));

    public T? Find(string name) => byName.GetValueOrDefault(name);

    internal T? Optional(int id) => id >= 0 && id < Count ? Items[id] : null;

    internal T At(int id) => Optional(id) ?? throw new LedgerException($"The server named {kind} {id}, which its catalog lacks.");
}

/// <summary>What a room's catalog names, and its map.</summary>
public sealed class Catalog
{
    internal unsafe Catalog(LedgerCatalog* native)
    {
        NamedList<Named> List(string kind, LedgerNames names) =>
            new(kind, names.item_count, id => new Named(id, names.items[id], Tags));

        (Encounter, Tags, Piles) = (Text(native->encounter), List("tag", native->tags), List("pile", native->piles));
        Abilities = new("ability", native->abilities.item_count,
            id => new Ability(id, native->abilities.items[id], native->ability_details[id], this));
        (Effects, Archetypes) = (List("effect", native->effects), List("archetype", native->archetypes));
        (Pools, Stats) = (List("pool", native->pools), List("stat", native->stats));
        (Links, Tables) = (List("link", native->links), List("table", native->tables));
        (Cues, Roles) = (List("cue", native->cues), List("role", native->roles));
        (Questions, Sides) = (List("question", native->questions), List("side", native->sides));
        DamagePool = Pools.Optional(native->damage_pool);
        Arena = native->arena == null ? null : Segment.Of(*native->arena);
        foreach (var wall in Span(native->walls, native->wall_count)) Walls.Items.Add(Segment.Of(wall));
        foreach (var it in Span(native->pillars, native->pillar_count)) Pillars.Items.Add(new(Point.Of(it.centre), it.radius));
        foreach (var it in Span(native->doors, native->door_count)) Doors.Add(new(Text(it.name)!, Segment.Of(it.line), false));
    }

    /// <summary>It is null in an open arena.</summary>
    public string? Encounter { get; }

    public NamedList<Ability> Abilities { get; }

    public NamedList<Named> Effects { get; }

    public NamedList<Named> Archetypes { get; }

    public NamedList<Named> Pools { get; }

    public NamedList<Named> Stats { get; }

    public NamedList<Named> Links { get; }

    public NamedList<Named> Tables { get; }

    public NamedList<Named> Piles { get; }

    public NamedList<Named> Tags { get; }

    public NamedList<Named> Cues { get; }

    public NamedList<Named> Roles { get; }

    public NamedList<Named> Questions { get; }

    /// <summary>The sides of a match.</summary>
    public NamedList<Named> Sides { get; }

    /// <summary>The pool that hits change.</summary>
    public Named? DamagePool { get; }

    /// <summary>From the arena's least corner to its greatest, if it has an edge.</summary>
    public Segment? Arena { get; }

    /// <summary>The walls, and the outlines of the blocks.</summary>
    public ListView<Segment> Walls { get; } = new();

    public ListView<Pillar> Pillars { get; } = new();

    internal List<Door> Doors { get; } = [];
}
