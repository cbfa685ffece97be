//! Every data type in both directions, and the values that do not fit.

use crate::harness::Site;

/// Each column's name and type, and a value as a file and as C# spell it.
const COLUMNS: [(&str, &str, &str, &str); 28] = [
    ("flag", "bool", "true", "true"),
    ("i1", "int8", "-128", "sbyte.MinValue"),
    ("i2", "int16", "-32768", "short.MinValue"),
    ("i4", "int32", "-2147483648", "int.MinValue"),
    ("i8", "int64", "-9223372036854775808", "long.MinValue"),
    ("u1", "uint8", "255", "byte.MaxValue"),
    ("u2", "uint16", "65535", "ushort.MaxValue"),
    ("u4", "uint32", "4294967295", "uint.MaxValue"),
    ("u8", "uint64", "18446744073709551615", "ulong.MaxValue"),
    ("r4", "float32", "0.1", "0.1f"),
    ("r8", "float64", "-0.3", "-0.3"),
    ("cy", "money", "-12.3456", "-12.3456m"),
    ("decimal", "DT_DECIMAL(2)", "792281625142643375935439503.35", "792281625142643375935439503.35m"),
    ("narrow", "decimal(5,2)", "-999.50", "-999.5m"),
    ("wide", "decimal(38,30)", "-12345678.250000000000000000000000000000", "-12345678.25m"),
    ("ole", "DT_DATE", "1899-12-29T06:00:00", "new DateTime(1899, 12, 29, 6, 0, 0)"),
    ("date", "date", "0001-01-01", "DateTime.MinValue"),
    ("clock", "DT_DBTIME", "23:59:59", "new TimeSpan(23, 59, 59)"),
    ("time", "time", "00:00:01.0000001", "new TimeSpan(10_000_001)"),
    ("stamp", "DT_DBTIMESTAMP", "1969-12-31T23:59:59.997", "new DateTime(1969, 12, 31, 23, 59, 59, 997)"),
    ("fine", "timestamp", "9999-12-31T23:59:59.9999999", "DateTime.MaxValue"),
    ("filed", "DT_FILETIME", "1601-01-01T00:00:00", "new DateTime(1601, 1, 1)"),
    (
        "zoned",
        "timestamptz(0)",
        "1960-02-29T01:02:03-03:30",
        "new DateTimeOffset(1960, 2, 29, 1, 2, 3, TimeSpan.FromHours(-3.5))",
    ),
    ("id", "uuid", "f0112233-4455-6677-8899-aabbccddeeff", "new Guid(\"f0112233-4455-6677-8899-aabbccddeeff\")"),
    ("bytes", "bytes(2)", "00FF", "new byte[] { 0, 255 }"),
    ("string", "DT_STR(3,1252)", "é€x", "\"é€x\""),
    ("unicode", "text(4)", "東京📦", "\"東京📦\""),
    ("free", "text", "any length", "\"any length\""),
];

/// The cases of `Refuse`: what the script does, and how the exception's type and message start.
const REFUSALS: [(&str, &str); 9] = [
    (
        "Row.Unicode = \"12345\"",
        "DoesNotFitBufferException: The value is too large to fit in the column data area of the buffer. unicode is DT_WSTR(4)",
    ),
    ("Row.Bytes = new byte[3]", "DoesNotFitBufferException"),
    ("Row.Narrow = 999.995m", "DoesNotFitBufferException"),
    ("Row.Wide = decimal.MaxValue", "DoesNotFitBufferException"),
    ("Row.Time = TimeSpan.FromDays(1)", "DoesNotFitBufferException"),
    ("Row.Filed = DateTime.MinValue", "DoesNotFitBufferException"),
    ("_ = Row.I4", "ColumnIsNullException: The column has a null value. i4 is NULL"),
    ("Row.Narrow_IsNull = false", "InvalidOperationException"),
    ("RefusedBuffer.AddRow(); RefusedBuffer.SetEndOfRowset(); RefusedBuffer.AddRow()", "InvalidOperationException"),
];

fn each<T>(items: &[T], between: &str, text: impl Fn(&T) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(between)
}

fn pascal(name: &str) -> String {
    name[..1].to_uppercase() + &name[1..]
}

