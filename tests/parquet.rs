//! Parquet files that are too large or too odd for a case, checked and made with the library's own reader and writer.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod support;

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use proptest::prelude::*;
use support::Ended;

const GROUP: usize = 1_048_576;

fn run(folder: &Path, flow: &str, options: &str) -> Ended {
    fs::write(folder.join("Test.yaml"), format!("rowmill: 1\nflow:\n{flow}\n")).unwrap();
    support::rowmill(folder, &["run", "Test.yaml"].into_iter().chain(options.split_whitespace()).collect::<Vec<_>>())
}

fn succeed(folder: &Path, flow: &str, options: &str) {
    let ended = run(folder, flow, options);
    assert_eq!(ended.code, 0, "{}{}", ended.stdout, ended.stderr);
}

/// Row `n` has NULLs in both columns, too many numbers for a dictionary, and words that keep theirs.
fn row(n: usize) -> (Option<i64>, Option<&'static str>) {
    (Some(n as i64 / 3 - 5).filter(|_| n % 11 != 4), [Some("fig"), None, Some("quince"), Some("é")][n / 50 % 4])
}

fn csv(rows: usize) -> String {
    let line = |(number, word): (Option<i64>, Option<&str>)| {
        format!("{},{}\n", number.map(|number| number.to_string()).unwrap_or_default(), word.unwrap_or_default())
    };
    ["number,word\n".to_owned()].into_iter().chain((0..rows).map(row).map(line)).collect()
}

const WRITE: &str = "
- read_csv: { path: in.csv, empty: 'null', lenient: true, columns: { number: int64, word: text } }
- write_parquet: out.parquet";
const READ: &str = "- read_parquet: out.parquet\n- write_csv: out.csv";

fn column<T: DataType>(file: &SerializedFileReader<File>, at: usize) -> Vec<Option<T::T>> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    for group in 0..file.num_row_groups() {
        let reader = file.get_row_group(group).unwrap().get_column_reader(at).unwrap();
        get_typed_column_reader::<T>(reader).read_records(2 * GROUP, Some(&mut levels), None, &mut values).unwrap();
    }
    let mut values = values.into_iter();
    levels.into_iter().map(|level| if level == 1 { values.next() } else { None }).collect()
}

#[test]
fn row_groups_are_full_whatever_the_buffers_and_the_budget() {
    let (folder, rows) = (tempfile::tempdir().unwrap(), GROUP + 1000);
    let (folder, input) = (folder.path(), csv(rows));
    fs::write(folder.join("in.csv"), &input).unwrap();
    for options in ["--threads 1", "--threads 4 --buffer-rows 999 --memory 1MB --temp-dir ."] {
        succeed(folder, WRITE, options);
        let file = SerializedFileReader::new(File::open(folder.join("out.parquet")).unwrap()).unwrap();
        let groups = file.metadata().row_groups();
        assert_eq!(groups.iter().map(|group| group.num_rows()).collect::<Vec<_>>(), [GROUP as i64, 1000]);
        let words = column::<ByteArrayType>(&file, 1);
        let words = words.iter().map(|word| word.as_ref().map(|word| word.data().to_vec()));
        assert!(words.eq((0..rows).map(|n| row(n).1.map(str::as_bytes).map(<[u8]>::to_vec))));
        assert!(column::<Int64Type>(&file, 0).into_iter().eq((0..rows).map(|n| row(n).0)));

        let [numbers, words] = [0, 1].map(|at| groups[0].column(at).statistics().unwrap());
        let greatest = (0..GROUP).filter_map(|n| row(n).0).max().unwrap();
        assert_eq!(numbers.min_bytes_opt().unwrap(), (-5_i64).to_le_bytes());
        assert_eq!(numbers.max_bytes_opt().unwrap(), greatest.to_le_bytes());
        assert_eq!(numbers.null_count_opt(), Some((0..GROUP).filter(|&n| row(n).0.is_none()).count() as u64));
        assert_eq!((words.min_bytes_opt().unwrap(), words.max_bytes_opt().unwrap()), (&b"fig"[..], "é".as_bytes()));
    }
    succeed(folder, READ, "--threads 4");
    assert!(fs::read_to_string(folder.join("out.csv")).unwrap() == input);
}

