// Reads the values of a buffer's current row.
using System;
using System.Buffers.Binary;
using System.Runtime.CompilerServices;
using Microsoft.SqlServer.Dts.Runtime.Wrapper;
using Rowmill.Pipeline;

namespace Microsoft.SqlServer.Dts.Pipeline;

public sealed partial class PipelineBuffer
{
    /// <summary>The engine counts days and ticks from 1970.</summary>
    const long Epoch = 719_162 * TimeSpan.TicksPerDay;

    [MethodImpl(PerRow)]
    public bool IsNull(int columnIndex) => Current(SlotAt(columnIndex)).States[row] is CellState.Null or CellState.Unset;

    public bool GetBoolean(int columnIndex) => Word(columnIndex, Family.Boolean) != 0;
    public sbyte GetSByte(int columnIndex) => checked((sbyte)GetInt64(columnIndex));
    public short GetInt16(int columnIndex) => checked((short)GetInt64(columnIndex));
    public int GetInt32(int columnIndex) => checked((int)GetInt64(columnIndex));
    public long GetInt64(int columnIndex) => Word(columnIndex, Family.Integer);
    public byte GetByte(int columnIndex) => checked((byte)GetInt64(columnIndex));
    public ushort GetUInt16(int columnIndex) => checked((ushort)GetInt64(columnIndex));
    public uint GetUInt32(int columnIndex) => checked((uint)GetInt64(columnIndex));
    public ulong GetUInt64(int columnIndex) => (ulong)Value(columnIndex, Family.UInt64).WideOf(row);
    public float GetSingle(int columnIndex) => (float)GetDouble(columnIndex);
    public double GetDouble(int columnIndex) => BitConverter.Int64BitsToDouble(Word(columnIndex, Family.Float));
    public DateTime GetDate(int columnIndex) => GetDateTime(columnIndex);
    public TimeSpan GetTime(int columnIndex) => new(Word(columnIndex, Family.Time));
    public byte[] GetBytes(int columnIndex) => Value(columnIndex, Family.Bytes).BytesOf(row).ToArray();

    [MethodImpl(PerRow)]
    public decimal GetDecimal(int columnIndex) => Decimals.Of(Value(columnIndex, Family.Decimal).WideOf(row), slots[columnIndex].Scale);

    [MethodImpl(PerRow)]
    public DateTime GetDateTime(int columnIndex)
    {
        long word = Word(columnIndex, Family.Moment);
        return new DateTime(Epoch + (slots[columnIndex].Info.DataType == DataType.DT_DBDATE ? word * TimeSpan.TicksPerDay : word));
    }

    public DateTimeOffset GetDateTimeOffset(int columnIndex)
    {
        Int128 zoned = Value(columnIndex, Family.Offset).WideOf(row);
        return new DateTimeOffset(Epoch + (long)(zoned >> 16), TimeSpan.Zero).ToOffset(TimeSpan.FromMinutes((short)zoned));
    }

    public Guid GetGuid(int columnIndex)
    {
        Span<byte> digits = stackalloc byte[16];
        BinaryPrimitives.WriteInt128BigEndian(digits, Value(columnIndex, Family.Guid).WideOf(row));
        return new Guid(digits, bigEndian: true);
    }

    /// <summary>Unlike the other types, NULL text is null rather than an error.</summary>
    [MethodImpl(PerRow)]
    public string? GetString(int columnIndex)
    {
        Cells cells = Current(Typed(columnIndex, Family.String));
        return cells.States[row] == CellState.Value ? cells.TextOf(row) : null;
    }

    object? GetObject(int index) => SlotAt(index).Family switch
    {
        Family.Blob => new BlobColumn(this, index),
        _ when IsNull(index) => null,
        Family.Boolean => GetBoolean(index),
        Family.UInt64 => GetUInt64(index),
        Family.Decimal => GetDecimal(index),
        Family.Moment => GetDateTime(index),
        Family.Time => GetTime(index),
        Family.Offset => GetDateTimeOffset(index),
        Family.Guid => GetGuid(index),
        Family.Bytes => GetBytes(index),
        Family.String => GetString(index),
        _ => slots[index].Info.DataType switch
        {
            DataType.DT_I1 => GetSByte(index),
            DataType.DT_I2 => GetInt16(index),
            DataType.DT_I4 => GetInt32(index),
            DataType.DT_UI1 => GetByte(index),
            DataType.DT_UI2 => GetUInt16(index),
            DataType.DT_UI4 => GetUInt32(index),
            DataType.DT_R4 => GetSingle(index),
            DataType.DT_R8 => GetDouble(index),
            _ => (object)GetInt64(index),
        },
    };

    [MethodImpl(MethodImplOptions.AggressiveInlining | PerRow)]
    long Word(int index, Family family) => Value(index, family).Words[row];

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    Cells Value(int index, Family family)
    {
        Slot slot = Typed(index, family);
        Cells cells = Current(slot);
        if (cells.States[row] != CellState.Value) NoValue(slot);
        return cells;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    Slot Typed(int index, Family family)
    {
        Slot slot = SlotAt(index);
        if (slot.Family != family) WrongType(slot, family);
        return slot;
    }

    static void NoValue(Slot slot) => throw new ColumnIsNullException($"{slot.Info.Name} is NULL in this row; test its _IsNull property first.");

    static void WrongType(Slot slot, object used) => throw new UnsupportedBufferDataTypeException($"{slot.Info.Name} is {slot.Info.TypeName}, and was used as {used}.");
}
