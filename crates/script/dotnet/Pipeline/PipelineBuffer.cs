// A buffer as a script sees it: a cursor over rows, which trades them with the flow a piece at a time.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Rowmill.Pipeline;
using Rowmill.Runtime;

namespace Microsoft.SqlServer.Dts.Pipeline;

/// <summary>The rows of the input, or those that the script adds to an asynchronous output.</summary>
public sealed partial class PipelineBuffer
{
    /// <summary>Optimised at its first call. Otherwise .NET waits for 100 ms or more, which is a million rows.</summary>
    const MethodImplOptions PerRow = MethodImplOptions.AggressiveOptimization;

    readonly Execution execution = Execution.Current;
    readonly Slot[] slots;
    readonly bool rounds;
    /// <summary>The position of its output, or -1 for the input.</summary>
    readonly int output;
    /// <summary>The outputs that rows are directed to, with a flag for each row.</summary>
    readonly int[] routeIds;
    readonly bool[][] routes;
    /// <summary>Rows are handed over when an output has this many, or this many bytes were written.</summary>
    readonly int mostRows, mostBytes;
    /// <summary>They are used again, since each new large array brings a full collection nearer.</summary>
    readonly Message outgoing = new();
    readonly Reader incoming = new();
    int row = -1, count, sent;
    long bytes;

    internal PipelineBuffer(Plan plan, Port port)
    {
        (slots, rounds, output, mostBytes) = (port.Slots, plan.Rounds, Array.IndexOf(plan.Outputs, port), 4 * plan.PieceBytes);
        routeIds = [.. plan.Outputs.Where(other => output < 0 && other.IsDirected).Select(other => other.Id)];
        routes = [.. routeIds.Select(_ => Array.Empty<bool>())];
        mostRows = Math.Max(1, plan.PieceBytes / (8 + slots.Sum(slot => 8 * slot.Width)));
        if (output >= 0) Array.ForEach(slots, slot => slot.Written.Reserve(mostRows));
    }

    public int ColumnCount => slots.Length;
    public int RowCount => count;
    public int CurrentRow => row;
    public bool EndOfRowset { get; private set; }
    public PipelineBufferMode Mode => output < 0 ? PipelineBufferMode.Input : PipelineBufferMode.Output;

    internal bool HasRow => (uint)row < (uint)count;

    public BufferColumn GetColumnInfo(int columnIndex) => SlotAt(columnIndex).Info;

    [MethodImpl(MethodImplOptions.AggressiveInlining | PerRow)]
    public bool NextRow()
    {
        if (row + 1 >= count || bytes > mostBytes || output >= 0) return NextRowAtEdge();
        row++;
        return true;
    }

    bool NextRowAtEdge()
    {
        if (output >= 0) throw new InvalidOperationException("NextRow is for the buffer of an input.");
        if (row == count) return false;
        if (bytes > mostBytes) execution.Call("rows.pass", Finished(row + 1));
        return ++row < count;
    }

    [MethodImpl(PerRow)]
    public void AddRow()
    {
        if (output < 0) throw new InvalidOperationException("AddRow is for the buffer of an asynchronous output.");
        if (EndOfRowset) throw new InvalidOperationException("A row cannot be added after SetEndOfRowset.");
        if (count == mostRows || bytes > mostBytes) Flush();
        row = count++;
    }

    /// <summary>Takes back the row that was just added.</summary>
    public void RemoveRow()
    {
        if (output < 0 || !HasRow) throw new InvalidOperationException("RemoveRow is for the row that AddRow has just added.");
        foreach (Slot slot in slots) slot.Written.Clear(row, CellState.Unset);
        (count, row) = (row, -1);
    }

    public void SetEndOfRowset()
    {
        if (output < 0) throw new InvalidOperationException("SetEndOfRowset is for the buffer of an asynchronous output.");
        Flush();
        EndOfRowset = true;
    }

    public void DirectRow(int outputID)
    {
        int route = Array.IndexOf(routeIds, outputID);
        if (route < 0) throw new InvalidOperationException("Rows can be directed only to a synchronous output that has an exclusion group.");
        routes[route][Row] = true;
    }

    /// <summary>Passes the input's rows on, and takes the next. After the last it is empty and at the end of the rowset.</summary>
    internal void Advance()
    {
        Message finished = Finished(count);
        (row, sent, count) = (-1, 0, 0);
        Reader reply = execution.Call("rows.next", finished, incoming);
        count = (int)reply.Int();
        EndOfRowset = count == 0;
        foreach (Slot slot in slots)
        {
            (slot.IsLoaded, slot.Fetched) = (reply.Bool(), (-1, []));
            if (slot.IsLoaded) slot.Given.Receive(reply, count);
            if (slot.IsWritable) slot.Written.Reserve(count);
        }
        for (int route = 0; route < routes.Length; route++) routes[route] = new bool[count];
    }

    /// <summary>What the script has done to the input's rows before this one.</summary>
    Message Finished(int end)
    {
        Message message = outgoing.Clear().Int(end - sent);
        foreach (Slot slot in slots) slot.Send(message, sent, end - sent);
        foreach (bool[] route in routes) MemoryMarshal.AsBytes(route.AsSpan(sent..end)).CopyTo(message.Raw(end - sent));
        (sent, bytes) = (end, 0);
        return message;
    }

    void Flush()
    {
        if (count == 0) return;
        Message message = outgoing.Clear().Int(output).Int(count);
        foreach (Slot slot in slots) slot.Send(message, 0, count);
        (row, count, bytes) = (-1, 0, 0);
        execution.Call("rows.add", message);
    }

    int Row
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            if (!HasRow) NoRow();
            return row;
        }
    }

    static void NoRow() => throw new NoCurrentRowException();

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    Slot SlotAt(int index)
    {
        Slot[] all = slots;
        if ((uint)index >= (uint)all.Length) NoColumn(index);
        return all[index];
    }

    static void NoColumn(int index) => throw new ArgumentOutOfRangeException("columnIndex", index, "The buffer has no such column.");

    /// <summary>The cells that hold a column's value in the current row. A column crosses only once it has been read.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    Cells Current(Slot slot) => (uint)row < (uint)slot.Untouched ? slot.Given : Latest(slot);

    [MethodImpl(MethodImplOptions.NoInlining | PerRow)]
    Cells Latest(Slot slot)
    {
        int at = Row;
        if (!slot.IsInput || (slot.IsDirty && slot.Written.States[at] != CellState.Unset)) return slot.Written;
        if (!slot.IsLoaded) Load(slot);
        if (!slot.IsDirty) slot.Untouched = count;
        return slot.Given;
    }

    void Load(Slot slot)
    {
        slot.Given.Receive(execution.Call("rows.column", new Message().Int(Array.IndexOf(slots, slot))), count);
        slot.IsLoaded = true;
    }
}

public enum PipelineBufferMode { Input, Output }
