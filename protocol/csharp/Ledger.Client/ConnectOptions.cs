namespace Ledger.Client;

/// <summary>Where a room is now. The server is <c>host:port</c>, and what is null stays as it was.</summary>
public sealed record RoomLocation(string Server, string? Token = null, string? CertificatePem = null);

/// <summary>How to reach a room. The server, the room and one of the certificates must be given.</summary>
public sealed class ConnectOptions
{
    /// <summary>The server, as <c>host:port</c>.</summary>
    public string? Server { get; set; }

    /// <summary>The name that its certificate must bear, if that is not the host.</summary>
    public string? ServerName { get; set; }

    /// <summary>The file of the certificates to trust, such as the server's <c>cert.pem</c>.</summary>
    public string? CertificateFile { get; set; }

    /// <summary>Those certificates themselves, for a game that ships them as an asset.</summary>
    public string? CertificatePem { get; set; }

    public string? Room { get; set; }

    /// <summary>The name to play under. Without one, the client is a spectator.</summary>
    public string? Player { get; set; }

    public string? Token { get; set; }

    /// <summary>What the room runs, if it has to be made.</summary>
    public string? Encounter { get; set; }

    /// <summary>The role, the archetype, the seat and the side are wishes. A seat must fit all that are given.</summary>
    public string? Role { get; set; }

    public string? Archetype { get; set; }

    public int? Seat { get; set; }

    public int? Side { get; set; }

    /// <summary>An earlier client's <see cref="LedgerClient.Ticket"/>, to take <see cref="Seat"/> back.</summary>
    public string? Ticket { get; set; }

    /// <summary>How long to keep trying after a loss. Zero turns reconnection off.</summary>
    public TimeSpan ReconnectFor { get; set; } = TimeSpan.FromMinutes(1);

    /// <summary>
    /// Asks the game's matchmaker where the room is, so that the client can follow it to another server. It is called
    /// from <see cref="LedgerClient.Poll"/> before each attempt to reconnect. If it gives null, fails or takes ten
    /// seconds, the last server is tried.
    /// </summary>
    public Func<Task<RoomLocation?>>? Locate { get; set; }

    internal unsafe LedgerOptions ToNative(NativeStrings strings) => new()
    {
        server = strings.Add(Server),
        server_name = strings.Add(ServerName),
        certificate_file = strings.Add(CertificateFile),
        certificate_pem = strings.Add(CertificatePem),
        room = strings.Add(Room),
        player = strings.Add(Player),
        token = strings.Add(Token),
        encounter = strings.Add(Encounter),
        role = strings.Add(Role),
        archetype = strings.Add(Archetype),
        ticket = strings.Add(Ticket),
        seat = (uint)(Seat ?? 0),
        side = (uint)(Side ?? 0),
        has_seat = Seat != null,
        has_side = Side != null,
        can_move = Locate != null,
        reconnect_seconds = ReconnectFor > TimeSpan.Zero ? ReconnectFor.TotalSeconds : -1,
    };
}
