namespace Ledger.Client;

/// <summary>A place or a direction, in the catalog's units. The ground is X and Y, and Z is height.</summary>
public readonly record struct Point(double X, double Y, double Z = 0)
{
    public double DistanceTo(Point other) =>
        Math.Sqrt(Math.Pow(X - other.X, 2) + Math.Pow(Y - other.Y, 2) + Math.Pow(Z - other.Z, 2));

    internal static Point Of(in LedgerPoint point) => new(point.x, point.y, point.z);
}

/// <summary>What an ability is aimed at: an entity, a point, or by default nothing.</summary>
public readonly record struct Aim(Entity? Entity, Point? Point)
{
    /// <summary>Where it is now, if that is known.</summary>
    public Point? Position => Entity is { Exists: true } ? Entity.Position : Point;

    public static implicit operator Aim(Entity? entity) => new(entity, null);

    public static implicit operator Aim(Point point) => new(null, point);

    internal LedgerAim ToNative() => Point is { } at
        ? new() { is_point = true, point = new() { x = at.X, y = at.Y, z = at.Z } }
        : new() { entity = Entity?.Id ?? 0 };
}