/// A file with a row of the values and a row of NULLs, and the columns to read it with.
fn input() -> (String, String) {
    let (header, values) = (each(&COLUMNS, ",", |own| own.0.into()), each(&COLUMNS, ",", |own| own.2.into()));
    let columns = each(&COLUMNS, ", ", |(name, data_type, ..)| format!("{name}: '{data_type}'"));
    (format!("{header}\n{values}\n{}\n", ",".repeat(COLUMNS.len() - 1)), format!("{{ {columns} }}"))
}

#[test]
fn every_type_is_read_and_written_and_what_does_not_fit_throws() {
    let ((file, columns), names) = (input(), each(&COLUMNS, ", ", |own| own.0.into()));
    let package = format!(
        "flow:
  - name: rows
    read_csv: {{ path: in.csv, lenient: true, empty: 'null', columns: {columns} }}
  - write_csv: plain.csv
  - name: check
    from: rows
    script:
      file: check.cs
      change: [{names}]
      outputs:
        same:
        made: {{ columns: {columns} }}
        fitted: {{ columns: {{ price: 'decimal(5,2)', at: 'timestamp(1)', day: date }} }}
        refused: {{ columns: [why] }}
  - {{ from: check.same, write_csv: same.csv }}
  - {{ from: check.made, write_csv: made.csv }}
  - {{ from: check.fitted, write_csv: fitted.csv }}
  - {{ from: check.refused, write_csv: {{ path: refused.csv, quote: none, delimiter: '|' }} }}"
    );
    let per_column =
        |code: &str| each(&COLUMNS, "\n", |own| code.replace("NAME", &pascal(own.0)).replace("VALUE", own.3));
    let script = format!(
        r#"void Same<T>(string name, T read, T expected) {{
    if (!System.Collections.StructuralComparisons.StructuralEqualityComparer.Equals(read, expected)) throw new Exception(name + " is " + read);
}}
void Refuse(Action action) {{
    try {{ action(); }} catch (Exception refusal) {{ refusals.Add(refusal.GetType().Name + ": " + refusal.Message); }}
}}
System.Collections.Generic.List<string> refusals = new();
public override void Input0_ProcessInputRow(Input0Buffer Row) {{
    MadeBuffer.AddRow();
    if (!Row.Flag_IsNull) {{
        {}
        return;
    }}
    {}
    Same("NULL text", Row.Free, null);
    {}
    foreach (string why in refusals) {{ RefusedBuffer.AddRow(); RefusedBuffer.Why = why; }}
    FittedBuffer.AddRow();
    FittedBuffer.Price = -1.005m;
    FittedBuffer.At = FittedBuffer.Day = new DateTime(1969, 12, 31, 23, 59, 59, 990);
}}
public override void FinishOutputs() {{
    refusals.Clear();
    Refuse(() => {{ {}; }});
    ComponentMetaData.FireWarning(0, "", refusals[0], "", 0);
}}"#,
        per_column(
            "Same(\"NAME\", Row.NAME, VALUE); MadeBuffer.NAME = VALUE; Row.NAME_IsNull = true; Row.NAME = MadeBuffer.NAME;"
        ),
        per_column("Same(\"NAME\", Row.NAME_IsNull, true); MadeBuffer.NAME = VALUE; MadeBuffer.NAME_IsNull = true;"),
        each(&REFUSALS[..8], "\n", |case| format!("Refuse(() => {});", case.0)),
        REFUSALS[8].0,
    );
    let site = Site::new(&package, &[("in.csv", &file), ("check.cs", &script)]);
    site.expect("run package.yaml", 0, &["A row cannot be added after SetEndOfRowset"]);
    assert_eq!([site.read("same.csv"), site.read("made.csv")], [site.read("plain.csv"), site.read("plain.csv")]);
    assert_eq!(site.read("fitted.csv"), "price,at,day\n-1.01,1969-12-31T23:59:59.9,1969-12-31\n");
    let refused = site.read("refused.csv");
    assert_eq!(refused.lines().count(), 1 + REFUSALS.len(), "{refused}");
    refused.lines().skip(1).zip(&REFUSALS[..8]).for_each(|(why, case)| assert!(why.starts_with(case.1), "{why}"));
}