#[test]
fn a_spool_that_fails_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), csv(200_000)).unwrap();
    fs::write(folder.path().join("out.parquet"), "old").unwrap();
    let ended = run(folder.path(), WRITE, "--memory 1MB --temp-dir missing");
    assert!(ended.code == 1 && ended.stderr.contains("cannot spool rows to missing"), "{}", ended.stderr);
    assert_eq!(fs::read_to_string(folder.path().join("out.parquet")).unwrap(), "old");
    assert!(!folder.path().join(".rowmill").exists());
}

#[test]
fn long_text_has_short_bounds_that_enclose_it() {
    let (folder, [least, greatest]) = (tempfile::tempdir().unwrap(), ["aé", "zé"].map(|text| text.repeat(50)));
    fs::write(folder.path().join("in.csv"), format!("number,word\n1,{greatest}\n2,{least}\n")).unwrap();
    succeed(folder.path(), WRITE, "");
    let file = SerializedFileReader::new(File::open(folder.path().join("out.parquet")).unwrap()).unwrap();
    let statistics = file.metadata().row_group(0).column(1).statistics().unwrap();
    let [lower, upper] =
        [statistics.min_bytes_opt(), statistics.max_bytes_opt()].map(|it| str::from_utf8(it.unwrap()).unwrap());
    assert!(lower <= least.as_str() && greatest.as_str() <= upper && lower.len().max(upper.len()) <= 64);
    assert!(!statistics.min_is_exact() && !statistics.max_is_exact());
}

#[test]
fn blobs_in_files_pass_even_when_one_buffer_has_more_than_can_be_loaded() {
    let (folder, picture) = (tempfile::tempdir().unwrap(), vec![7; 3 << 20]);
    fs::write(folder.path().join("large"), &picture).unwrap();
    fs::write(folder.path().join("small"), "dot").unwrap();
    File::create(folder.path().join("huge")).unwrap().set_len(33 << 20).unwrap();
    fs::write(folder.path().join("in.csv"), format!("file\nsmall\n{}", "large\n".repeat(13))).unwrap();
    let flow = "
- read_csv: { path: in.csv, columns: [file] }
- import_column: { picture: file }
- write_parquet: { path: out.parquet, columns: [picture], compression: zstd }";
    succeed(folder.path(), flow, "--memory 32MB");
    let file = SerializedFileReader::new(File::open(folder.path().join("out.parquet")).unwrap()).unwrap();
    let values: Vec<_> = column::<ByteArrayType>(&file, 0).into_iter().flatten().collect();
    assert!(values.len() == 14 && values[0].data() == b"dot" && values[1..].iter().all(|it| it.data() == picture));

    fs::write(folder.path().join("in.csv"), "file\nsmall\nhuge\n").unwrap();
    let ended = run(folder.path(), flow, "--memory 32MB");
    assert!(ended.stderr.contains("over the limit of 32 MB") && ended.stderr.contains("line 3"), "{}", ended.stderr);
}

fn put<T: DataType>(group: &mut SerializedRowGroupWriter<File>, values: &[T::T], levels: Option<&[i16]>) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, levels, levels).unwrap();
    column.close().unwrap();
}

