// Converts short ASCII text between a buffer's UTF-8 and .NET's strings. Most values are such text, and for them the
// general encoders spend longer on choosing a loop than in it.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

namespace Rowmill.Pipeline;

internal static class ShortText
{
    /// <summary>The most characters of a short text.</summary>
    public const int Longest = 32;

    [InlineArray(Longest / 8)]
    struct Characters { Vector128<ushort> first; }

    /// <summary>The text in the first bytes of a window of <see cref="Longest"/>, or null unless it is short and ASCII.</summary>
    [SkipLocalsInit, MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static string? Widened(ReadOnlySpan<byte> window, int length)
    {
        Vector128<byte> low = Vector128.Create(window[..16]), high = Vector128.Create(window[16..Longest]);
        ulong foreign = low.ExtractMostSignificantBits() | (high.ExtractMostSignificantBits() << 16);
        if ((uint)length > Longest || (foreign & ((1UL << length) - 1)) != 0) return null;
        Unsafe.SkipInit(out Characters wide);
        (wide[0], wide[1]) = Vector128.Widen(low);
        (wide[2], wide[3]) = Vector128.Widen(high);
        return new string(MemoryMarshal.Cast<Vector128<ushort>, char>(wide)[..length]);
    }

    /// <summary>Writes a byte for each character to the start of a window, and tells whether the text was short and ASCII.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool TryNarrow(string text, Span<byte> window)
    {
        if (text.Length > Longest || window.Length < Longest) return false;
        if (text.Length < 8)
        {
            int seen = 0;
            for (int at = 0; at < text.Length; at++)
            {
                seen |= text[at];
                window[at] = (byte)text[at];
            }
            return seen < 0x80;
        }
        // Four runs of eight that overlap cover any length from 8 to 32, with no branch to mispredict.
        ref ushort from = ref Unsafe.As<char, ushort>(ref MemoryMarshal.GetReference(text.AsSpan()));
        ref byte to = ref MemoryMarshal.GetReference(window);
        uint last = (uint)text.Length - 8, second = (last + 2) / 3;
        Vector128<ushort> all = NarrowTwo(ref from, ref to, 0, second) | NarrowTwo(ref from, ref to, last - second, last);
        return (all & Vector128.Create((ushort)0xFF80)) == Vector128<ushort>.Zero;
    }

    /// <summary>Narrows the eight characters at each of two places, and gives their bits together.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static Vector128<ushort> NarrowTwo(ref ushort from, ref byte to, nuint one, nuint other)
    {
        Vector128<ushort> first = Vector128.LoadUnsafe(ref from, one), second = Vector128.LoadUnsafe(ref from, other);
        Vector128<ulong> narrow = Vector128.Narrow(first, second).AsUInt64();
        Unsafe.WriteUnaligned(ref Unsafe.Add(ref to, one), narrow[0]);
        Unsafe.WriteUnaligned(ref Unsafe.Add(ref to, other), narrow[1]);
        return first | second;
    }
}