#[test]
fn visual_basic_has_wrappers_for_every_type_and_member() {
    let (file, columns) = input();
    let package = format!(
        "variables: {{ row_count: 0, greeting: hello }}
connections: {{ notes: {{ file: in.csv }} }}
tasks:
  - flow:
      - name: rows
        read_csv: {{ path: in.csv, lenient: true, empty: 'null', columns: {columns} }}
      - write_csv: plain.csv
      - name: copy
        from: rows
        script:
          file: copy.vb
          read: greeting
          write: row_count
          connections: notes
          outputs: {{ made: {{ columns: {columns} }}, first: {{ group: 1, add: {{ note: long_utf16 }} }} }}
      - {{ from: copy.made, write_csv: made.csv }}
      - {{ from: copy.first, write_csv: {{ path: 'first.csv', columns: [i1, note] }} }}
  - flow: [{{ read_csv: {{ path: first.csv, columns: [i1, note] }} }}, write_csv: '${{@row_count}}.csv']"
    );
    let copies = each(&COLUMNS, "\n", |own| {
        "If Row.NAME_IsNull Then MadeBuffer.NAME_IsNull = True Else MadeBuffer.NAME = Row.NAME"
            .replace("NAME", &pascal(own.0))
    });
    let script = format!(
        "Dim count As Integer
Public Overrides Sub Input0_ProcessInputRow(Row As Input0Buffer)
    MadeBuffer.AddRow()
    {copies}
    Dim file = System.IO.Path.GetFileName(CStr(Connections.Notes.AcquireConnection(Nothing)))
    Row.Note.AddBlobData(System.Text.Encoding.Unicode.GetBytes(Variables.Greeting & \" \" & file))
    If count = 0 Then Row.DirectRowToFirst()
    count += 1
End Sub
Public Overrides Sub PostExecute()
    Variables.RowCount = count
End Sub"
    );
    let site = Site::new(&package, &[("in.csv", &file), ("copy.vb", &script)]);
    site.run();
    assert_eq!(site.read("made.csv"), site.read("plain.csv"));
    assert_eq!(site.read("2.csv"), "i1,note\n-128,hello in.csv\n");
}

#[test]
fn blobs_are_bytes_in_their_columns_encoding_whatever_their_size() {
    let package = "flow:
  - read_csv: { path: in.csv, empty: 'null', columns: { file: text, narrow: 'DT_TEXT(1252)', wide: long_utf16 } }
  - import_column: { picture: file }
  - script: { file: blobs.cs, change: [file, narrow, wide, picture], add: [seen] }
  - export_column: { picture: file }
  - write_csv: { path: out.csv, columns: [narrow, wide, seen] }";
    let script = r#"string Hex(BlobColumn blob) => blob.IsNull ? "null" : Convert.ToHexString(blob.GetBlobData(0, (int)blob.Length));
public override void Input0_ProcessInputRow(Input0Buffer Row) {
    Row.Seen = $"{Hex(Row.Narrow)} {Hex(Row.Wide)} {Row.Picture.Length} {Row.Picture.GetBlobData(1, 1)[0]}";
    if (Row.Narrow_IsNull) Row.Wide.SetNull();
    else { Row.Wide.ResetBlobData(); Row.Wide.AddBlobData(new byte[] { 0xAC, 0x20 }); }
    Row.Narrow.AddBlobData(new byte[] { 0xE9, 0x21 }, 1);
    Row.Picture.AddBlobData(new byte[] { 65 });
    Row.File += ".out";
}"#;
    let rows = "file,narrow,wide\nlarge,€,é\nsmall,,x\nlarge2,a,b\n";
    let site = Site::new(package, &[("in.csv", rows), ("blobs.cs", script), ("small", "xy")]);
    let large = "abc".repeat(1_000_000);
    ["large", "large2"].iter().for_each(|name| site.write(name, &large));
    site.run();
    let expected = "narrow,wide,seen\n€é,€,80 E900 3000000 98\né,,null 7800 2 121\naé,€,61 6200 3000000 98\n";
    assert_eq!(site.read("out.csv"), expected);
    assert_eq!(site.read("small.out"), "xyA");
    assert!(site.read("large.out") == large + "A" && site.read("large2.out") == site.read("large.out"));
}

#[test]
fn the_indexer_takes_every_type_and_names_any_other() {
    let ((file, columns), names) = (input(), each(&COLUMNS, ", ", |own| own.0.into()));
    let package = format!(
        "flow:
  - name: rows
    read_csv: {{ path: in.csv, lenient: true, empty: 'null', columns: {columns} }}
  - write_csv: plain.csv
  - {{ from: rows, script: {{ file: again.cs, change: [{names}] }} }}
  - write_csv: same.csv"
    );
    let script = r#"public override void ProcessInput(int id, PipelineBuffer buffer) {
    while (buffer.NextRow()) {
        for (int at = 0; at < buffer.ColumnCount; at++) {
            object value = buffer[at];
            buffer[at] = DBNull.Value;
            if (!buffer.IsNull(at)) throw new Exception("it is not NULL");
            buffer[at] = value;
        }
        foreach (object other in new object[] { 'c', DayOfWeek.Monday, new int[1], new object() })
            try { buffer[0] = other; } catch (Exception refusal) { Console.WriteLine(refusal.Message); }
    }
}"#;
    let site = Site::new(&package, &[("in.csv", &file), ("again.cs", script)]);
    site.expect("run package.yaml", 0, &["used as Char.", "used as DayOfWeek.", "used as Int32[].", "used as Object."]);
    assert_eq!(site.read("same.csv"), site.read("plain.csv"));
}

#[test]
fn text_of_each_length_crosses_with_a_foreign_character_at_each_place() {
    let package = "flow:
  - read_csv: { path: in.csv, columns: [length, text] }
  - script: { file: copy.cs, add: [units, copy] }
  - write_csv: { path: out.csv, columns: [units, copy] }";
    let mut rows = String::new();
    for length in 1..=40 {
        // The low byte of the last is ASCII.
        for (place, foreign) in (0..=length).flat_map(|place| ['é', 'Ł'].map(|foreign| (place, foreign))) {
            let text = ('0'..).take(length).enumerate().map(|(at, own)| if at == place { foreign } else { own });
            rows += &format!("{length},{}\n", String::from_iter(text));
        }
    }
    let script = "Row.Units = Row.Text.Length.ToString(); Row.Copy = Row.Text;";
    let site = Site::new(package, &[("in.csv", &format!("length,text\n{rows}")), ("copy.cs", script)]);
    site.run();
    assert_eq!(site.read("out.csv"), format!("units,copy\n{rows}"));
}

#[test]
fn decimals_of_each_size_and_scale_are_fitted_as_dotnet_rounds_them() {
    let package = "flow:
  - script: { file: fit.cs, role: source, columns: { a: 'decimal(5,2)', b: 'decimal(18,0)', c: money, d: 'decimal(28,9)' } }
  - write_csv: out.csv";
    let script = r#"public override void PrimeOutput(int count, int[] ids, PipelineBuffer[] buffers) {
    var (buffer, random, fitted, refused) = (buffers[0], new Random(8), 0, 0);
    decimal[] mosts = { 999.99m, 999_999_999_999_999_999m, 922_337_203_685_477.5807m, 9_999_999_999_999_999_999.999_999_999m };
    buffer.AddRow();
    for (int bits = 0; bits <= 96; bits++)
    for (byte scale = 0; scale <= 28; scale++) {
        UInt128 full = (UInt128.One << bits) - 1, some = new UInt128((ulong)random.NextInt64(), (ulong)random.NextInt64() * 3) & full;
        UInt128 digits = random.Next(3) switch { 0 => full, 1 => some, _ => some / 10 * 5 };
        var value = new decimal((int)digits, (int)(digits >> 32), (int)(digits >> 64), random.Next(2) == 0, scale);
        int at = random.Next(mosts.Length);
        decimal rounded = decimal.Round(value, mosts[at].Scale, MidpointRounding.AwayFromZero);
        bool fits = Math.Abs(rounded) <= mosts[at] || (at == 2 && rounded == decimal.FromOACurrency(long.MinValue));
        try { buffer.SetDecimal(at, value); } catch (DoesNotFitBufferException) when (!fits) { refused++; continue; }
        decimal read = buffer.GetDecimal(at);
        if (!fits || read != rounded || read.Scale != mosts[at].Scale) throw new Exception($"{value} became {read}");
        fitted++;
    }
    Console.WriteLine($"both outcomes: {fitted > 1000 && refused > 100}");
}"#;
    Site::new(package, &[("fit.cs", script)]).expect("run package.yaml", 0, &["both outcomes: True"]);
}
