using System.Diagnostics.CodeAnalysis;

namespace Ledger.Client;

public enum ConnectionStatus
{
    Connecting,
    Live,

    /// <summary>The room stands as it was, and commands are not sent.</summary>
    Reconnecting,

    /// <summary>It has ended for good, and <see cref="LedgerClient.Ending"/> says why.</summary>
    Ended,
}

/// <summary>
/// A player or a spectator. In each frame, send the player's commands, call <see cref="Poll"/>, and draw
/// <see cref="Room"/>. Use it from one thread, on which its events are raised.
/// </summary>
public sealed unsafe partial class LedgerClient : IDisposable
{
    private const int ProblemBytes = 1024;

    private ulong handle;
    private LedgerCatalog* nativeCatalog;
    private CachedText ticket;
    private bool isPolling;

    private readonly Func<Task<RoomLocation?>>? locate;
    private Task<RoomLocation?>? locating;

    private LedgerClient(ulong handle, Func<Task<RoomLocation?>>? locate) => (this.handle, this.locate) = (handle, locate);

    /// <summary>A client that was forgotten leaves its seat held, as a lost one does.</summary>
    ~LedgerClient() => Native.ledger_close(handle, true);

    public ConnectionStatus Status { get; private set; }

    /// <summary>Whether it is in its room, and commands can be sent.</summary>
    [MemberNotNullWhen(true, nameof(Room))]
    public bool IsLive => Status == ConnectionStatus.Live && Room != null;

    /// <summary>Why it has ended, if it has.</summary>
    public ConnectionEndedException? Ending { get; private set; }

    /// <summary>It is null until the client has joined. It is replaced only if the room comes back with another catalog.</summary>
    public Room? Room { get; private set; }

    /// <summary>The number of the player's seat, or null for a spectator.</summary>
    public int? Seat { get; private set; }

    /// <summary>The secret with which another client can take that seat back.</summary>
    public string? Ticket { get; private set; }

    public ClientStats Stats { get; private set; }

    /// <summary>Starts to connect, and returns at once.</summary>
    /// <exception cref="LedgerException">The options cannot be used, or the native library is missing.</exception>
    public static LedgerClient Connect(ConnectOptions options)
    {
        using var strings = new NativeStrings();
        var (native, handle) = (options.ToNative(strings), 0UL);
        var problem = stackalloc byte[ProblemBytes];
        try
        {
            var result = Native.ledger_connect(&native, &handle, problem, ProblemBytes);
            return result == LedgerResult.Ok ? new LedgerClient(handle, options.Locate)
                : throw new LedgerException($"Cannot connect: {Interop.Text(problem)}. Check the ConnectOptions.");
        }
        catch (DllNotFoundException error)
        {
            throw new LedgerException(
                "The native library is missing. Put ledger_ffi.dll or libledger_ffi.so for this platform beside the game.", error);
        }
    }

    /// <summary>Takes in what has arrived, updates the room, and raises the events. It never waits.</summary>
    /// <exception cref="ConnectionEndedException">The client has ended, and nothing handles <see cref="Ended"/>.</exception>
    public void Poll()
    {
        if (isPolling) throw new InvalidOperationException("Poll was called from one of its own events. Call it once a frame.");
        isPolling = true;
        try
        {
            // A handler that threw last time has left some.
            RaiseEvents();
            LedgerFrame* frame;
            Check(Native.ledger_poll(handle, &frame));
            Update(*frame);
            FollowRoom(frame->asks_location);
            RaiseEvents();
            RaiseEnding();
        }
        finally
        {
            isPolling = false;
            GC.KeepAlive(this);
        }
    }

    /// <summary>Sets the token for later connections. A reconnection needs one that has not expired.</summary>
    public void SetToken(string token)
    {
        using var strings = new NativeStrings();
        Check(Native.ledger_set_token(handle, strings.Add(token)));
    }

    /// <summary>Gives up the seat, and returns once the client's thread has ended.</summary>
    public void Dispose()
    {
        Close(keepSeat: false);
        GC.SuppressFinalize(this);
    }

    /// <summary>Ends the client. With <paramref name="keepSeat"/>, the server holds the seat a while for its ticket.</summary>
    public void Close(bool keepSeat)
    {
        Native.ledger_close(handle, keepSeat);
        (handle, eventsLeft, Status) = (0, 0, ConnectionStatus.Ended);
    }

    private void FollowRoom(bool isAsked)
    {
        if (isAsked) locating = locate?.Invoke();
        if (locating is not { IsCompleted: true } answer) return;
        locating = null;
        var location = answer.IsCompletedSuccessfully ? answer.Result : null;
        using var strings = new NativeStrings();
        Check(Native.ledger_move_to(handle, strings.Add(location?.Server), strings.Add(location?.Token), strings.Add(location?.CertificatePem)));
    }

    private void Update(in LedgerFrame frame)
    {
        if (frame.catalog != nativeCatalog)
        {
            foreach (var entity in Room?.Entities.Items ?? []) disappeared.Enqueue(entity);
            Room = new Room(new Catalog(nativeCatalog = frame.catalog));
        }
        Room?.Update(frame, appeared, disappeared);
        nextEvent = frame.events;
        (eventsLeft, Seat, Ticket) = (frame.event_count, frame.seat < 0 ? null : frame.seat, ticket.Read(frame.ticket));
        var stats = frame.stats;
        Stats = new((long)stats.bytes_sent, (long)stats.bytes_received, (long)stats.hash_checks, (long)stats.desyncs,
            (long)stats.reconnects, TimeSpan.FromSeconds(stats.round_trip));
        Status = frame.status switch
        {
            LedgerStatus.Connecting => ConnectionStatus.Connecting,
            LedgerStatus.Live => ConnectionStatus.Live,
            LedgerStatus.Reconnecting => ConnectionStatus.Reconnecting,
            _ => ConnectionStatus.Ended,
        };
        if (Status == ConnectionStatus.Ended) Ending ??= new(frame.status, (CloseCode)frame.close_code, Interop.Text(frame.reason));
    }

    /// <summary>Returns false if a command was not sent for the moment, and throws for any other failure.</summary>
    private bool Check(LedgerResult result)
    {
        GC.KeepAlive(this);
        return result switch
        {
            LedgerResult.Ok => true,
            LedgerResult.NotLive or LedgerResult.Backlog or LedgerResult.Ended => false,
            LedgerResult.BadHandle => throw new ObjectDisposedException(nameof(LedgerClient), "Connect again to play on."),
            LedgerResult.BadArgument => throw new ArgumentException("A number is NaN or infinite, or text is null."),
            LedgerResult.TooLarge => throw new ArgumentException("Pass only as many choices as the ability takes."),
            _ => throw new LedgerException($"The native library failed with {result}. Dispose of this client, and connect again."),
        };
    }
}
