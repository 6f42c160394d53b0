using System.Collections;

namespace Ledger.Client;

/// <summary>A read-only list that <c>foreach</c> walks with no garbage. A room's lists change at each poll.</summary>
public class ListView<T> : IReadOnlyList<T>
{
    internal ListView() { }

    internal List<T> Items { get; } = [];

    public int Count => Items.Count;

    public T this[int index] => Items[index];

    public List<T>.Enumerator GetEnumerator() => Items.GetEnumerator();

    IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}