#[test]
fn what_ssis_cannot_hold_is_an_error_only_where_it_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let schema =
        "message m { repeated int32 tags; required int32 day (DATE); required double x; required binary s (UTF8);
        required int64 at (TIMESTAMP(NANOS,false)); }";
    let (file, schema) =
        (File::create(folder.path().join("odd.parquet")).unwrap(), parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(file, Arc::new(schema), Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    put::<Int32Type>(&mut group, &[], Some(&[0; 5]));
    put::<Int32Type>(&mut group, &[1, 2_932_897, 0, 0, 0], None);
    put::<DoubleType>(&mut group, &[0.5, 0.0, f64::NAN, 0.0, 0.0], None);
    put::<ByteArrayType>(&mut group, &[&b"a"[..], b"", b"", b"\xff", b""].map(Into::into), None);
    put::<Int64Type>(&mut group, &[-100, 0, 0, 0, 1], None);
    group.close().unwrap();
    writer.close().unwrap();

    let ended = run(folder.path(), "- read_parquet: odd.parquet\n- write_csv: out.csv", "");
    assert!(ended.code == 1 && ended.stderr.contains("`tags` is nested"), "{}", ended.stderr);
    let flow = "
- { name: in, read_parquet: { path: odd.parquet, columns: [day, x, s, at] }, on_error: redirect }
- write_csv: out.csv
- { from: in.errors, write_csv: { path: rejects.csv, columns: [error_line, error_column], header: false } }";
    succeed(folder.path(), flow, "");
    let text = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(text("out.csv"), "day,x,s,at\n1970-01-02,0.5,a,1969-12-31T23:59:59.9999999\n");
    assert_eq!(text("rejects.csv"), "2,day\n3,x\n4,s\n5,at\n");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// A dictionary that is full gives way to plain values, or in version 2 to deltas. Long values make several pieces.
    #[test]
    fn text_is_read_from_pages_of_every_kind(
        words in prop::collection::vec("[a-zé]{1,60}|x{300}y?", 1..300),
        runs in prop::collection::vec((prop::option::weighted(0.9, any::<prop::sample::Index>()), prop_oneof![3 => 1..2_usize, 1 => 1..200_usize]), 1..900),
        (page_rows, dictionary_bytes) in (1..3000_usize, 1..30_000_usize),
        [has_dictionary, is_second] in any::<[bool; 2]>(),
    ) {
        let rows = runs.iter().flat_map(|(pick, len)| vec![pick.map(|pick| pick.get(&words).as_str()); *len]);
        let rows: Vec<Option<&str>> = rows.collect();
        let properties = WriterProperties::builder()
            .set_writer_version(if is_second { WriterVersion::PARQUET_2_0 } else { WriterVersion::PARQUET_1_0 })
            .set_dictionary_enabled(has_dictionary)
            .set_dictionary_page_size_limit(dictionary_bytes)
            .set_write_batch_size(page_rows)
            .set_data_page_row_count_limit(page_rows);
        let folder = tempfile::tempdir().unwrap();
        let schema = parse_message_type("message m { optional binary a (UTF8); required binary b (UTF8); }").unwrap();
        let file = File::create(folder.path().join("out.parquet")).unwrap();
        let mut writer = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties.build())).unwrap();
        let (mut group, levels) = (writer.next_row_group().unwrap(), Vec::from_iter(rows.iter().map(|row| i16::from(row.is_some()))));
        put::<ByteArrayType>(&mut group, &Vec::from_iter(rows.iter().flatten().map(|&word| word.into())), Some(&levels));
        put::<ByteArrayType>(&mut group, &Vec::from_iter(rows.iter().map(|row| row.unwrap_or("").into())), None);
        group.close().unwrap();
        writer.close().unwrap();

        succeed(folder.path(), "- read_parquet: out.parquet\n- write_json: out.jsonl", "");
        let line = |row: &Option<&str>| format!("{}\n", serde_json::json!({ "a": row, "b": row.unwrap_or("") }));
        let written = fs::read_to_string(folder.path().join("out.jsonl")).unwrap();
        prop_assert!(written == rows.iter().map(line).collect::<String>());
    }
}

#[test]
fn damage_to_any_byte_never_breaks_the_reader_down() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), csv(120)).unwrap();
    succeed(folder.path(), &WRITE.replace("out.parquet", "{ path: out.parquet, compression: none }"), "");
    let (path, mut refused) = (folder.path().join("out.parquet"), 0);
    let whole = fs::read(&path).unwrap();
    for at in (0..whole.len()).step_by(2) {
        let mut damaged = whole.clone();
        damaged[at] ^= [0xff, 0x01, 0x80][at % 3];
        fs::write(&path, damaged).unwrap();
        let ended = run(folder.path(), READ, "");
        assert!(ended.code == 0 || ended.stderr.contains("out.parquet"), "byte {at}: {}", ended.stderr);
        refused += ended.code;
    }
    assert!(refused > 0);
}

#[test]
fn a_source_on_a_parquet_target_is_told_what_reads_it() {
    let flow =
        "- read_table: { connection: lake, table: t }\n- write_csv: out.csv\nconnections: { lake: 'sqlite:a.db' }";
    let ended = run(tempfile::tempdir().unwrap().path(), flow, "--connection lake=parquet:lake");
    assert!(ended.code == 1 && ended.stderr.contains("`read_parquet: DIR/TABLE`"), "{ended:?}");
}
