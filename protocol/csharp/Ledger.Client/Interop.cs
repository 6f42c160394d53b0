using System.Runtime.InteropServices;
using System.Text;

namespace Ledger.Client;

/// <summary>Reads the native library's text and arrays.</summary>
internal static unsafe class Interop
{
    public static string? Text(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text);

    // Debian's Mono cannot index a ReadOnlySpan.
    public static Span<T> Span<T>(T* items, uint count) where T : unmanaged => new(items, (int)count);

    public static double? Known(double figure) => double.IsFinite(figure) ? figure : null;
}

/// <summary>Text that is decoded only when it changes, so that a steady frame makes no garbage.</summary>
internal struct CachedText
{
    private byte[]? bytes;
    private string? text;

    public unsafe string? Read(byte* native)
    {
        if (native == null) return null;
        var length = 0;
        while (native[length] != 0) length++;
        var now = new Span<byte>(native, length);
        if (bytes == null || !now.SequenceEqual(bytes)) (bytes, text) = (now.ToArray(), Encoding.UTF8.GetString(native, length));
        return text;
    }
}

/// <summary>Strings as UTF-8 for one call.</summary>
internal sealed class NativeStrings : IDisposable
{
    private readonly List<IntPtr> held = [];

    public unsafe byte* Add(string? text)
    {
        if (text != null && text.Contains('\0')) throw new ArgumentException("Text cannot hold a NUL character.");
        held.Add(Marshal.StringToCoTaskMemUTF8(text));
        return (byte*)held[^1];
    }

    public void Dispose() => held.ForEach(Marshal.FreeCoTaskMem);
}
