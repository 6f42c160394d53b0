using Ledger.Client;

namespace Ogre;

/// <summary>Draws the room as text. Without the map, it only prints what happens.</summary>
internal sealed class Screen(bool showsMap)
{
    private const int Columns = 61, Rows = 17;

    private string news = "";

    public void Say(string line)
    {
        news = line;
        if (!showsMap) Console.WriteLine(line);
    }

    public void Draw(Room room)
    {
        if (!showsMap) return;
        var lines = new List<string>();
        for (var row = 0; row < Rows; row++)
        {
            var cells = Enumerable.Range(0, Columns).Select(column => Cell(room, new((column - Columns / 2) / 2.0, Rows / 2 - row)));
            lines.Add(string.Concat(cells));
        }
        foreach (var entity in room.Entities)
        {
            var pools = entity.Pools.Select(pool => $"{pool.Kind} {Bar(pool.Fraction)}");
            var cast = entity.Cast is { } it ? $"{it.Ability.DisplayName} {Bar(it.Progress)}" : "";
            lines.Add($"{entity.Name,-5} {string.Join(" ", pools)} {cast}");
        }
        lines.Add(string.Join("   ", room.Slots.Select((slot, at) => $"{at + 1} {slot.Ability.DisplayName} {Readiness(slot)}")));
        lines.AddRange(["wasd walk, space stops, q quits", news]);
        // The escapes go to the top, and clear the rest of each line and of the screen.
        Console.Write($"\u001b[H{string.Join("\u001b[K\n", lines)}\u001b[J\n");
    }

    private static string Bar(double fraction) => $"[{new string('=', (int)Math.Round(fraction * 10)),-10}]";

    private static string Readiness(Slot slot) => slot.ReadyIn > 0 ? $"in {slot.ReadyIn:0.0}" : $"x{slot.Charges}";

    private static char Cell(Room room, Point at)
    {
        bool IsNear(Point centre, double radius) => centre.DistanceTo(at) <= radius;
        bool IsOn(Segment wall) => wall.From.DistanceTo(at) + at.DistanceTo(wall.To) - wall.From.DistanceTo(wall.To) < 0.01;
        bool Threatens(Entity foe) => foe.IsEnemy && foe.Cast?.Ability.Areas.Any(area => IsNear(foe.Position, area.Length)) == true;

        if (room.Entities.FirstOrDefault(it => IsNear(it.Position, it.Radius + 0.1)) is { } body) return body == room.Me ? '@' : 'O';
        if (room.Missiles.Any(it => IsNear(it.Position, 0.6))) return '*';
        if (room.Catalog.Walls.Any(IsOn) || room.Catalog.Pillars.Any(it => IsNear(it.Centre, it.Radius))) return '#';
        return room.Entities.Any(Threatens) ? '!' : '.';
    }
}
