// The values of one column of a buffer, laid out as they cross the wire.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using Rowmill.Runtime;

namespace Rowmill.Pipeline;

/// <summary>What a cell holds. `script/src/component/cells.rs` has the same numbers.</summary>
internal enum CellState : byte { Unset, Value, Null, InFile }

/// <summary>A state and one or two words for each row. The word of text or bytes is a start and a length in the heap.</summary>
internal sealed class Cells(int width, bool hasHeap)
{
    public CellState[] States = [];
    public long[] Words = [];
    public byte[] Heap = [];
    int used;
    bool isAscii;

    /// <summary>Makes room for this many rows. Cells that have been sent are unset again.</summary>
    public void Reserve(int rows)
    {
        if (States.Length >= rows) return;
        int room = rows + rows / 8;
        (States, Words) = (new CellState[room], new long[room * width]);
    }

    public ReadOnlySpan<byte> BytesOf(int row) => Heap.AsSpan((int)Words[row], (int)(Words[row] >> 32));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public string TextOf(int row)
    {
        long word = Words[row];
        ReadOnlySpan<byte> rest = Heap.AsSpan((int)word);
        return (rest.Length < ShortText.Longest ? null : ShortText.Widened(rest, (int)(word >> 32))) ?? Decoded(row);
    }

    /// <summary>Latin-1 needs no pass to count the characters.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    string Decoded(int row) => isAscii ? Encoding.Latin1.GetString(BytesOf(row)) : Encoding.UTF8.GetString(BytesOf(row));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Int128 WideOf(int row) => width == 1 ? Words[row] : new Int128((ulong)Words[2 * row + 1], (ulong)Words[2 * row]);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Set(int row, long word)
    {
        States[row] = CellState.Value;
        Words[row] = word;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Set(int row, Int128 value)
    {
        States[row] = CellState.Value;
        Words[row * width] = (long)value;
        if (width == 2) Words[2 * row + 1] = (long)(value >> 64);
    }

    /// <summary>Leaves a row without a value. Only the current row is written, so its bytes are the heap's last.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Clear(int row, CellState state)
    {
        if (hasHeap) used -= (int)(Words[row] >> 32);
        (States[row], Words[row * width]) = (state, 0);
    }

    /// <summary>The free end of the heap, with at least this many bytes.</summary>
    public Span<byte> Room(int bytes)
    {
        long needed = (long)used + bytes;
        if (needed > Heap.Length) Array.Resize(ref Heap, checked((int)Math.Max(needed, Math.Min(2 * needed, Array.MaxLength))));
        return Heap.AsSpan(used);
    }

    /// <summary>Adds the first bytes of <see cref="Room"/> to a row's value.</summary>
    public void Extend(int row, int bytes)
    {
        long length = (Words[row] >> 32) + bytes;
        used += bytes;
        Set(row, (used - length) | (length << 32));
    }

    /// <summary>Gives a row that has no value a text, and tells how many bytes that took.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int SetText(int row, string text)
    {
        int length = ShortText.TryNarrow(text, Heap.AsSpan(used)) ? text.Length : Encode(text);
        Set(row, (uint)used | ((long)length << 32));
        used += length;
        return length;
    }

    /// <summary>Writes a text to <see cref="Room"/>, and gives its bytes' count.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    int Encode(string text) => Encoding.UTF8.GetBytes(text, Room(text.Length < 4096 ? 3 * text.Length : Encoding.UTF8.GetByteCount(text)));

    public void Append(int row, ReadOnlySpan<byte> bytes)
    {
        bytes.CopyTo(Room(bytes.Length));
        Extend(row, bytes.Length);
    }

    public void Receive(Reader reply, int rows)
    {
        Reserve(rows);
        reply.Raw(rows).CopyTo(MemoryMarshal.AsBytes(States.AsSpan()));
        reply.Raw(8 * width * rows).CopyTo(MemoryMarshal.AsBytes(Words.AsSpan()));
        if (!hasHeap) return;
        ReadOnlySpan<byte> heap = reply.Bytes();
        heap.CopyTo(Room(heap.Length));
        isAscii = Ascii.IsValid(heap);
    }

    /// <summary>Moves some rows to a message. No other row may be set.</summary>
    public void Send(Message message, int first, int rows)
    {
        MemoryMarshal.AsBytes(States.AsSpan(first, rows)).CopyTo(message.Raw(rows));
        MemoryMarshal.AsBytes(Words.AsSpan(first * width, rows * width)).CopyTo(message.Raw(8 * width * rows));
        if (hasHeap) message.Bytes(Heap.AsSpan(0, used));
        Forget(first, rows);
    }

    public void Forget(int first, int rows)
    {
        States.AsSpan(first, rows).Clear();
        Words.AsSpan(first * width, rows * width).Clear();
        used = 0;
    }
}
