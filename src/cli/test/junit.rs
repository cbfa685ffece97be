//! The results of tests as JUnit XML, with a suite for each file.

use std::io;
use std::path::Path;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use rowmill::Diagnostic;
use rowmill_diagnostic::words::printable_lines;

use super::Case;

type Xml = Writer<Vec<u8>>;

pub fn write(file: &Path, cases: &[Case]) -> Result<(), Diagnostic> {
    let write = || {
        let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        group(&mut xml, ("testsuites", "rowmill"), cases, |xml| {
            cases.chunk_by(|one, next| one.file == next.file).try_for_each(|cases| {
                group(xml, ("testsuite", &cases[0].file), cases, |xml| cases.iter().try_for_each(|own| case(xml, own)))
            })
        })?;
        file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::write(file, [xml.into_inner(), b"\n".to_vec()].concat())
    };
    write().map_err(|error| Diagnostic::io("write", file, &error))
}

fn seconds(cases: &[Case]) -> String {
    format!("{:.3}", cases.iter().map(|case| case.elapsed.as_secs_f64()).sum::<f64>())
}

fn group(
    xml: &mut Xml,
    (element, name): (&str, &str),
    cases: &[Case],
    inside: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    let [tests, failures] =
        [cases.len(), cases.iter().filter(|case| !case.has_passed()).count()].map(|n| n.to_string());
    let attributes =
        [("name", &*printable_lines(name)), ("tests", &tests), ("failures", &failures), ("time", &seconds(cases))];
    xml.create_element(element).with_attributes(attributes).write_inner_content(inside).map(drop)
}

fn case(xml: &mut Xml, case: &Case) -> io::Result<()> {
    let (name, time) = (printable_lines(case.name.as_ref().unwrap_or(&case.file)), seconds(std::slice::from_ref(case)));
    let attributes = [("name", &*name), ("classname", &printable_lines(&case.file)), ("time", &time)];
    let inside = |xml: &mut Xml| {
        if let Some(first) = case.verdict.shortfalls.first().map(|first| &first.problem) {
            let attributes = [("type", first.code), ("message", &printable_lines(&first.message))];
            let details = printable_lines(&case.details());
            xml.create_element("failure").with_attributes(attributes).write_text_content(BytesText::new(&details))?;
        }
        if let Some(line) = case.left_out() {
            xml.create_element("system-out").write_text_content(BytesText::new(&printable_lines(&line)))?;
        }
        Ok(())
    };
    xml.create_element("testcase").with_attributes(attributes).write_inner_content(inside).map(drop)
}
