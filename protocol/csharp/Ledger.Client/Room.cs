using static Ledger.Client.Interop;

namespace Ledger.Client;

/// <summary>The room as the player should see it. Each poll updates it in place.</summary>
public sealed class Room
{
    private readonly Dictionary<ulong, Entity> known = [];
    private readonly List<Entity> scratch = [];
    private readonly Slot?[] slots;
    private CachedText[] players = [];

    internal Room(Catalog catalog) => (Catalog, slots) = (catalog, new Slot?[catalog.Abilities.Count]);

    public Catalog Catalog { get; }

    /// <summary>Its age, in seconds of game time.</summary>
    public double Time { get; private set; }

    /// <summary>The ratio of game time to real time, which is 0 while time is held.</summary>
    public double Pace { get; private set; }

    /// <summary>It is null in an open arena.</summary>
    public Fight? Fight { get; private set; }

    /// <summary>The player's own entity, which is shown ahead of the server's answers.</summary>
    public Entity? Me { get; private set; }

    /// <summary>Everyone in sight, the oldest first.</summary>
    public ListView<Entity> Entities { get; } = new();

    /// <summary>Those to show most prominently, such as bosses, in order.</summary>
    public ListView<Entity> Focus { get; } = new();

    /// <summary>The player's abilities in the order for an action bar, and then the cards in its hand.</summary>
    public ListView<Slot> Slots { get; } = new();

    /// <summary>The questions that await the player, the oldest first.</summary>
    public ListView<Prompt> Prompts { get; } = new();

    /// <summary>The times from now at which the player may put a plan.</summary>
    public ListView<double> Spots { get; } = new();

    public ListView<Missile> Missiles { get; } = new();

    public ListView<Seat> Seats { get; } = new();

    public ListView<Door> Doors { get; } = new();

    /// <summary>How many times it has been updated.</summary>
    internal long Frame { get; private set; }

    /// <summary>The player's slot for an ability, or null if it does not have that now.</summary>
    public Slot? Slot(string ability) =>
        slots[Catalog.Abilities[ability].Id] is { } slot && Slots.Items.Contains(slot) ? slot : null;

    /// <summary>An id that is out of sight gets an empty entity, so that it can still be compared and aimed at.</summary>
    internal Entity Resolve(ulong id)
    {
        if (!known.TryGetValue(id, out var entity)) known[id] = entity = new Entity(this, id);
        entity.LastNamed = Frame;
        return entity;
    }

    internal Entity? Optional(ulong id) => id == 0 ? null : Resolve(id);

    internal Aim AimOf(in LedgerAim aim) => aim.is_point ? Point.Of(aim.point) : new Aim(Optional(aim.entity), null);

    /// <summary>Adds those who have come into sight and those who have left it to the queues.</summary>
    internal unsafe void Update(in LedgerFrame frame, Queue<Entity> appeared, Queue<Entity> disappeared)
    {
        ForgetUnnamed();
        Frame++;
        foreach (var entity in Entities) scratch.Add(entity);
        Entities.Items.Clear();
        Focus.Items.Clear();
        foreach (ref readonly var it in Span(frame.entities, frame.entity_count))
        {
            var entity = Resolve(it.id);
            if (entity.LastSeen != Frame - 1) appeared.Enqueue(entity);
            entity.Update(it);
            Entities.Items.Add(entity);
            if (it.focus >= 0) Focus.Items.Add(entity);
        }
        foreach (ref readonly var it in Span(frame.entities, frame.entity_count))
            if (it.focus >= 0 && it.focus < Focus.Count) Focus.Items[it.focus] = Resolve(it.id);
        foreach (var entity in scratch) if (!entity.Exists) disappeared.Enqueue(entity);
        scratch.Clear();

        var fight = frame.fight;
        (Time, Pace, Me) = (frame.time, frame.pace, frame.me == null ? null : Resolve(frame.me->id));
        Fight = fight.attempt == 0 ? null
            : new((long)fight.attempt, (Standing)fight.standing, Catalog.Sides.Optional(fight.winner), fight.seconds, fight.looting);
        UpdateLists(frame);
        UpdateSeats(Span(frame.seats, frame.seat_count));
    }

    private void ForgetUnnamed()
    {
        foreach (var (_, entity) in known) if (entity.LastNamed < Frame) scratch.Add(entity);
        foreach (var entity in scratch) known.Remove(entity.Id);
        scratch.Clear();
    }

    private unsafe void UpdateLists(in LedgerFrame frame)
    {
        Slots.Items.Clear();
        foreach (ref readonly var it in Span(frame.slots, frame.slot_count))
        {
            var ability = Catalog.Abilities.At(it.ability);
            Slots.Items.Add(slots[ability.Id] ??= new Slot(ability));
            Slots.Items[^1].Update(it, Catalog);
        }
        Prompts.Items.Clear();
        foreach (var it in Span(frame.prompts, frame.prompt_count))
            Prompts.Items.Add(new(Catalog.Questions.At(it.question), it.low, it.high, it.remaining));
        Spots.Items.Clear();
        foreach (var spot in Span(frame.spots, frame.spot_count)) Spots.Items.Add(spot);
        Missiles.Items.Clear();
        foreach (var it in Span(frame.missiles, frame.missile_count))
            Missiles.Items.Add(new(Catalog.Abilities.At(it.ability), Resolve(it.caster), AimOf(it.aim), Point.Of(it.position)));
        Doors.Items.Clear();
        foreach (var isOpen in Span(frame.open_doors, frame.door_count))
            Doors.Items.Add(Catalog.Doors[Doors.Count] with { IsOpen = isOpen });
    }

    private unsafe void UpdateSeats(Span<LedgerSeat> seats)
    {
        if (players.Length < seats.Length) Array.Resize(ref players, seats.Length);
        Seats.Items.Clear();
        foreach (var it in seats)
        {
            var (player, role) = (players[Seats.Count].Read(it.player), Catalog.Roles.Optional(it.role));
            Seats.Items.Add(new(
                it.id, player, it.connected, role, (int)it.side, Optional(it.entity), it.damage, it.healing, it.taken, (int)it.deaths));
        }
    }
}
