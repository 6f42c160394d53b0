using static Ledger.Client.Interop;

namespace Ledger.Client;

/// <summary>
/// Someone or something in the room. It is one object for as long as it is in sight, and each poll updates it. What the
/// player may not see reads as null or empty.
/// </summary>
public sealed class Entity
{
    private readonly Room room;
    private readonly List<LedgerAmount> stats = [];
    private readonly List<(int Link, Entity To)> links = [];
    private readonly List<LedgerRow> rows = [];
    private LedgerEntity native;
    private CachedText name;

    internal Entity(Room room, ulong id) => (this.room, Id) = (room, id);

    public ulong Id { get; }

    /// <summary>Whether it is in the room and in sight. If not, the rest is as it was last seen, or empty.</summary>
    public bool Exists => LastSeen == room.Frame;

    /// <summary>Its player's name, or else its archetype's.</summary>
    public string Name { get; private set; } = "";

    public Named? Archetype { get; private set; }

    /// <summary>The number of its seat, or of its summoner's.</summary>
    public int? Owner => Archetype != null && native.owner >= 0 ? native.owner : null;

    public bool IsDead => native.dead;

    public bool IsMoving => native.moving;

    /// <summary>Whether it is the player's entity, or on its side.</summary>
    public bool IsAlly => native.is_ally;

    public bool IsEnemy => native.is_enemy;

    /// <summary>A number that its whole side shares, or 0.</summary>
    public ulong Side => native.side;

    public Point Position => Point.Of(native.position);

    /// <summary>A direction of length 1.</summary>
    public Point Facing => Point.Of(native.facing);

    public double Radius => native.radius;

    public Cast? Cast { get; private set; }

    /// <summary>The pool that hits change.</summary>
    public Pool? Health => PoolOf(room.Catalog.DamagePool);

    public ListView<Pool> Pools { get; } = new();

    public ListView<Effect> Effects { get; } = new();

    /// <summary>The entries that follow its running cast.</summary>
    public ListView<Plan> Plans { get; } = new();

    public ListView<Cards> Cards { get; } = new();

    /// <summary>The last frame that had it, and the last that named it.</summary>
    internal long LastSeen { get; private set; } = -1;

    internal long LastNamed { get; set; }

    public Pool? Pool(string name) => PoolOf(room.Catalog.Pools[name]);

    public double? Stat(string name)
    {
        var id = room.Catalog.Stats[name].Id;
        foreach (var stat in stats) if (stat.id == id) return stat.value;
        return null;
    }

    public Entity? Link(string name)
    {
        var id = room.Catalog.Links[name].Id;
        foreach (var (link, to) in links) if (link == id) return to;
        return null;
    }

    /// <summary>Its row of a table about another entity.</summary>
    public double Row(string table, Entity about)
    {
        var id = room.Catalog.Tables[table].Id;
        foreach (var row in rows) if (row.id == id && row.entity == about.Id) return row.value;
        return 0;
    }

    /// <summary>Whether it holds an effect.</summary>
    public bool Has(string effect)
    {
        var kind = room.Catalog.Effects[effect];
        foreach (var held in Effects) if (held.Kind == kind) return true;
        return false;
    }

    public override string ToString() => Name;

    private Pool? PoolOf(Named? kind)
    {
        foreach (var pool in Pools) if (pool.Kind == kind) return pool;
        return null;
    }

    internal unsafe void Update(in LedgerEntity now)
    {
        var (catalog, cast) = (room.Catalog, now.cast);
        (native, LastSeen, Name, Archetype) = (now, room.Frame, name.Read(now.name)!, catalog.Archetypes.At(now.archetype));
        Cast = cast.ability < 0 ? null
            : new(catalog.Abilities.At(cast.ability), room.AimOf(cast.aim), cast.channelling, cast.elapsed, Known(cast.length));
        stats.Clear();
        foreach (var it in Span(now.stats, now.stat_count)) stats.Add(it);
        rows.Clear();
        foreach (var it in Span(now.rows, now.row_count)) rows.Add(it);
        links.Clear();
        foreach (var it in Span(now.links, now.link_count)) links.Add((it.id, room.Resolve(it.entity)));
        Pools.Items.Clear();
        foreach (var it in Span(now.pools, now.pool_count)) Pools.Items.Add(new(catalog.Pools.At(it.pool), it.value, it.max, it.regen));
        Effects.Items.Clear();
        foreach (var it in Span(now.effects, now.effect_count))
        {
            var (kind, source) = (catalog.Effects.At(it.effect), room.Optional(it.source));
            Effects.Items.Add(new(kind, (int)it.stacks, source, Known(it.remaining), Known(it.length)));
        }
        Plans.Items.Clear();
        foreach (var it in Span(now.plans, now.plan_count))
            Plans.Items.Add(new(catalog.Abilities.At(it.ability), room.AimOf(it.aim), it.start, it.length));
        Cards.Items.Clear();
        foreach (var it in Span(now.cards, now.card_count))
            Cards.Items.Add(new(catalog.Piles.At(it.pile), catalog.Abilities.At(it.ability), (int)it.count));
    }
}
