//! Result files, read back, and the way that they replace what was there.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use halfarrow_formats::{CsvWriter, EventRecord, EventWriter, Heading, MatWriter, ParquetWriter, RowWriter, Target};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;

const HEADINGS: [Heading; 2] = [Heading { path: "c[1,2].e", unit: Some("V") }, Heading { path: "x", unit: None }];

fn write(mut writer: Box<dyn RowWriter>, rows: impl IntoIterator<Item = [f64; 3]>) {
    for row in rows {
        writer.row(row[0], &row[1..]).unwrap();
    }
    writer.finish().unwrap();
}

fn file_count(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn the_log_of_events_quotes_its_texts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("events.csv");
    let mut writer = Box::new(EventWriter::new(Target::create(&path).unwrap()));
    let record = EventRecord {
        time: 2.0,
        kind: "switch",
        subject: "s[1,2]",
        change: "on",
        cause: "a \"b\"\nc",
        lost_energy: None,
    };
    writer.record(record).unwrap();
    writer.record(EventRecord { subject: "c", cause: "", lost_energy: Some(0.1), ..record }).unwrap();
    writer.finish().unwrap();
    assert_eq!(
        fs::read_to_string(path).unwrap(),
        "time,kind,subject,change,cause,lost_energy\n2,switch,\"s[1,2]\",on,\"a \"\"b\"\"\nc\",\n2,switch,c,on,,0.1\n"
    );
}

#[test]
fn csv_quotes_its_header_and_its_numbers_round_trip() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    let mut random = fastrand::Rng::with_seed(1);
    let mut rows = vec![[0.0, 24.0, -0.1], [5e-324, f64::MAX, 1e22]];
    rows.extend((0..5000).map(|_| [(); 3].map(|()| f64::from_bits(random.u64(..f64::MAX.to_bits())))));
    write(Box::new(CsvWriter::new(Target::create(&path).unwrap(), &HEADINGS)), rows.clone());
    let text = fs::read_to_string(path).unwrap();
    assert!(text.starts_with("time,\"c[1,2].e\",x\n0,24,-0.1\n"));
    let read: Vec<f64> = text.lines().skip(1).flat_map(|line| line.split(',')).map(|n| n.parse().unwrap()).collect();
    assert_eq!(read, rows.concat());
}

#[test]
fn parquet_has_bounded_row_groups_and_units() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.parquet");
    let rows = (0..140_000).map(f64::from).map(|k| [k, k / 3.0, -k]);
    write(Box::new(ParquetWriter::new(Target::create(&path).unwrap(), &HEADINGS).unwrap()), rows.clone());
    let reader = SerializedFileReader::new(File::open(path).unwrap()).unwrap();
    assert_eq!(reader.num_row_groups(), 2);
    let units = &reader.metadata().file_metadata().key_value_metadata().unwrap()[0];
    assert_eq!((units.key.as_str(), units.value.as_deref()), ("units", Some(r#"{"time":"s","c[1,2].e":"V"}"#)));
    let read = reader.get_row_iter(None).unwrap().map(Result::unwrap);
    assert!(read.map(|row| [0, 1, 2].map(|k| row.get_double(k).unwrap())).eq(rows));
}

#[test]
fn a_mat_file_is_a_header_and_a_chain_of_matrices() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.mat");
    let writer = MatWriter::new(Target::create(&path).unwrap(), &HEADINGS, 2).unwrap();
    write(Box::new(writer), [[0.0, 1.5, 7.0], [1.0, -2.5, 8.0]]);
    let bytes = fs::read(path).unwrap();
    assert!(bytes.starts_with(b"MATLAB 5.0 MAT-file") && bytes[124..128] == *b"\x00\x01IM");
    let word = |bytes: &[u8], at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    let (mut rest, mut matrices) = (&bytes[128..], Vec::new());
    while !rest.is_empty() {
        assert_eq!(word(rest, 0), 14);
        let (matrix, after) = rest.split_at(8 + word(rest, 4));
        matrices.push(matrix);
        rest = after;
    }
    let names: Vec<_> =
        matrices.iter().map(|matrix| str::from_utf8(&matrix[48..][..word(matrix, 44)]).unwrap()).collect();
    assert_eq!(names, ["time", "c_1_2_e", "x", "halfarrow_names", "halfarrow_paths", "halfarrow_units"]);
    assert_eq!((word(matrices[1], 32), word(matrices[1], 36)), (2, 1));
    assert!(matrices[1].ends_with(&[1.5, -2.5].map(f64::to_le_bytes).concat()));
}

#[test]
fn a_mat_file_that_would_pass_two_gigabytes_a_variable_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = MatWriter::new(Target::create(&folder.path().join("out.mat")).unwrap(), &HEADINGS, 1 << 28);
    assert_eq!(refusal.err().unwrap().kind(), ErrorKind::InvalidInput);
    assert_eq!(file_count(folder.path()), 0);
}

#[test]
fn the_old_file_stays_until_the_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    let [mut kept, mut abandoned] = [(); 2].map(|()| Target::create(&path).unwrap());
    kept.write_all(b"new").unwrap();
    abandoned.write_all(b"lost").unwrap();
    drop(abandoned);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    kept.commit().unwrap();
    assert_eq!((fs::read(&path).unwrap(), file_count(folder.path())), (b"new".to_vec(), 1));
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_permissions_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [link, real, circle] = ["link.csv", "real.csv", "circle.csv"].map(|name| folder.path().join(name));
    symlink("real.csv", &link).unwrap();
    Target::create(&link).unwrap().put(b"first").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    Target::create(&link).unwrap().put(b"second").unwrap();
    assert!(link.is_symlink() && fs::read(&real).unwrap() == b"second");
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    symlink("circle.csv", &circle).unwrap();
    assert!(Target::create(&circle).is_err() && Target::create(folder.path()).is_err());
}
