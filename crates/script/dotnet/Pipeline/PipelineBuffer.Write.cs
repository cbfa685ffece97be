// Writes the values of a buffer's current row. A value that does not fit throws at once, so a script can catch that.
using System;
using System.Buffers.Binary;
using System.Runtime.CompilerServices;
using Microsoft.SqlServer.Dts.Runtime.Wrapper;
using Rowmill.Pipeline;

namespace Microsoft.SqlServer.Dts.Pipeline;

public sealed partial class PipelineBuffer
{
    public object? this[int columnIndex]
    {
        get => GetObject(columnIndex);
        // Inlined into a wrapper's setter, the tests of the type are compiled away. So is the box, as long as no branch
        // hands the object itself to a method.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        set
        {
            if (value is string) SetString(columnIndex, value as string);
            else if (value is int) SetInt64(columnIndex, (int)value);
            else if (value is long) SetInt64(columnIndex, (long)value);
            else if (value is decimal) SetDecimal(columnIndex, (decimal)value);
            else if (value is double) SetDouble(columnIndex, (double)value);
            else if (value is DateTime) SetDateTime(columnIndex, (DateTime)value);
            else if (value is bool) SetBoolean(columnIndex, (bool)value);
            else if (value is short) SetInt64(columnIndex, (short)value);
            else if (value is byte) SetInt64(columnIndex, (byte)value);
            else if (value is float) SetDouble(columnIndex, (float)value);
            else if (value is Guid) SetGuid(columnIndex, (Guid)value);
            else if (value is TimeSpan) SetTime(columnIndex, (TimeSpan)value);
            else if (value is DateTimeOffset) SetDateTimeOffset(columnIndex, (DateTimeOffset)value);
            else if (value is sbyte) SetInt64(columnIndex, (sbyte)value);
            else if (value is ushort) SetInt64(columnIndex, (ushort)value);
            else if (value is uint) SetInt64(columnIndex, (uint)value);
            else if (value is ulong) SetUInt64(columnIndex, (ulong)value);
            else if (value is byte[]) SetBytes(columnIndex, value as byte[]);
            else if (value is null or DBNull) SetNull(columnIndex);
            else WrongType(SlotAt(columnIndex), TypeOf(value).Name);
        }
    }

    /// <summary>GetType, which the compiler would take for a method that may keep the box. An object's first word is its type.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static Type TypeOf(object value) =>
        Type.GetTypeFromHandle(RuntimeTypeHandle.FromIntPtr(Unsafe.Add(ref Unsafe.As<StrongBox<nint>>(value).Value, -1)))!;

    public void SetNull(int columnIndex) => Writable(SlotAt(columnIndex)).Clear(row, CellState.Null);

    public void SetBoolean(int columnIndex, bool value) => Writable(Typed(columnIndex, Family.Boolean)).Set(row, value ? 1L : 0L);
    public void SetSByte(int columnIndex, sbyte value) => SetInt64(columnIndex, value);
    public void SetInt16(int columnIndex, short value) => SetInt64(columnIndex, value);
    public void SetInt32(int columnIndex, int value) => SetInt64(columnIndex, value);
    public void SetByte(int columnIndex, byte value) => SetInt64(columnIndex, value);
    public void SetUInt16(int columnIndex, ushort value) => SetInt64(columnIndex, value);
    public void SetUInt32(int columnIndex, uint value) => SetInt64(columnIndex, value);
    public void SetUInt64(int columnIndex, ulong value) => Writable(Typed(columnIndex, Family.UInt64)).Set(row, (Int128)value);
    public void SetSingle(int columnIndex, float value) => SetDouble(columnIndex, value);
    public void SetDate(int columnIndex, DateTime value) => SetDateTime(columnIndex, value);

    [MethodImpl(PerRow)]
    public void SetInt64(int columnIndex, long value)
    {
        Slot slot = Typed(columnIndex, Family.Integer);
        if (!slot.Holds(value)) slot.Refuse(value);
        Writable(slot).Set(row, value);
    }

    [MethodImpl(PerRow)]
    public void SetDouble(int columnIndex, double value)
    {
        Slot slot = Typed(columnIndex, Family.Float);
        double held = slot.Info.DataType == DataType.DT_R4 ? (float)value : value;
        if (double.IsInfinity(held) && double.IsFinite(value)) slot.Refuse(value);
        Writable(slot).Set(row, BitConverter.DoubleToInt64Bits(held));
    }

    [MethodImpl(PerRow)]
    public void SetDecimal(int columnIndex, decimal value)
    {
        Slot slot = Typed(columnIndex, Family.Decimal);
        Int128 scaled = Decimals.Fit(value, slot, rounds);
        Writable(slot).Set(row, scaled);
    }

    [MethodImpl(PerRow)]
    public void SetDateTime(int columnIndex, DateTime value)
    {
        Slot slot = Typed(columnIndex, Family.Moment);
        if (slot.Info.DataType == DataType.DT_FILETIME && value.Year < 1601) slot.Refuse(value);
        bool isDate = slot.Info.DataType == DataType.DT_DBDATE;
        Writable(slot).Set(row, isDate ? (value.Date.Ticks - Epoch) / TimeSpan.TicksPerDay : Cut(value.Ticks, slot) - Epoch);
    }

    public void SetTime(int columnIndex, TimeSpan value)
    {
        Slot slot = Typed(columnIndex, Family.Time);
        if (value.Ticks is < 0 or >= TimeSpan.TicksPerDay) slot.Refuse(value);
        Writable(slot).Set(row, Cut(value.Ticks, slot));
    }

    public void SetDateTimeOffset(int columnIndex, DateTimeOffset value)
    {
        Slot slot = Typed(columnIndex, Family.Offset);
        Writable(slot).Set(row, ((Int128)(Cut(value.UtcTicks, slot) - Epoch) << 16) | (ushort)value.TotalOffsetMinutes);
    }

    public void SetGuid(int columnIndex, Guid value)
    {
        Span<byte> digits = stackalloc byte[16];
        value.TryWriteBytes(digits, bigEndian: true, out _);
        Writable(Typed(columnIndex, Family.Guid)).Set(row, BinaryPrimitives.ReadInt128BigEndian(digits));
    }

    [MethodImpl(PerRow)]
    public void SetString(int columnIndex, string? value)
    {
        Slot slot = Typed(columnIndex, Family.String);
        if (value is null) Writable(slot).Clear(row, CellState.Null);
        else bytes += Emptied(slot, value.Length, " characters").SetText(row, value);
    }

    public void SetBytes(int columnIndex, byte[]? value)
    {
        Slot slot = Typed(columnIndex, Family.Bytes);
        if (value is null) Writable(slot).Clear(row, CellState.Null);
        else Emptied(slot, value.Length, " bytes").Append(row, value);
        bytes += value?.Length ?? 0;
    }

    /// <summary>Drops what was written to a column in this row, and gives its cells for a value of this length.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    Cells Emptied(Slot slot, int length, string units)
    {
        if (length > slot.Info.MaxLength) slot.Refuse(length, units);
        Cells cells = Writable(slot);
        if (cells.States[row] != CellState.Unset) cells.Clear(row, CellState.Null);
        return cells;
    }

    static long Cut(long ticks, Slot slot) => ticks - ticks % slot.Resolution;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    Cells Writable(Slot slot)
    {
        if (!HasRow) NoRow();
        if (!slot.IsWritable) ReadOnly(slot);
        (slot.IsDirty, slot.Untouched) = (true, 0);
        return slot.Written;
    }

    static void ReadOnly(Slot slot) => throw new InvalidOperationException($"The input column {slot.Info.Name} is read-only in this component.");
}
